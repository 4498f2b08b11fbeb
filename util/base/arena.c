#include "util/base/arena.h"

#include <string.h>

#include "util/base/mem.h"

enum {
	FIRST_BLOCK_SIZE = 1024,
	LARGEST_BLOCK_SIZE = 1024 * 1024,
};

struct arena_block {
	struct arena_block *previous;
	size_t size;
	char bytes[];
};

static void add_block(struct arena *arena, size_t wanted)
{
	size_t usual = arena->blocks ? arena->blocks->size * 2 : FIRST_BLOCK_SIZE;
	size_t size = MAX(wanted, MIN(usual, (size_t)LARGEST_BLOCK_SIZE));
	struct arena_block *block = mem__zalloc(1, sizeof(*block) + size);

	block->previous = arena->blocks;
	block->size = size;
	*arena = (struct arena){ .blocks = block, .next = block->bytes, .room = size };
}

void *arena__alloc(struct arena *arena, size_t size)
{
	size = roundup(MAX(size, 1), sizeof(uint64_t));
	if (size > arena->room)
		add_block(arena, size);
	arena->next += size;
	arena->room -= size;
	return arena->next - size;
}

void *arena__dup(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena__alloc(arena, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena__strndup(struct arena *arena, const char *text, size_t length)
{
	length = strnlen(text, length);
	return memcpy(arena__alloc(arena, length + 1), text, length);
}

char *arena__strdup(struct arena *arena, const char *text)
{
	return arena__dup(arena, text, strlen(text) + 1);
}

char *arena__printf(struct arena *arena, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);

	return arena__strdup(arena, text);
}

void arena__deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->previous;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
