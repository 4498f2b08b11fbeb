#include "ui/stdio/stats.h"

#include <inttypes.h>

#include "util/profile/table.h"

static int by_type(const void *a, const void *b)
{
	const struct u64_entry *left = a, *right = b;

	return COMPARE(left->key, right->key);
}

static void print_count(const char *type, uint64_t count)
{
	printf("%20s events: %10" PRIu64, type, count);
}

void stats__print(struct reader *const *readers, size_t count, const struct profile *profile)
{
	SCOPED(u64_map) struct u64_map types = { 0 };
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++) {
		vec__for_each(type, &reader__record_counts(readers[i])->entries) {
			*u64_map__at(&types, type->key) += type->value;
			total += type->value;
		}
	}
	vec__sort(&types.entries, by_type);

	puts("\nAggregated stats:");
	print_count("TOTAL", total);
	putchar('\n');
	vec__for_each(type, &types.entries) {
		print_count(record__type_name(type->key) ?: "UNKNOWN", type->value);
		printf("  (%4.1f%%)\n", percent_of(type->value, total));
	}
	vec__for_each(event, &profile->events) {
		if (!event->total.samples)
			continue;
		printf("%s stats:\n", event->name);
		print_count("SAMPLE", event->total.samples);
		putchar('\n');
	}
}
