/* Runs in the kernel as each sample is taken, and sends the thread's Python frames to bpf.c. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>

#include "util/python/walk.h"
#include "util/record/bpf-map.h"
#include "util/record/python/agent/maps.h"

/* The kernel's structures, as far as we use them. libbpf finds their true offsets. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};
struct pid_namespace {
	struct ns_common ns;
};
struct upid {
	int nr;
	struct pid_namespace *ns;
};
struct pid {
	unsigned int level;
	struct upid numbers[1];
};
struct mm_struct {
	unsigned long start_code, end_code, start_stack;
};
struct thread_struct {
	unsigned long fsbase; /* on x86-64 */
	struct {
		unsigned long tp_value;
	} uw; /* on arm64 */
};
struct task_struct {
	struct mm_struct *mm;
	struct pid *thread_pid;
	struct thread_struct thread;
};
#pragma clang attribute pop

MAP(settings, BPF_MAP_TYPE_ARRAY, uint32_t, struct python_bpf_settings, 1);
MAP(processes, BPF_MAP_TYPE_LRU_HASH, struct python_process_key, struct python_process, 4096);
MAP(thread_states, BPF_MAP_TYPE_LRU_HASH, uint32_t, uint64_t, 4096);
MAP(sent_code, BPF_MAP_TYPE_LRU_HASH, uint64_t, uint8_t, 32768);
MAP(rooms, BPF_MAP_TYPE_ARRAY, uint32_t, struct python_bpf_room, 1); /* sized when loaded */

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} messages SEC(".maps");

/* The kernel lets only programs that say this read a process's memory. */
char LICENSE[] SEC("license") = "GPL";

static bool read_memory(struct python_walk *walk, void *to, uint64_t size, uint64_t address)
{
	return !bpf_probe_read_user(to, size, (const void *)address);
}

static bool is_sent(struct python_walk *walk, uint64_t key)
{
	return bpf_map_lookup_elem(&sent_code, &key);
}

static bool send_definition(struct python_walk *walk, uint64_t size)
{
	uint8_t nothing = 0;

	if (bpf_ringbuf_output(&messages, &walk->definition, size, BPF_RB_NO_WAKEUP))
		return false;
	bpf_map_update_elem(&sent_code, &walk->definition.key, &nothing, BPF_ANY);
	return true;
}

/* The thread's id as the recorder sees it; 0 if it is outside the recorder's namespace. */
static __noinline uint32_t tid_in(struct task_struct *task, uint32_t namespace)
{
	enum { DEEPEST_RECORDER = 8 };
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	uint32_t deepest = BPF_CORE_READ(pid, level);
	const char *numbers = __builtin_preserve_access_index((const char *)&pid->numbers[0]);

	for (uint32_t level = 0; level < DEEPEST_RECORDER && level <= deepest; level++) {
		struct upid *number = (void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

static __always_inline uint64_t thread_pointer_of(struct task_struct *task)
{
	if (bpf_core_field_exists(task->thread.fsbase))
		return BPF_CORE_READ(task, thread.fsbase);
	return BPF_CORE_READ(task, thread.uw.tp_value);
}

static __always_inline void send_stack(struct python_walk *walk, uint32_t tid)
{
	const uint64_t *known = bpf_map_lookup_elem(&thread_states, &tid);
	uint64_t guess = known ? *known : 0;

	walk->stack.begin = bpf_ktime_get_ns();
	walk->thread = guess;
	python_walk__run(walk, tid);
	if (walk->thread && walk->thread != guess)
		bpf_map_update_elem(&thread_states, &tid, &walk->thread, BPF_ANY);
	walk->stack.end = bpf_ktime_get_ns();
	bpf_ringbuf_output(&messages, &walk->stack, python_walk__stack_size(walk),
			   BPF_RB_NO_WAKEUP);
}

static __always_inline int on_event(uint32_t room_of_cpu)
{
	enum { KEEP_SAMPLE = 1 };
	struct task_struct *task = (void *)bpf_get_current_task();
	struct mm_struct *memory = BPF_CORE_READ(task, mm);
	struct python_process_key key = { BPF_CORE_READ(memory, start_code),
					  BPF_CORE_READ(memory, end_code),
					  BPF_CORE_READ(memory, start_stack) };
	const struct python_process *process = bpf_map_lookup_elem(&processes, &key);

	if (!process)
		return KEEP_SAMPLE;

	uint32_t only = 0, index = bpf_get_smp_processor_id() * PYTHON_ROOMS_PER_CPU + room_of_cpu;
	const struct python_bpf_settings *given = bpf_map_lookup_elem(&settings, &only);
	struct python_bpf_room *room = bpf_map_lookup_elem(&rooms, &index);

	if (!given || !room || __sync_lock_test_and_set(&room->is_taken, true))
		return KEEP_SAMPLE;
	room->walk.process = *process;
	room->walk.thread_pointer = thread_pointer_of(task);
	room->walk.salt = given->salt;
	send_stack(&room->walk, tid_in(task, given->pid_namespace));
	room->is_taken = false;
	return KEEP_SAMPLE;
}

SEC("perf_event") int on_sample(void *context)
{
	return on_event(0);
}

SEC("tracepoint") int on_tracepoint(void *context)
{
	return on_event(1);
}

SEC("kprobe") int on_probe(void *context)
{
	return on_event(1);
}
