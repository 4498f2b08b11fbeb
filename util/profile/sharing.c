#include "util/profile/sharing.h"

#include <linux/hw_breakpoint.h>

#include "util/profile/hardware-attributes.h"

enum { PROCESS, LINE, OFFSET, THREAD, OPERATION }; /* places in SHARING_KEYS */

static uint64_t identity(const struct table *table, uint32_t row, size_t key)
{
	struct sort_subject subject = table__subject(table, &table->rows.items[row]);

	return sort_key__identify(table->view.order.keys[key], &subject);
}

static const struct attribute_value *value(const struct table *table, uint32_t row, size_t key)
{
	return profile__value(table->profile, &table->rows.items[row].tally,
			      sort_key__attribute(table->view.order.keys[key]));
}

static int64_t offset_of(const struct table *table, uint32_t row)
{
	return value(table, row, OFFSET)->number;
}

/* A breakpoint does not say what an access was, but it may be set for writes alone. */
static bool is_write(const struct table *table, uint32_t row)
{
	const struct perf_event_attr *attr = &table->profile->events.items[table->view.event].attr;
	const struct attribute_value *operation = value(table, row, OPERATION);

	return (attr->type == PERF_TYPE_BREAKPOINT && attr->bp_type == HW_BREAKPOINT_W) ||
	       (operation && strstr(operation->text, "STORE"));
}

static int by_offset(const void *a, const void *b, void *context)
{
	const struct table *table = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return COMPARE(offset_of(table, left), offset_of(table, right)) ?:
		       COMPARE(table->rows.items[right].self.period, table->rows.items[left].self.period) ?:
		       COMPARE(left, right);
}

/* Returns whether @line is shared at all. */
static bool judge(const struct table *table, struct shared_line *line)
{
	SCOPED(u64_map) struct u64_map threads = { 0 };
	uint64_t first_thread[CACHE_LINE_SIZE] = { 0 };
	uint64_t written = 0, used_by_several = 0; /* a bit for each offset */

	vec__for_each(row, &line->rows) {
		uint64_t thread = 1 + u64_map__number(&threads, identity(table, *row, THREAD));
		int64_t offset = offset_of(table, *row);

		first_thread[offset] = first_thread[offset] ?: thread;
		used_by_several |= (uint64_t)(first_thread[offset] != thread) << offset;
		written |= (uint64_t)is_write(table, *row) << offset;
	}
	line->threads = threads.entries.len;
	line->is_false = !(written & used_by_several);
	return written && line->threads > 1;
}

static int heaviest_first(const void *a, const void *b)
{
	const struct shared_line *left = a, *right = b;

	return COMPARE(right->weight.period, left->weight.period) ?:
		       COMPARE(left->rows.items[0], right->rows.items[0]);
}

struct shared_lines table__shared_lines(const struct table *table)
{
	SCOPED(u64_map) struct u64_map numbers = { 0 };
	SCOPED(shared_lines) struct shared_lines all = { 0 };
	struct shared_lines shared = { 0 };

	vec__for_each(row, &table->ranking) {
		if (!value(table, *row, OFFSET))
			continue;

		uint32_t number = u64_map__number(&numbers,
						  hash__pair(identity(table, *row, PROCESS),
							     identity(table, *row, LINE)));
		struct shared_line *line = number < all.len ? &all.items[number] :
							      vec__extend(&all, 1);

		vec__push(&line->rows, *row);
		weight__add(&line->weight, &table->rows.items[*row].self);
	}
	vec__for_each(line, &all) {
		if (judge(table, line)) {
			vec__sort_with(&line->rows, by_offset, (void *)table);
			vec__push(&shared, *line);
			line->rows = (struct u32_vec){ 0 };
		}
	}
	vec__sort(&shared, heaviest_first);
	return shared;
}

void shared_lines__deinit(struct shared_lines *lines)
{
	vec__for_each(line, lines)
		vec__free(&line->rows);
	vec__free(lines);
}
