/* Feature sections: the parts of a header beyond its attrs, as bytes and back. */
#pragma once

#include "util/base/scanner.h"
#include "util/base/strbuf.h"
#include "util/data/header.h"

/* Learns what it can. Features that we do not know are passed over; false means damage. */
bool feature__read(uint64_t id, struct header *header, struct scanner in);

/* Appends nothing if @header is silent on the feature. */
void feature__write(uint64_t id, const struct header *header, struct strbuf *out);

/* Takes an attr of @size bytes, which may be fewer or more than ours has. */
struct perf_event_attr event_attr__read(struct scanner *in, uint64_t size);

/* Appends WRITTEN_ATTR_SIZE bytes. */
void event_attr__write(const struct perf_event_attr *attr, struct strbuf *out);

/* Adds an event whose ids are all of @ids. */
void header__read_event(struct header *header, const struct perf_event_attr *attr,
			struct scanner ids);

/* Learns from a record of the tools' own, such as pipe mode has in place of a header. */
bool header__follow(struct header *header, uint32_t type, struct scanner record);
