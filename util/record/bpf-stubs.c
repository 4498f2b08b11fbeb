#include "util/record/bpf-stubs.h"

#include <unistd.h>

#ifdef BPF_PROGRAMS

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>

/* bpf_tail_call(context, table, slot), with the context in register 6. */
#define JUMP(table, slot)                                                                    \
	{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_6, .imm = 0 },                     \
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_2, BPF_PSEUDO_MAP_FD, .imm = (table) }, \
		{ 0 }, { BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, .imm = (slot) },            \
	{                                                                                    \
		BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call                                \
	}

static struct error *load(struct bpf_stub *stub, enum bpf_prog_type type)
{
	AUTO_CLOSE int table = bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, "profiler_jump",
					      sizeof(uint32_t), sizeof(uint32_t), SLOT_COUNT, NULL);
	const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_1, .imm = 0 },
		JUMP(table, SLOT_GO),
		JUMP(table, SLOT_PYTHON),
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = 1 }, /* keeps the sample */
		{ .code = BPF_JMP | BPF_EXIT },
	};

	if (table < 0)
		return error__system(errno, "cannot use BPF");
	stub->program = bpf_prog_load(type, "profiler_stub", "GPL", code, ARRAY_SIZE(code), NULL);
	if (stub->program < 0)
		return error__system(errno, "cannot use BPF");
	stub->jump_table = take_fd(&table);
	stub->is_loaded = true;
	return NULL;
}

static struct error *attach(struct bpf_stubs *stubs, enum bpf_hook hook, int event)
{
	static const enum bpf_prog_type types[HOOK_COUNT] = {
		[HOOK_SAMPLE] = BPF_PROG_TYPE_PERF_EVENT,
		[HOOK_TRACEPOINT] = BPF_PROG_TYPE_TRACEPOINT,
		[HOOK_PROBE] = BPF_PROG_TYPE_KPROBE,
	};
	struct bpf_stub *stub = &stubs->by_hook[hook];

	if (!stub->is_loaded)
		TRY(load(stub, types[hook]));
	if (ioctl(event, PERF_EVENT_IOC_SET_BPF, stub->program) && errno != EEXIST)
		return error__system(errno, "cannot attach a BPF program");
	stub->is_attached = true;
	return NULL;
}

struct error *bpf_stubs__attach(struct bpf_stubs *stubs, const struct evsel *evsel)
{
	vec__for_each(handle, &evsel->handles) {
		if (evsel->attr.type != PERF_TYPE_TRACEPOINT) {
			TRY(attach(stubs, HOOK_SAMPLE, handle->fd));
			continue;
		}
		/* A tracepoint's programs serve all its descriptors. A probe looks like one. */
		if (!succeeded(attach(stubs, HOOK_TRACEPOINT, handle->fd)))
			TRY(attach(stubs, HOOK_PROBE, handle->fd));
		break;
	}
	return NULL;
}

struct error *bpf_stub__jump_to(const struct bpf_stub *stub, enum bpf_slot slot, int program)
{
	if (bpf_map_update_elem(stub->jump_table, &(uint32_t){ slot }, &program, BPF_ANY))
		return error__system(errno, "cannot attach our BPF program");
	return NULL;
}

#endif

void bpf_stubs__deinit(struct bpf_stubs *stubs)
{
	array__for_each(stub, stubs->by_hook) {
		if (stub->is_loaded) {
			close(stub->program);
			close(stub->jump_table);
		}
	}
}
