/* All that a recording says about the file behind a dso, and whether a given file is that one. */
#pragma once

#include "util/symbol/binary.h"

/* What the kernel puts after the path of a file that no longer has one. */
#define DELETED " (deleted)"

/* It never changes while another thread may be reading its dso's symbols. */
struct origin {
	enum dso_kind kind;
	const char *path; /* without DELETED */
	const char *module; /* a module's name as the kernel spells it, or NULL */
	struct recorded_file recorded;
	uint32_t pid; /* of a process that mapped it */
	uint64_t code_offset, code_size; /* of its first executable mapping */

	bool live; /* it is running now */
	bool local; /* it ran on this machine, for all we know */
	bool guest;
	uint64_t written_ns; /* the latest at which its file can have been written; or 0 */
	const char *release; /* of the kernel, or NULL */

	const struct binary *held; /* the very file, taken while it was mapped; or NULL */
	const char *given; /* a file that the user named for it, or NULL */
	const char *symfs; /* or NULL */
	const char *cache; /* the root of the build-id cache */
};

/* The id under which the cache would hold it. Its size is 0 if there is none. */
const struct build_id *origin__cache_id(const struct origin *origin);

/* The id by which its debug file is sought: that of its @binary, if that has been found. */
struct build_id_text origin__id_text(const struct origin *origin, const struct binary *binary);

/*
 * Fails, saying how they differ, if @file is not the file that ran. @proven is false if there is
 * nothing to tell by. Only a file that is @in_place can be judged by its inode and time.
 */
struct error *origin__check(const struct origin *origin, const struct binary *file, bool in_place,
			    bool *proven);

/* Where only the build id was recorded: whether @file has its code where the mapping began. */
bool origin__fits_mapping(const struct origin *origin, const struct binary *file);

/* Fails, naming both, unless @file has the build id @wanted. */
struct error *origin__check_build_id(const struct build_id *wanted, const struct binary *file);

/*
 * The latest wall time at which a file mapped at @time can have been written, given one instant on
 * both clocks; 0 if any of them is unknown.
 */
uint64_t origin__time_limit(uint64_t wall_clock_ns, uint64_t sample_clock_ns, uint64_t time);
