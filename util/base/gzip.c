#include "util/base/gzip.h"

#include <libdeflate.h>

enum { LEVEL = 6 };

void gzip__compress(const void *bytes, size_t size, struct strbuf *out)
{
	struct libdeflate_compressor *gzip = mem__check(libdeflate_alloc_compressor(LEVEL));
	size_t room = libdeflate_gzip_compress_bound(gzip, size);

	vec__reserve(out, out->len + room);
	out->len += libdeflate_gzip_compress(gzip, bytes, size, out->items + out->len, room);
	libdeflate_free_compressor(gzip);
}
