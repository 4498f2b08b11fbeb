#include "util/base/vec.h"

void *vec__grow(void *items, size_t *cap, size_t wanted, size_t item_size)
{
	*cap = MAX(MAX(wanted, *cap * 2), 8);
	return mem__resize(items, *cap, item_size);
}
