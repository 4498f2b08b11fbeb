/* What the CPU says of a sampled memory access: PERF_SAMPLE_DATA_SRC, in perf's words. */
#pragma once

#include "util/base/strbuf.h"

enum access_aspect {
	ACCESS_OPERATION, /* "LOAD" */
	ACCESS_LEVEL, /* "L3 hit" */
	ACCESS_SNOOP, /* "HitM" */
	ACCESS_TLB, /* "L1 or L2 hit" */
	ACCESS_LOCK, /* "Yes" */
	ACCESS_BLOCK, /* " Data" */
};

/* Appends one aspect of @source; "N/A" where the CPU does not say. */
void data_source__describe(uint64_t source, enum access_aspect aspect, struct strbuf *out);

/* Appends all of them, as `script` shows them. */
void data_source__describe_all(uint64_t source, struct strbuf *out);
