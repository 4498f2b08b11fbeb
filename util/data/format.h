/* The layout of perf.data, and our additions to it. See Documentation/file-format.md. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/build-id.h"

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" if little-endian */
#define OLD_FILE_MAGIC "PERFFILE" /* the same in either byte order */

enum {
	PIPE_HEADER_SIZE = 16,
	WRITTEN_ATTR_SIZE = 128, /* perf 6.1 refuses more */
	FEATURE_BITS = 256,
	NAME_ALIGNMENT = 64,
};

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic;
	uint64_t size; /* of this struct; the oldest files end before @features */
	uint64_t attr_size; /* of an attr and the section with its ids */
	struct file_section attrs, data, event_types;
	uint64_t features[FEATURE_BITS / 64]; /* their sections are listed right after the data */
};

enum feature_id {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNTS = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_SAMPLE_TIMES = 21,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCKS = 29,
};

/* Record types beside those of <linux/perf_event.h>. */
enum {
	TYPE_DEFERRED_CALLCHAIN = 22,
	TYPE_FIRST_OF_TOOLS = 64, /* from here on, no record has a time or a sample id */
	TYPE_ATTR = 64,
	TYPE_FUNCTION = 65, /* ours, under the number of EVENT_TYPE, which perf passes over */
	TYPE_TRACING_DATA = 66,
	TYPE_BUILD_ID = 67,
	TYPE_FINISHED_ROUND = 68,
	TYPE_AUXTRACE = 71,
	TYPE_EVENT_UPDATE = 78,
	TYPE_FEATURE = 80,
	TYPE_COMPRESSED = 81,
	TYPE_COMPRESSED2 = 83,
	TYPE_LIMIT = 1 << 16, /* anything above is damage, such as text */
};

/* What a TYPE_EVENT_UPDATE is about. */
enum { UPDATE_OF_NAME = 2 };

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define BRANCH_SAMPLE_COUNTERS (UINT64_C(1) << 19)

/*
 * Our preamble lies between the attrs and the data, where perf does not look. It holds the features
 * that are known at the start, each as a u64 id, a u64 size, and that many bytes.
 */
#define PREAMBLE_MAGIC UINT64_C(0x52454c49464f5250) /* "PROFILER" if little-endian */
enum { PREAMBLE_VERSION = 1 };
