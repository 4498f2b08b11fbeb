/* What we use of glibc's extensions, for a libc that lacks them. */
#pragma once

#include <features.h>

#ifndef __GLIBC__

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TEMP_FAILURE_RETRY(call)                         \
	({                                               \
		long result_;                            \
		do                                       \
			result_ = (long)(call);          \
		while (result_ == -1 && errno == EINTR); \
		result_;                                 \
	})

#define W_EXITCODE(status, signal) ((status) << 8 | (signal))
#define DEFFILEMODE 0666
#define RTLD_DEEPBIND 0x8
#define R_AARCH64_IRELATIVE 1032
#define tgkill(pid, tid, signal) syscall(SYS_tgkill, pid, tid, signal)

#endif
