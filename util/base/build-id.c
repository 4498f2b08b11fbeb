#include "util/base/build-id.h"

#include <stdio.h>
#include <stdlib.h>

struct build_id build_id__from(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, sizeof(id.bytes)) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id_text build_id__uncut_text(const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	struct build_id_text text = { 0 };

	for (size_t i = 0; i < MIN(size, BUILD_ID_MAX_UNCUT_SIZE); i++) {
		text.hex[2 * i] = digits[bytes[i] / 16];
		text.hex[2 * i + 1] = digits[bytes[i] % 16];
	}
	return text;
}

struct build_id_text build_id__text(const struct build_id *id)
{
	return build_id__uncut_text(id->bytes, id->size);
}

bool build_id__parse(const char *hex, struct build_id *id)
{
	size_t length = strlen(hex);

	if (!length || length % 2 || length > 2 * sizeof(id->bytes) ||
	    strspn(hex, "0123456789abcdefABCDEF") != length)
		return false;
	*id = (struct build_id){ .size = length / 2 };
	for (size_t i = 0; i < id->size; i++)
		id->bytes[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	return true;
}
