/* The machine code of the BPF programs that are loaded into the running kernel. */
#pragma once

#include "util/base/vec.h"

enum { BPF_NAME_UP_TO_TAG = sizeof("bpf_prog_0123456789abcdef") - 1 };

struct bpf_function {
	uint64_t start, size;
	char name[64]; /* as the kernel has it: bpf_prog_TAG_NAME */
};

struct bpf_functions VEC_MEMBERS(struct bpf_function);

/*
 * Appends the functions of the programs whose ids are above *@last_id, and advances it. Finds none
 * without CAP_SYS_ADMIN.
 */
void bpf_functions__add_new(struct bpf_functions *functions, uint32_t *last_id);
