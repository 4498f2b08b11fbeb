#include "util/base/strbuf.h"

void strbuf__repeat(struct strbuf *buf, char byte, size_t count)
{
	memset(vec__extend(buf, count), byte, count);
}

void strbuf__printf(struct strbuf *buf, const char *format, ...)
{
	for (size_t length = 0;;) {
		va_list args;

		vec__reserve(buf, buf->len + length + 1);
		va_start(args, format);
		int wanted = vsnprintf(buf->items + buf->len, buf->cap - buf->len, format, args);
		va_end(args);

		length = MAX(wanted, 0);
		if (length < buf->cap - buf->len) {
			buf->len += length;
			return;
		}
	}
}

const char *strbuf__text(struct strbuf *buf)
{
	vec__reserve(buf, buf->len + 1);
	buf->items[buf->len] = '\0';
	return buf->items;
}

char *strbuf__take(struct strbuf *buf)
{
	char *text = (char *)strbuf__text(buf);

	*buf = (struct strbuf){ 0 };
	return text;
}
