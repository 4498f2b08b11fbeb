#include "util/record/python/stopped.h"

#include <asm/perf_regs.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

static bool read_register_set(uint32_t tid, uintptr_t set, void *to, size_t size)
{
	return !ptrace(PTRACE_GETREGSET, tid, (void *)set, &(struct iovec){ to, size });
}

/* @by_bit is indexed as sample_regs_user is. */
static bool read_registers(uint32_t tid, uint64_t *by_bit, uint64_t *pointer)
{
	struct user_regs_struct user = { 0 };

	if (!read_register_set(tid, NT_PRSTATUS, &user, sizeof(user)))
		return false;
#if defined(__x86_64__)
	const uint64_t first[] = { user.rax, user.rbx, user.rcx, user.rdx, user.rsi,
				   user.rdi, user.rbp, user.rsp, user.rip, user.eflags };
	const uint64_t numbered[] = { user.r8,	user.r9,  user.r10, user.r11,
				      user.r12, user.r13, user.r14, user.r15 };

	memcpy(by_bit + PERF_REG_X86_AX, first, sizeof(first));
	memcpy(by_bit + PERF_REG_X86_R8, numbered, sizeof(numbered));
	*pointer = user.fs_base;
	return true;
#elif defined(__aarch64__)
	memcpy(by_bit, &user, (PERF_REG_ARM64_PC + 1) * sizeof(*by_bit));
	return read_register_set(tid, NT_ARM_TLS, pointer, sizeof(*pointer));
#else
	return false;
#endif
}

bool python_sample__take(struct python_sample *sample, const struct perf_event_attr *attr,
			 uint64_t first_stack, uint64_t *pointer)
{
	enum { ARGUMENT_WORDS = 2 }; /* an unwinder may look at argc and argv */
	const struct arch_registers *registers = arch__host()->registers;
	uint64_t by_bit[ARRAY_SIZE(sample->registers)] = { 0 }, *value = sample->registers;

	if (!read_registers(sample->head.tid, by_bit, pointer))
		return false;
	for (uint64_t rest = attr->sample_regs_user; rest; rest &= rest - 1)
		*value++ = by_bit[__builtin_ctzll(rest)];
	sample->ip = by_bit[registers->by_number[registers->pc].sample_bit];

	/* Another thread's stack ends below its pointer. A top below @sp wraps, and is ignored. */
	uint64_t sp = by_bit[registers->by_number[registers->sp].sample_bit];
	uint64_t used = MIN(*pointer - sp, first_stack + ARGUMENT_WORDS * sizeof(uint64_t) - sp);
	struct iovec ours = { sample->stack, MIN(used, attr->sample_stack_user) };
	struct iovec theirs = { (void *)sp, ours.iov_len };
	ssize_t copied = process_vm_readv((pid_t)sample->head.tid, &ours, 1, &theirs, 1, 0);

	sample->stack_size = MAX(copied, 0);
	return true;
}

struct record python_sample__record(const struct python_sample *sample,
				    const struct perf_event_attr *attr, uint32_t event)
{
	return (struct record){
		.kind = RECORD_SAMPLE,
		.cpumode = PERF_RECORD_MISC_USER,
		.event = event,
		.pid = sample->pid,
		.tid = sample->head.tid,
		.time = sample->time,
		.sample = { .ip = sample->ip,
			    .period = sample->period,
			    .user_regs_abi = PERF_SAMPLE_REGS_ABI_64,
			    .user_regs_mask = attr->sample_regs_user,
			    .user_regs = sample->registers,
			    .user_stack = sample->stack,
			    .user_stack_size = sample->stack_size },
	};
}
