/*
 * The numbers of system calls and of their errors, as the headers that we were built with have
 * them.
 */
#pragma once

#include "util/base/compiler.h"

/* A 32-bit process on a 64-bit kernel numbers its calls in another way. */
struct syscall_id {
	int32_t number;
	bool is_compat;
};

enum { MOST_SYSCALLS = 1024 };

struct syscall_name {
	char text[32];
};

/* Such as "read"; or "syscall_470" for one that we do not know. */
struct syscall_name syscall_id__name(struct syscall_id id);

/* Whether a call's @result is a negated error. */
static inline bool syscall__failed(int64_t result)
{
	return result < 0 && result >= -4095;
}

/* Such as "ENOENT"; or NULL. */
const char *errno__name(int64_t code);
