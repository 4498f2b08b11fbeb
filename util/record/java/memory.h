/*
 * Another process's memory, read a page at a time and kept. A page serves all the samples that were
 * taken before it was read; a later sample has it read again. Once the process has gone, the pages
 * that were kept go on serving, so its last samples still get their names.
 */
#pragma once

#include "util/base/hash.h"

/* Start with `{ .pid = ... }`. */
struct kept_memory {
	uint32_t pid;
	int refusal; /* why the process can no longer be read, as an errno; or 0 */
	uint64_t round, round_start;
	struct u64_map pages; /* pointers, by page number */
	struct kept_page *recent[64];
};

/* The reads that follow are for a sample of @time. Returns whether that begins a new round. */
bool kept_memory__advance(struct kept_memory *memory, uint64_t time);

/* Has the page of @address read again when it is next needed. */
void kept_memory__expire(struct kept_memory *memory, uint64_t address);

bool kept_memory__read(struct kept_memory *memory, uint64_t address, void *bytes, size_t size);

/* A string that ends in a zero. Fails if it does not fit in @room bytes. */
bool kept_memory__string(struct kept_memory *memory, uint64_t address, char *text, size_t room);

void kept_memory__deinit(struct kept_memory *memory);
