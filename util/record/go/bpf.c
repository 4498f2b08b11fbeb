#include "util/record/go/bpf.h"

#ifdef BPF_PROGRAMS

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "util/base/embed.h"

EMBED(go_bpf_object, BPF_PROGRAMS "/go/agent/other-stack.bpf.o");

/* Room for about a second of shallow stacks. */
enum { USUAL_STACK_BYTES = 2 << 10, LEAST_MESSAGE_BYTES = 4 << 20, MOST_MESSAGE_BYTES = 128 << 20 };

struct go_bpf {
	struct bpf_object *object;
	struct ring_buffer *messages;
	int64_t tls_offsets[GO_MOST_LAYOUTS];
};

bool go_bpf__attach(struct bpf_stubs *stubs, const struct evlist *events)
{
	libbpf_set_print(NULL);
	vec__for_each(evsel, &events->events)
		if (evsel->attr.type != PERF_TYPE_TRACEPOINT &&
		    !succeeded(bpf_stubs__attach(stubs, evsel)))
			return false;
	return stubs->by_hook[HOOK_SAMPLE].is_attached;
}

static struct bpf_map *map_named(const struct go_bpf *bpf, const char *name)
{
	return bpf_object__find_map_by_name(bpf->object, name);
}

static bool load(struct go_bpf *bpf, const struct bpf_stub *stub, uint64_t rate)
{
	uint64_t wanted = rate * USUAL_STACK_BYTES * MAX(libbpf_num_possible_cpus(), 1);
	uint32_t bytes = LEAST_MESSAGE_BYTES;

	while (bytes < MIN(wanted, MOST_MESSAGE_BYTES))
		bytes *= 2;
	bpf->object = bpf_object__open_mem(go_bpf_object, go_bpf_object_end - go_bpf_object, NULL);
	return bpf->object && !bpf_map__set_max_entries(map_named(bpf, "messages"), bytes) &&
	       !bpf_map__reuse_fd(map_named(bpf, "jump_table"), stub->jump_table) &&
	       !bpf_object__load(bpf->object) &&
	       succeeded(bpf_stub__jump_to(stub, SLOT_GO,
					   bpf_program__fd(
						   bpf_object__next_program(bpf->object, NULL))));
}

struct go_bpf *go_bpf__new(const struct bpf_stubs *stubs, uint64_t rate)
{
	struct go_bpf *bpf = NEW(struct go_bpf);

	if (load(bpf, &stubs->by_hook[HOOK_SAMPLE], rate))
		return bpf;
	go_bpf__free(bpf);
	return NULL;
}

void go_bpf__free(struct go_bpf *bpf)
{
	if (!bpf)
		return;
	ring_buffer__free(bpf->messages);
	bpf_object__close(bpf->object);
	free(bpf);
}

void go_bpf__add_layout(struct go_bpf *bpf, int64_t tls_offset)
{
	uint32_t i = 0;

	while (i < GO_MOST_LAYOUTS && bpf->tls_offsets[i] && bpf->tls_offsets[i] != tls_offset)
		i++;
	if (i == GO_MOST_LAYOUTS)
		return;
	bpf->tls_offsets[i] = tls_offset;
	bpf_map_update_elem(bpf_map__fd(map_named(bpf, "tls_offsets")), &i, &tls_offset, BPF_ANY);
}

void go_bpf__collect(struct go_bpf *bpf, go_stack_receiver *receive, void *context)
{
	if (!bpf->messages)
		bpf->messages = ring_buffer__new(bpf_map__fd(map_named(bpf, "messages")), receive,
						 context, NULL);
	if (bpf->messages)
		ring_buffer__consume(bpf->messages);
}

#else

bool go_bpf__attach(UNUSED struct bpf_stubs *stubs, UNUSED const struct evlist *events)
{
	return false;
}

struct go_bpf *go_bpf__new(UNUSED const struct bpf_stubs *stubs, UNUSED uint64_t rate)
{
	return NULL;
}

void go_bpf__free(UNUSED struct go_bpf *bpf)
{
}

void go_bpf__add_layout(UNUSED struct go_bpf *bpf, UNUSED int64_t tls_offset)
{
}

void go_bpf__collect(UNUSED struct go_bpf *bpf, UNUSED go_stack_receiver *receive,
		     UNUSED void *context)
{
}

#endif
