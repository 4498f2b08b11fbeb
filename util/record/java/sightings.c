#include "util/record/java/sightings.h"

#include "util/base/clock.h"
#include "util/record/java/jvm.h"

enum {
	MOST_COUNTERS = 4096,
	MOST_SIGHTINGS = 1 << 20,
	CODE_STRETCH = 64, /* no two blobs share one */
	/*
	 * A class that is loaded again can come to lie exactly as it did. So amid unloading, to
	 * have seen a method before proves nothing, unless it was there every time for long.
	 */
	CONVINCING_ROUNDS = 16,
};

struct code_sighting {
	uint64_t identity;
	uint64_t first_seen, last_round;
	uint32_t rounds;
	bool is_replacement;
	bool is_trusted; /* for samples of any time */
};

static uint64_t find_performance_counter(struct jvm *jvm, const char *wanted)
{
	uint64_t start = jvm__get(jvm, 0, JVM_COUNTERS);
	uint64_t entry = start + jvm__get(jvm, start, JVM_COUNTERS_FIRST);
	uint64_t count = MIN(jvm__get(jvm, start, JVM_COUNTERS_COUNT), MOST_COUNTERS);
	char name[32];

	for (; count--; entry += jvm__get(jvm, entry, JVM_COUNTER_SIZE))
		if (kept_memory__string(&jvm->memory,
					entry + jvm__get(jvm, entry, JVM_COUNTER_NAME), name,
					sizeof(name)) &&
		    !strcmp(name, wanted))
			return entry + jvm__get(jvm, entry, JVM_COUNTER_VALUE);
	return 0;
}

/* With -XX:-UsePerfData, any collection of garbage may have unloaded a class. */
void sightings__start(struct jvm *jvm)
{
	jvm->sightings.counter = find_performance_counter(jvm, "java.cls.unloadedClasses") ?:
					 jvm__get(jvm, 0, JVM_JAVA_HEAP) +
						 jvm->layout.fields[JVM_COLLECTION_COUNT].offset;
	sightings__watch(jvm);
}

void sightings__watch(struct jvm *jvm)
{
	struct sightings *sightings = &jvm->sightings;
	uint32_t count;

	kept_memory__expire(&jvm->memory, sightings->counter);
	if (kept_memory__read(&jvm->memory, sightings->counter, &count, sizeof(count)) &&
	    count != sightings->count) {
		sightings->count = count;
		sightings->count_changed_at = clock__now();
	}
}

static struct code_sighting *note(struct jvm *jvm, uint64_t address, uint64_t identity)
{
	struct sightings *sightings = &jvm->sightings;
	struct code_sighting *sighting;
	uint32_t index;

	if (sightings->items.len == MOST_SIGHTINGS)
		sightings__deinit(sightings);
	index = u64_map__number(&sightings->by_address, address);
	sighting = index < sightings->items.len ? &sightings->items.items[index] :
						  vec__extend(&sightings->items, 1);
	if (sighting->rounds && sighting->identity != identity)
		sightings->replaced_at = clock__now();
	if (!sighting->rounds || sighting->identity != identity)
		*sighting = (struct code_sighting){ identity, clock__now(),
						    .is_replacement = sighting->rounds };
	if (sighting->last_round != jvm->memory.round)
		sighting->rounds++;
	sighting->last_round = jvm->memory.round;
	return sighting;
}

static bool is_calm(struct jvm *jvm)
{
	if (jvm->sightings.count_changed_at <= jvm->time)
		sightings__watch(jvm);
	return jvm->sightings.count_changed_at <= jvm->time;
}

/* Once the JVM has gone, we have only what we saw before. If it was changing then, it still was. */
static bool may_be_outdated(const struct jvm *jvm, const struct code_sighting *sighting)
{
	uint64_t last_change = MAX(jvm->sightings.count_changed_at, jvm->sightings.replaced_at);

	return jvm->memory.refusal && last_change + NSEC_PER_SEC > jvm->time &&
	       sighting->rounds < CONVINCING_ROUNDS;
}

bool sightings__trust_code(struct jvm *jvm, uint64_t start, uint64_t pc, uint64_t id)
{
	/* The keys are odd, unlike the address of a blob or a method. */
	struct code_sighting stretch = *note(jvm, pc / CODE_STRETCH * CODE_STRETCH + 1, id);
	struct code_sighting *blob = note(jvm, start, id);

	if (may_be_outdated(jvm, blob))
		return false;
	if (blob->first_seen <= jvm->time)
		return true;
	if (stretch.is_replacement || blob->is_replacement)
		return false;
	blob->is_trusted = blob->is_trusted || is_calm(jvm);
	return blob->is_trusted;
}

bool sightings__trust_method(struct jvm *jvm, uint64_t address, uint64_t hash)
{
	struct code_sighting *method = note(jvm, address, hash);

	if (may_be_outdated(jvm, method))
		return false;
	if (method->is_replacement)
		return is_calm(jvm);
	method->is_trusted = method->is_trusted || method->rounds >= CONVINCING_ROUNDS ||
			     is_calm(jvm);
	return method->is_trusted;
}

void sightings__deinit(struct sightings *sightings)
{
	u64_map__deinit(&sightings->by_address);
	vec__free(&sightings->items);
}
