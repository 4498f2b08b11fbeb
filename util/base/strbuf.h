/* Text or bytes under construction. A zeroed buffer is empty. */
#pragma once

#include "util/base/vec.h"

struct strbuf VEC_MEMBERS(char);

static inline void strbuf__add(struct strbuf *buf, const void *bytes, size_t size)
{
	vec__append(buf, bytes, size);
}

static inline void strbuf__puts(struct strbuf *buf, const char *text)
{
	strbuf__add(buf, text, strlen(text));
}

static inline void strbuf__putc(struct strbuf *buf, char byte)
{
	vec__push(buf, byte);
}

/* Numbers as bytes, in the machine's order. */
static inline void strbuf__add_u32(struct strbuf *buf, uint32_t number)
{
	strbuf__add(buf, &number, sizeof(number));
}

static inline void strbuf__add_u64(struct strbuf *buf, uint64_t number)
{
	strbuf__add(buf, &number, sizeof(number));
}

static inline void strbuf__clear(struct strbuf *buf)
{
	buf->len = 0;
}

static inline void strbuf__deinit(struct strbuf *buf)
{
	vec__free(buf);
}

void strbuf__repeat(struct strbuf *buf, char byte, size_t count);
void strbuf__printf(struct strbuf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents as a string, valid until @buf next changes. */
const char *strbuf__text(struct strbuf *buf);

/* The contents as a string for the caller to free; @buf is left empty. */
char *strbuf__take(struct strbuf *buf);
