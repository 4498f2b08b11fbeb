/* Writing protocol buffers. */
#pragma once

#include <endian.h>

#include "util/base/strbuf.h"

enum { WIRE_NUMBER = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2 };

static inline void put_varint(struct strbuf *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		strbuf__putc(out, (char)(number | 0x80));
	strbuf__putc(out, (char)number);
}

static inline void put_number(struct strbuf *out, unsigned int field, uint64_t number)
{
	put_varint(out, field << 3 | WIRE_NUMBER);
	put_varint(out, number);
}

static inline void put_fixed64(struct strbuf *out, unsigned int field, uint64_t number)
{
	put_varint(out, field << 3 | WIRE_FIXED64);
	strbuf__add_u64(out, htole64(number));
}

static inline void put_bytes(struct strbuf *out, unsigned int field, const void *bytes, size_t size)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, size);
	strbuf__add(out, bytes, size);
}

/* Leaves @message empty for the next one. */
static inline void put_message(struct strbuf *out, unsigned int field, struct strbuf *message)
{
	put_bytes(out, field, message->items, message->len);
	strbuf__clear(message);
}
