#include "util/base/build-id.h"

#include <stdio.h>

struct build_id build_id__from(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, sizeof(id.bytes)) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id_text build_id__text(const struct build_id *id)
{
	struct build_id_text text = { 0 };

	for (size_t i = 0; i < id->size; i++)
		snprintf(&text.hex[2 * i], 3, "%02x", id->bytes[i]);
	return text;
}
