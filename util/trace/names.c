#include "util/trace/names.h"

#include <asm/unistd.h>
#include <stdio.h>

/* Each table takes its own kind of row from the list. */
#define NATIVE_CALL(name) [__NR_##name] = #name,
#define COMPAT_CALL(name, number)
#define ERROR_NAME(name, number)

static const char *const native_calls[MOST_SYSCALLS] = {
#include <kernel-names.h>
};

#undef NATIVE_CALL
#undef COMPAT_CALL
#define NATIVE_CALL(name)
#define COMPAT_CALL(name, number) [number] = #name,

static const char *const compat_calls[MOST_SYSCALLS] = {
	[MOST_SYSCALLS - 1] = NULL, /* some architectures list none */
#include <kernel-names.h>
};

#undef COMPAT_CALL
#undef ERROR_NAME
#define COMPAT_CALL(name, number)
#define ERROR_NAME(name, number) [number] = #name,

static const char *const errors[] = {
#include <kernel-names.h>
	/* A signal has interrupted the call. The program sees EINTR, or the call is made again. */
	[512] = "ERESTARTSYS",
	[513] = "ERESTARTNOINTR",
	[514] = "ERESTARTNOHAND",
	[516] = "ERESTART_RESTARTBLOCK",
};

struct syscall_name syscall_id__name(struct syscall_id id)
{
	const char *const *table = id.is_compat ? compat_calls : native_calls;
	struct syscall_name name;

	if (id.number >= 0 && id.number < MOST_SYSCALLS && table[id.number])
		snprintf(name.text, sizeof(name.text), "%s", table[id.number]);
	else
		snprintf(name.text, sizeof(name.text), "syscall_%d", id.number);
	return name;
}

const char *errno__name(int64_t code)
{
	return (uint64_t)code < ARRAY_SIZE(errors) ? errors[code] : NULL;
}
