/*
 * Reads what `addr2line -a -f -i` prints. Each reply is the address, then two lines for each level:
 *
 *	0x1139
 *	square
 *	/src/main.c:3 (discriminator 1)
 *
 * Nothing marks its end but the next address, so a batch of requests closes with a sentinel. GNU's
 * and LLVM's tools answer that differently; whatever they say is dropped when the next batch
 *starts.
 */
#pragma once

#include "util/base/strbuf.h"
#include "util/dwarf/resolver.h"

/* It fits every word size, and no code lies there. */
#define ADDR2LINE_SENTINEL UINT64_C(0xffffffff)

/* Lasts as long as one tool's output. Start with `{ .store = ... }`. */
struct addr2line_reader {
	struct frame_store *store;
	const struct query_list *queries;
	size_t echoes; /* how many of the batch's addresses have come back */
	bool in_reply;
	bool wants_location;
	struct source_frames frames;
	struct strbuf line;
};

/* The next replies are to @queries, in order, and then to the sentinel. */
void addr2line_reader__expect(struct addr2line_reader *reader, const struct query_list *queries);

/* Takes output in pieces of any size, and answers each query whose reply is whole. */
struct error *addr2line_reader__feed(struct addr2line_reader *reader, const char *bytes,
				     size_t size);

static inline bool addr2line_reader__done(const struct addr2line_reader *reader)
{
	return reader->echoes > reader->queries->len;
}

void addr2line_reader__deinit(struct addr2line_reader *reader);
