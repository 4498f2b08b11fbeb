#include "util/record/python/bpf.h"

#ifdef PYTHON_BPF_FILE

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "util/base/embed.h"
#include "util/record/python/agent/maps.h"

EMBED(python_bpf_object, PYTHON_BPF_FILE);

/* Room for about a second of deep stacks, and at low rates for the functions' first descriptions.
 */
enum {
	DEEP_STACK_BYTES = 1 << 10,
	MOST_BYTES_PER_CPU = 4 << 20,
	LEAST_MESSAGE_BYTES = 1 << 20,
	MOST_MESSAGE_BYTES = 128 << 20,
};

/* The kernel wants another type of program for each of these. */
enum hook_kind { HOOK_SAMPLE, HOOK_TRACEPOINT, HOOK_PROBE, HOOK_COUNT };

static const struct {
	const char *program;
	enum bpf_prog_type type;
} hook_types[HOOK_COUNT] = {
	[HOOK_SAMPLE] = { "on_sample", BPF_PROG_TYPE_PERF_EVENT },
	[HOOK_TRACEPOINT] = { "on_tracepoint", BPF_PROG_TYPE_TRACEPOINT },
	[HOOK_PROBE] = { "on_probe", BPF_PROG_TYPE_KPROBE },
};

struct python_stub {
	int program, jump_table; /* -1 until it is first needed */
	bool is_attached;
};

struct python_bpf {
	struct python_stub stubs[HOOK_COUNT];
	struct bpf_object *object;
	struct ring_buffer *messages;
	struct python_bpf_settings settings;
	struct python_inbox *inbox; /* while collecting */
};

static struct error *load_stub(struct python_stub *stub, enum hook_kind hook)
{
	if (stub->program >= 0)
		return NULL;
	cleanup__close(&stub->jump_table);
	stub->jump_table = bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, "python_jump", sizeof(uint32_t),
					  sizeof(uint32_t), 1, NULL);
	if (stub->jump_table < 0)
		return error__system(errno, "cannot use BPF");

	/* bpf_tail_call(context, jump_table, 0); return 1; */
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_2, BPF_PSEUDO_MAP_FD,
		  .imm = stub->jump_table },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, .imm = 0 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};

	stub->program = bpf_prog_load(hook_types[hook].type, "python_stub", "GPL", code,
				      ARRAY_SIZE(code), NULL);
	return stub->program < 0 ? error__system(errno, "cannot use BPF") : NULL;
}

struct error *python_bpf__new(struct python_bpf **result)
{
	struct python_bpf *bpf = NEW(struct python_bpf);

	libbpf_set_print(NULL);
	array__for_each(stub, bpf->stubs)
		stub->program = stub->jump_table = -1;

	struct error *error = load_stub(&bpf->stubs[HOOK_SAMPLE], HOOK_SAMPLE);

	if (error)
		python_bpf__free(bpf);
	else
		*result = bpf;
	return error;
}

void python_bpf__free(struct python_bpf *bpf)
{
	if (!bpf)
		return;
	array__for_each(stub, bpf->stubs) {
		cleanup__close(&stub->program);
		cleanup__close(&stub->jump_table);
	}
	ring_buffer__free(bpf->messages);
	bpf_object__close(bpf->object);
	free(bpf);
}

static struct error *attach_stub(struct python_bpf *bpf, enum hook_kind hook, int event)
{
	struct python_stub *stub = &bpf->stubs[hook];

	TRY(load_stub(stub, hook));
	if (ioctl(event, PERF_EVENT_IOC_SET_BPF, stub->program) && errno != EEXIST)
		return error__system(errno, "cannot attach a BPF program");
	stub->is_attached = true;
	return NULL;
}

struct error *python_bpf__attach(struct python_bpf *bpf, const struct evsel *evsel)
{
	vec__for_each(handle, &evsel->handles) {
		if (evsel->attr.type != PERF_TYPE_TRACEPOINT) {
			TRY(attach_stub(bpf, HOOK_SAMPLE, handle->fd));
			continue;
		}
		/* A tracepoint's programs serve all its descriptors. A probe looks like one. */
		if (!succeeded(attach_stub(bpf, HOOK_TRACEPOINT, handle->fd)))
			TRY(attach_stub(bpf, HOOK_PROBE, handle->fd));
		break;
	}
	return NULL;
}

static struct bpf_map *map_named(const struct python_bpf *bpf, const char *name)
{
	return bpf_object__find_map_by_name(bpf->object, name);
}

static struct bpf_program *program_of(const struct python_bpf *bpf, enum hook_kind hook)
{
	return bpf_object__find_program_by_name(bpf->object, hook_types[hook].program);
}

static void size_maps(struct python_bpf *bpf, uint64_t rate)
{
	uint32_t cpus = MAX(libbpf_num_possible_cpus(), 1), bytes = LEAST_MESSAGE_BYTES;
	uint64_t wanted = cpus * MIN(rate * DEEP_STACK_BYTES, MOST_BYTES_PER_CPU);

	while (bytes < MIN(wanted, MOST_MESSAGE_BYTES))
		bytes *= 2;
	bpf_map__set_max_entries(map_named(bpf, "messages"), bytes);
	bpf_map__set_max_entries(map_named(bpf, "rooms"), cpus * PYTHON_ROOMS_PER_CPU);
}

static void send_settings(struct python_bpf *bpf)
{
	bpf_map_update_elem(bpf_map__fd(map_named(bpf, "settings")), &(uint32_t){ 0 },
			    &bpf->settings, BPF_ANY);
}

static int receive(void *context, void *message, size_t size)
{
	const struct python_bpf *bpf = context;

	python_inbox__receive(bpf->inbox, message, size);
	return 0;
}

struct error *python_bpf__load(struct python_bpf *bpf, uint64_t rate)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace))
		return error__system(errno, "/proc/self/ns/pid");
	bpf->object = bpf_object__open_mem(python_bpf_object,
					   python_bpf_object_end - python_bpf_object, NULL);
	if (!bpf->object)
		return error__system(errno, "cannot open our BPF program");
	size_maps(bpf, rate);
	for (enum hook_kind hook = 0; hook < HOOK_COUNT; hook++)
		bpf_program__set_autoload(program_of(bpf, hook), bpf->stubs[hook].is_attached);
	if (bpf_object__load(bpf->object))
		return error__system(errno, "our BPF program needs Linux 5.17 with BTF");
	bpf->messages = ring_buffer__new(bpf_map__fd(map_named(bpf, "messages")), receive, bpf,
					 NULL);
	if (!bpf->messages)
		return error__system(errno, "cannot map the buffer of our BPF program");
	bpf->settings.pid_namespace = namespace.st_ino;
	send_settings(bpf);
	for (enum hook_kind hook = 0; hook < HOOK_COUNT; hook++)
		if (bpf->stubs[hook].is_attached &&
		    bpf_map_update_elem(bpf->stubs[hook].jump_table, &(uint32_t){ 0 },
					&(int){ bpf_program__fd(program_of(bpf, hook)) }, BPF_ANY))
			return error__system(errno, "cannot attach our BPF program");
	return NULL;
}

void python_bpf__add_process(struct python_bpf *bpf, const struct python_process_key *key,
			     const struct python_process *process)
{
	bpf_map_update_elem(bpf_map__fd(map_named(bpf, "processes")), key, process, BPF_ANY);
}

bool python_bpf__find_process(struct python_bpf *bpf, const struct python_process_key *key,
			      struct python_process *process)
{
	return !bpf_map_lookup_elem(bpf_map__fd(map_named(bpf, "processes")), key, process);
}

void python_bpf__collect(struct python_bpf *bpf, struct python_inbox *inbox)
{
	bpf->inbox = inbox;
	ring_buffer__consume(bpf->messages);
	if (bpf->settings.salt != inbox->salt) {
		bpf->settings.salt = inbox->salt;
		send_settings(bpf);
	}
}

#else

struct error *python_bpf__new(UNUSED struct python_bpf **result)
{
	return error__new("this profiler was built without libbpf or clang");
}

/* With no python_bpf, nothing calls these. */

void python_bpf__free(UNUSED struct python_bpf *bpf)
{
}

struct error *python_bpf__attach(UNUSED struct python_bpf *bpf, UNUSED const struct evsel *evsel)
{
	return NULL;
}

struct error *python_bpf__load(UNUSED struct python_bpf *bpf, UNUSED uint64_t rate)
{
	return NULL;
}

void python_bpf__add_process(UNUSED struct python_bpf *bpf,
			     UNUSED const struct python_process_key *key,
			     UNUSED const struct python_process *process)
{
}

bool python_bpf__find_process(UNUSED struct python_bpf *bpf,
			      UNUSED const struct python_process_key *key,
			      UNUSED struct python_process *process)
{
	return false;
}

void python_bpf__collect(UNUSED struct python_bpf *bpf, UNUSED struct python_inbox *inbox)
{
}

#endif
