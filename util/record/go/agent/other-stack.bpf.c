/* Runs in the kernel as each sample is taken, and sends the stack that a thread of Go is not on. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>
#include <stdbool.h>

#include "util/record/bpf-map.h"
#include "util/record/bpf-slots.h"
#include "util/record/go/agent/message.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pt_regs {
	unsigned long ip, sp;
};
struct thread_struct {
	unsigned long fsbase;
};
struct task_struct {
	struct thread_struct thread;
};
#pragma clang attribute pop

/* From the thread pointer to the running goroutine's address, in each program met; then zeros. */
MAP(tls_offsets, BPF_MAP_TYPE_ARRAY, uint32_t, int64_t, GO_MOST_LAYOUTS);
MAP(rooms, BPF_MAP_TYPE_PERCPU_ARRAY, uint32_t, struct go_stack_message, 1);
/* The stub's takes its place. */
MAP(jump_table, BPF_MAP_TYPE_PROG_ARRAY, uint32_t, uint32_t, SLOT_COUNT);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} messages SEC(".maps");

/* The kernel lets only programs that say this read a process's memory. */
char LICENSE[] SEC("license") = "GPL";

/*
 * In Go's runtime a `g` is a goroutine, and an `m` a thread. Each thread has a `g0` for its own
 * stack. Releases differ in where an `m` keeps its goroutine.
 */
enum {
	G_STACK_END = 8,
	G_THREAD = 48,
	G_SAVED_SP = 56,
	M_G0 = 0,
	M_GOROUTINE_FROM = 176,
	M_GOROUTINE_TO = 208,
};

enum { PIECE = 1024 /* divides a page */, DEEPEST_C = 8 << 20 };

static __always_inline uint64_t word_at(uint64_t address)
{
	uint64_t word = 0;

	bpf_probe_read_user(&word, sizeof(word), (const void *)address);
	return word;
}

static __always_inline uint64_t goroutine_of(uint64_t m, uint64_t g0)
{
	for (uint64_t at = M_GOROUTINE_FROM; at <= M_GOROUTINE_TO; at += sizeof(uint64_t)) {
		uint64_t g = word_at(m + at);

		if (g && g != g0 && word_at(g + G_THREAD) == m)
			return g;
	}
	return 0;
}

static __always_inline void send(struct task_struct *task, uint64_t sp, uint64_t end)
{
	const struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	struct go_stack_message *message = bpf_map_lookup_elem(&rooms, &(uint32_t){ 0 });
	uint64_t start = sp & -(uint64_t)PIECE, size = 0;

	if (!message)
		return;
	while (size < GO_STACK_BYTES && start + size < end &&
	       !bpf_probe_read_user(message->bytes + size, PIECE, (const void *)(start + size)))
		size += PIECE;
	message->head = (struct go_stack_head){ bpf_ktime_get_ns(), BPF_CORE_READ(registers, sp),
						BPF_CORE_READ(registers, ip), start, size };
	bpf_ringbuf_output(&messages, message, sizeof(message->head) + size, BPF_RB_NO_WAKEUP);
}

/* Fails unless @g is a goroutine. In another program, no word leads round as these do. */
static __noinline bool send_other_stack(struct task_struct *task, uint64_t g)
{
	uint64_t m = g ? word_at(g + G_THREAD) : 0, g0 = m ? word_at(m + M_G0) : 0;

	if (!g0 || word_at(g0 + G_THREAD) != m)
		return false;

	uint64_t other = g == g0 ? goroutine_of(m, g0) : g0;
	uint64_t sp = other ? word_at(other + G_SAVED_SP) : 0;

	if (sp && g == g0)
		send(task, sp, word_at(other + G_STACK_END));
	else if (sp && word_at(sp) - sp < DEEPEST_C) /* a call from C leaves the old value there */
		send(task, sp, UINT64_MAX);
	return true;
}

SEC("perf_event") int on_sample(void *context)
{
	enum { KEEP_SAMPLE = 1 };
	struct task_struct *task = bpf_get_current_task_btf();
	uint64_t thread_pointer = BPF_CORE_READ(task, thread.fsbase);

	for (uint32_t i = 0; thread_pointer && i < GO_MOST_LAYOUTS; i++) {
		const int64_t *offset = bpf_map_lookup_elem(&tls_offsets, &(uint32_t){ i });

		if (!offset || !*offset ||
		    send_other_stack(task, word_at(thread_pointer + *offset)))
			break;
	}
	bpf_tail_call(context, &jump_table, SLOT_PYTHON);
	return KEEP_SAMPLE;
}
