/* The recorded machine's threads and their maps, as of the last record applied. */
#pragma once

#include "util/machine/snapshot.h"
#include "util/unwind/callchain.h"
#include "util/unwind/runtime.h"

struct thread {
	uint32_t pid, tid;
	/* Changes whenever the comm does, and is never reused: a key for what depends on it. */
	uint32_t serial;
	const char *comm; /* ":TID" until one is known; lives as long as the machine */
	bool named; /* the comm is a real one, which children inherit */
	struct maps *maps;
};

struct chain_room;
struct machine;

/* @header is the recording's, or NULL for this machine now. Both arguments must outlive it. */
struct machine *machine__new(struct dsos *dsos, const struct header *header);
void machine__free(struct machine *machine);
DEFINE_AUTO(machine);

/* Follows a record that is not a sample. Records must come in time order. */
void machine__apply(struct machine *machine, const struct record *record);

/* Never NULL: an unknown thread is added. Valid until the next machine__apply(). */
struct thread *machine__thread(struct machine *machine, uint32_t pid, uint32_t tid);

/* The path of a sample's cgroup; NULL if no record has named it. */
const char *machine__cgroup(const struct machine *machine, uint64_t id);

struct thread_list VEC_MEMBERS(const struct thread *);

/* Appends the threads that have not exited, and the leaders of their processes before them. */
void machine__list_threads(const struct machine *machine, struct thread_list *list);

/* The map that holds @address for @thread in @cpumode, or NULL; valid as long as a thread is. */
const struct map *machine__find_map(struct machine *machine, const struct thread *thread,
				    uint8_t cpumode, uint64_t address);

/* The host's. They stay in one place for as long as the machine. */
struct kernel_maps *machine__kernel_maps(struct machine *machine);

/* From this length on, a chain of the header's @event may have been cut short without a mark. */
uint32_t machine__chain_limit(const struct machine *machine, uint32_t event);

/* An unwinder of the caller's own, for this machine's samples. */
struct unwinder *machine__new_unwinder(const struct machine *machine);

/*
 * The call chain of a RECORD_SAMPLE from @thread. If the sample holds a stack copy, the user part
 * is unwound from that, with the help of @walker unless it is NULL. Valid until the next call.
 */
struct callchain machine__unwind(struct machine *machine, const struct thread *thread,
				 const struct record *record, struct runtime_walker *walker);

/*
 * The same for a sample with a stack copy, as unwinder__try() does it: from any thread, while the
 * machine rests. The chain holds for a thread whose maps have the version @maps_version.
 */
bool machine__try_unwind(const struct machine *machine, const struct record *record,
			 struct chain_room *room, uint64_t *maps_version);

static inline struct callchain machine__callchain(struct machine *machine,
						  const struct thread *thread,
						  const struct record *record)
{
	return machine__unwind(machine, thread, record, NULL);
}
