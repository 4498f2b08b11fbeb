/*
 * The files behind the mappings of running processes, taken while they can still be reached:
 * before the file is replaced, or its mount namespace goes. Any thread may call these.
 */
#pragma once

#include "util/symbol/binary.h"
#include "util/symbol/jit-files.h"

struct live;

struct live *live__new(void);
void live__free(struct live *live);

struct held_file {
	const struct binary *binary; /* or NULL; it lives as long as the struct live */
	uint64_t since_ns; /* as in struct recorded_file */
};

/* The file that a RECORD_MAPPING mapped. */
struct held_file live__hold_file(struct live *live, const struct record *record);

/* The same file, for a quick look. The caller frees it. */
struct binary *live__open_mapped(const struct record *record);

/* The vdso of the process in @record; with NULL, our own. */
const struct binary *live__hold_vdso(struct live *live, const struct record *record);

/* Paths that stay good after the process has gone. @dump is its jitdump file, or NULL. */
struct jit_files *live__hold_jit(struct live *live, uint32_t pid, const char *dump);
