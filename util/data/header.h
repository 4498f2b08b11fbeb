/* What a recording says about itself: its events and its feature sections. */
#pragma once

#include "util/base/intern.h"
#include "util/data/coverage.h"
#include "util/data/language.h"
#include "util/data/record.h"

struct recorded_event {
	struct perf_event_attr attr;
	const char *name; /* never NULL: made from @attr if the file has none */
	bool named; /* by the file */
	struct u64_vec ids;
};

/* A binary that the recording names. */
struct recorded_file {
	const char *path;
	uint32_t pid; /* of the guest machine; RECORD_UNKNOWN on the host */
	uint8_t cpumode;
	struct file_identity identity;
	/* The rest is only in our recordings. */
	uint64_t since_ns; /* the wall time from which on the path held this version of it */
	uint64_t size; /* of a file without a build id */
	struct build_id cached_as; /* the hash of its contents, under which the cache holds it */
	uint64_t layout; /* of a file with a build id, which a rewritten one keeps; or 0 */
};

/* What the build-id cache knows it by. The size is 0 if there is nothing. */
static inline const struct build_id *recorded_file__cache_id(const struct recorded_file *file)
{
	return file->identity.build_id.size ? &file->identity.build_id : &file->cached_as;
}

/* Strings are NULL and numbers 0 where the recording is silent. A zeroed header is empty. */
struct header {
	VEC(struct recorded_event) events;
	VEC(struct recorded_file) files;
	struct language_table functions; /* it grows as the records are read or made */

	const char *hostname, *os_release, *version, *arch, *cpu_description, *cpuid;
	struct string_vec command_line;
	uint32_t cpus_available, cpus_online;
	uint64_t total_memory_kb;
	uint64_t first_sample_time, last_sample_time;
	/* One instant on the wall clock and on the samples' clock. */
	uint64_t wall_clock_ns, sample_clock_ns;
	struct coverage coverage;
	const void *tracing_data;
	size_t tracing_data_size;
	uint32_t compression_level, compression_ratio;
	uint64_t written_ns; /* when the file was last written to, on the wall clock */

	struct u64_map event_by_id;
	struct intern_table file_keys;
	struct arena arena; /* owns the strings */
};

/* Copies its arguments. Returns the event's index. */
uint32_t header__add_event(struct header *header, const struct perf_event_attr *attr,
			   const char *name, const uint64_t *ids, size_t id_count);

/* Copies @file. It replaces an entry with the same path, machine and identity. */
void header__add_file(struct header *header, const struct recorded_file *file);

/* Fills in this machine, our version, @command_line (which ends with NULL) and the clocks. */
void header__describe_host(struct header *header, char *const *command_line);

void header__deinit(struct header *header);

struct wall_span {
	uint64_t start, end;
};

/* When samples from @first to @last were taken, on the wall clock; or else an estimate. */
struct wall_span header__wall_span(const struct header *header, uint64_t first, uint64_t last);
