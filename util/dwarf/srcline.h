/* Address to source line: in-process DWARF first, then an external addr2line. */
#pragma once

#include "util/symbol/dso.h"

/* Zeroed means the defaults. The strings must outlive the chain. */
struct srcline_config {
	const char *addr2line; /* the program */
	const char *styles; /* resolvers in order, such as "libdw,addr2line" */
	unsigned int timeout_ms;
	bool no_dwarf; /* only what a runtime itself says of its code */
};

struct srcline_query {
	uint64_t address; /* as dso__address() gives it */
	/*
	 * The answer, innermost first: all but the last are inlined, and each line after the first
	 * is a call site. An address that no resolver knows yields no frames. They and their
	 * strings live as long as the srcline_chain.
	 */
	const struct source_frame *frames;
	uint32_t frame_count;
};

enum srcline_detail {
	SRCLINE_INLINES = 1 << 0, /* every level, with its function */
	SRCLINE_LINES = 1 << 1, /* files and lines; without SRCLINE_INLINES, only the innermost */
};

struct srcline_chain;

struct error *srcline_chain__new(const struct srcline_config *config, struct feedback *feedback,
				 struct srcline_chain **chain);
void srcline_chain__free(struct srcline_chain *chain);
DEFINE_AUTO(srcline_chain);

/*
 * Answers @queries, fastest if sorted by address, in at least the @detail asked for. A resolver
 * that fails costs one warning. Different dsos may be resolved from different threads at once.
 */
void srcline_chain__resolve(struct srcline_chain *chain, struct dso *dso, int detail,
			    struct srcline_query *queries, size_t count);
