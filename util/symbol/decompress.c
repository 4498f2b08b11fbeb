#include "util/symbol/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { MOST_MEGABYTES = 512, MOST_BYTES = MOST_MEGABYTES << 20, USUAL_RATIO = 8 };

enum outcome { DONE, NO_ROOM, DAMAGED };

static enum outcome from_gzip(const void *bytes, size_t size, struct strbuf *out)
{
	struct libdeflate_decompressor *gzip = mem__check(libdeflate_alloc_decompressor());
	enum libdeflate_result result = libdeflate_gzip_decompress(gzip, bytes, size, out->items,
								   out->cap, &out->len);

	libdeflate_free_decompressor(gzip);
	if (result == LIBDEFLATE_SUCCESS)
		return DONE;
	return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NO_ROOM : DAMAGED;
}

static enum outcome from_xz(const void *bytes, size_t size, struct strbuf *out)
{
	uint64_t memory_limit = MOST_BYTES;
	size_t consumed = 0;
	lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, bytes, &consumed, size,
						    (uint8_t *)out->items, &out->len, out->cap);

	if (result == LZMA_OK)
		return DONE;
	return result == LZMA_BUF_ERROR ? NO_ROOM : DAMAGED;
}

static enum outcome from_zstd(const void *bytes, size_t size, struct strbuf *out)
{
	size_t result = ZSTD_decompress(out->items, out->cap, bytes, size);

	if (ZSTD_isError(result))
		return ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall ? NO_ROOM : DAMAGED;
	out->len = result;
	return DONE;
}

static const struct format {
	const char *name;
	const char *magic;
	enum outcome (*decode)(const void *bytes, size_t size, struct strbuf *out);
} formats[] = {
	{ "gzip", "\037\213", from_gzip },
	{ "xz", "\3757zXZ", from_xz },
	{ "zstd", "\050\265\057\375", from_zstd },
};

static const struct format *format_of(const void *bytes, size_t size)
{
	array__for_each(format, formats)
		if (size >= strlen(format->magic) &&
		    !memcmp(bytes, format->magic, strlen(format->magic)))
			return format;
	return NULL;
}

bool decompress__recognises(const void *bytes, size_t size)
{
	return format_of(bytes, size);
}

struct error *decompress(const void *bytes, size_t size, struct strbuf *out)
{
	const struct format *format = format_of(bytes, size);

	if (!format)
		return error__new("not in gzip, xz or zstd format");
	for (size_t room = size * USUAL_RATIO; out->cap < MOST_BYTES; room *= USUAL_RATIO) {
		strbuf__deinit(out);
		out->cap = MIN(room, MOST_BYTES);
		out->items = mem__resize(NULL, out->cap, 1);

		enum outcome outcome = format->decode(bytes, size, out);

		if (outcome != NO_ROOM)
			return outcome == DONE ? NULL : error__new("damaged %s data", format->name);
	}
	return error__new("decompresses to more than the limit of %d MB", MOST_MEGABYTES);
}
