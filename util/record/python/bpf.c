#include "util/record/python/bpf.h"

#ifdef BPF_PROGRAMS

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/stat.h>

#include "util/base/embed.h"
#include "util/record/python/agent/maps.h"

EMBED(python_bpf_object, BPF_PROGRAMS "/python/agent/walk.bpf.o");

/* Room for about a second of deep stacks, and at low rates for the functions' first descriptions.
 */
enum {
	DEEP_STACK_BYTES = 1 << 10,
	MOST_BYTES_PER_CPU = 4 << 20,
	LEAST_MESSAGE_BYTES = 1 << 20,
	MOST_MESSAGE_BYTES = 128 << 20,
};

static const char *const program_names[HOOK_COUNT] = {
	[HOOK_SAMPLE] = "on_sample",
	[HOOK_TRACEPOINT] = "on_tracepoint",
	[HOOK_PROBE] = "on_probe",
};

struct python_bpf {
	struct bpf_stubs *stubs;
	struct bpf_object *object;
	struct ring_buffer *messages;
	struct python_bpf_settings settings;
	struct python_inbox *inbox; /* while collecting */
};

struct error *python_bpf__new(struct bpf_stubs *stubs, struct python_bpf **result)
{
	libbpf_set_print(NULL);
	*result = NEW(struct python_bpf);
	(*result)->stubs = stubs;
	return NULL;
}

void python_bpf__free(struct python_bpf *bpf)
{
	if (!bpf)
		return;
	ring_buffer__free(bpf->messages);
	bpf_object__close(bpf->object);
	free(bpf);
}

struct error *python_bpf__attach(struct python_bpf *bpf, const struct evsel *evsel)
{
	return bpf_stubs__attach(bpf->stubs, evsel);
}

static struct bpf_map *map_named(const struct python_bpf *bpf, const char *name)
{
	return bpf_object__find_map_by_name(bpf->object, name);
}

static struct bpf_program *program_of(const struct python_bpf *bpf, enum bpf_hook hook)
{
	return bpf_object__find_program_by_name(bpf->object, program_names[hook]);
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
	for (enum bpf_hook hook = 0; hook < HOOK_COUNT; hook++)
		bpf_program__set_autoload(program_of(bpf, hook),
					  bpf->stubs->by_hook[hook].is_attached);
	if (bpf_object__load(bpf->object))
		return error__system(errno, "our BPF program needs Linux 5.17 with BTF");
	bpf->messages = ring_buffer__new(bpf_map__fd(map_named(bpf, "messages")), receive, bpf,
					 NULL);
	if (!bpf->messages)
		return error__system(errno, "cannot map the buffer of our BPF program");
	bpf->settings.pid_namespace = namespace.st_ino;
	send_settings(bpf);
	for (enum bpf_hook hook = 0; hook < HOOK_COUNT; hook++)
		if (bpf->stubs->by_hook[hook].is_attached)
			TRY(bpf_stub__jump_to(&bpf->stubs->by_hook[hook], SLOT_PYTHON,
					      bpf_program__fd(program_of(bpf, hook))));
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

struct error *python_bpf__new(UNUSED struct bpf_stubs *stubs, UNUSED struct python_bpf **result)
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
