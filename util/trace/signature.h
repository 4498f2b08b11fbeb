/*
 * The arguments of system calls, by the names and types that the kernel's own tracepoints give
 * them.
 */
#pragma once

#include "util/base/hash.h"
#include "util/trace/tracer.h"

/* Each is read from tracefs when it is first wanted. A zeroed one is empty. */
struct syscall_signatures {
	struct tep_handle *tep;
	struct u64_map events; /* by the call's number: the id of its tracepoint, or 0 */
};

void syscall_signatures__deinit(struct syscall_signatures *signatures);

/* The call's own tracepoint, for the caller to free; NULL unless that copies a string argument. */
char *syscall_signatures__event_with_strings(struct syscall_signatures *signatures,
					     struct syscall_id id);

/* Appends printable text such as `fd: 3, buf: 0x7ffd1000, count: 832`. */
void syscall_signatures__format_arguments(struct syscall_signatures *signatures,
					  const struct syscall *call, struct strbuf *out);

/* Appends "3", "0x7f3a0000", "-1 ENOENT (No such file or directory)", or "?". */
void syscall__format_result(const struct syscall *call, struct strbuf *out);
