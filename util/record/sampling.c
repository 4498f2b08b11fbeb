#include "util/record/sampling.h"

#include <inttypes.h>
#include <time.h>

#include "arch/registers.h"
#include "util/event/name.h"
#include "util/event/spec.h"
#include "util/record/rates.h"

/* What lets us tell records apart and put them in order. */
#define SAMPLE_IDENTITY (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define SAMPLE_STACK_COPY (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

void sampling__deinit(struct sampling *sampling)
{
	evlist__deinit(&sampling->events);
	evlist__deinit(&sampling->inputs);
	evlist__deinit(&sampling->made_up);
	span_definitions__deinit(&sampling->spans);
}

struct error *sampling__complete(struct sampling *sampling)
{
	if (sampling->frequency && sampling->period)
		return error__new("-F and -c both set the rate; give only one");
	if (sampling->branch_type && sampling->call_graph.mode == CALL_GRAPH_BRANCHES)
		return error__new("the CPU records either branches or calls; with -b, use -g");
	if (sampling->strict_frequency && sampling->frequency > event__max_frequency())
		return error__new("kernel.perf_event_max_sample_rate allows only %" PRIu64 " Hz",
				  (uint64_t)event__max_frequency());
	if (sampling->only_user_frames && sampling->only_kernel_frames)
		return error__new("give only one of --user-callchains and --kernel-callchains");
	if (sampling->only_kernel_frames && sampling->call_graph.mode != CALL_GRAPH_NONE)
		sampling->call_graph = (struct call_graph){ .mode = CALL_GRAPH_FRAME_POINTERS };
	if (sampling->call_graph.stack_size && !arch__host())
		return error__new("cannot unwind on this architecture; use --call-graph fp");
	if (!sampling->events.events.len && !sampling->no_default_event) {
		struct evsel *cycles = evlist__add(&sampling->events, mem__strdup("cycles"),
						   PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

		cycles->implicit = true;
		cycles->attr.exclude_guest = true;
	}
	return NULL;
}

struct error *sampling__add_input(struct sampling *sampling, const char *spec, bool with_stack,
				  uint32_t *number)
{
	struct evlist *inputs = &sampling->inputs;

	TRY(evlist__parse(inputs, spec));
	*number = FIRST_INPUT_EVENT + inputs->latest;
	for (size_t i = inputs->latest; i < inputs->events.len; i++) {
		struct evsel *evsel = &inputs->events.items[i];

		if (!evsel->rate_given)
			evsel->attr.sample_period = 1;
		evsel->rate_given = evsel->levels_given = true;
		evsel->attr.sample_type |= with_stack ? PERF_SAMPLE_CALLCHAIN : 0;
	}
	return NULL;
}

struct evsel *sampling__input(const struct sampling *sampling, uint32_t number)
{
	return &sampling->inputs.events.items[number - FIRST_INPUT_EVENT];
}

uint32_t sampling__add_made_up(struct sampling *sampling, enum made_up_event event,
			       const char *name)
{
	struct evsel *evsel = evlist__add(&sampling->made_up,
					  mem__strdup(name ?: made_up_event__name(event)),
					  PERF_TYPE_SOFTWARE, made_up_event__config(event));

	evsel->attr.sample_period = 1;
	evsel->attr.sample_type = PERF_SAMPLE_AUX;
	evsel->rate_given = true;
	return sampling->events.events.len + sampling->made_up.events.len - 1;
}

void sampling__need_stacks(struct sampling *sampling)
{
	if (sampling->call_graph.mode != CALL_GRAPH_NONE)
		return;
	sampling->call_graph.mode = arch__host() ? CALL_GRAPH_UNWOUND : CALL_GRAPH_FRAME_POINTERS;
	sampling->call_graph.stack_size = arch__host() ? LARGEST_STACK_COPY : 0;
}

uint32_t sampling__timer(const struct sampling *sampling)
{
	vec__for_each(evsel, &sampling->events.events) {
		const struct perf_event_attr *attr = &evsel->attr;

		if (event_attr__is_clock(attr) ||
		    (attr->type == PERF_TYPE_HARDWARE &&
		     (attr->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES))
			return evsel - sampling->events.events.items;
	}
	return NO_HANDLE;
}

bool sampling__has_language_frames(const struct sampling *sampling)
{
	enum call_graph_mode mode = sampling->call_graph.mode;

	return !sampling->no_language_frames &&
	       (mode == CALL_GRAPH_UNWOUND || (mode == CALL_GRAPH_NONE && sampling->names_leaves));
}

bool sampling__unwinds(const struct sampling *sampling, uint32_t event)
{
	return sampling->call_graph.mode == CALL_GRAPH_UNWOUND ||
	       event >= sampling->events.events.len;
}

/* See util/unwind/link-register.h. */
static void sample_link_register(struct perf_event_attr *attr)
{
	const struct arch_registers *registers = arch__host() ? arch__host()->registers : NULL;

	if (!registers || registers->link == ARCH_NO_REGISTER)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user |= UINT64_C(1) << registers->by_number[registers->link].sample_bit;
}

static void set_call_graph(const struct call_graph *graph, struct perf_event_attr *attr)
{
	if (graph->mode == CALL_GRAPH_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph->max_frames;
	attr->exclude_callchain_kernel |= attr->exclude_kernel;
	if (!graph->stack_size) {
		attr->sample_stack_user = attr->exclude_callchain_user = 0;
		sample_link_register(attr);
		return;
	}
	attr->sample_type |= SAMPLE_STACK_COPY;
	attr->sample_regs_user = arch_registers__sample_mask(arch__host()->registers);
	attr->sample_stack_user = MIN(attr->sample_stack_user ?: UINT32_MAX, graph->stack_size);
	/* We go on along the kernel's chain where a copy ends, but perf would show both. */
	attr->exclude_callchain_user |= graph->mode == CALL_GRAPH_COPIED;
}

/* What only the events that the user chose are asked for. */
static void set_hardware_fields(const struct sampling *sampling, struct perf_event_attr *attr)
{
	attr->sample_type |= (sampling->sample_address ? PERF_SAMPLE_DATA_SRC : 0) |
			     (sampling->sample_weight ? PERF_SAMPLE_WEIGHT_STRUCT : 0) |
			     (sampling->sample_physical_address ? PERF_SAMPLE_PHYS_ADDR : 0) |
			     (sampling->sample_data_page_size ? PERF_SAMPLE_DATA_PAGE_SIZE : 0) |
			     (sampling->sample_code_page_size ? PERF_SAMPLE_CODE_PAGE_SIZE : 0);
	attr->branch_sample_type = sampling->branch_type;
	if (sampling->call_graph.mode == CALL_GRAPH_BRANCHES)
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_NO_CYCLES;
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
}

static void add_registers(const struct sampling *sampling, struct perf_event_attr *attr)
{
	attr->sample_type |= (sampling->user_registers ? PERF_SAMPLE_REGS_USER : 0) |
			     (sampling->interrupted_registers ? PERF_SAMPLE_REGS_INTR : 0);
	attr->sample_regs_user |= sampling->user_registers;
	attr->sample_regs_intr = sampling->interrupted_registers;
}

static void set_common(struct perf_event_attr *attr, const struct target *target, bool is_leader)
{
	target__configure(target, attr, is_leader);
	attr->sample_type |= SAMPLE_IDENTITY;
	attr->sample_id_all = true;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
}

static void configure_list(const struct sampling *sampling, struct evlist *evlist,
			   const struct target *target)
{
	vec__for_each(evsel, &evlist->events) {
		struct perf_event_attr *attr = &evsel->attr;

		set_common(attr, target, evlist__is_leader(evlist, evsel));
		attr->enable_on_exec &= !sampling->delayed && !evsel->taskless;
		attr->sample_type |= PERF_SAMPLE_IP;
		if (sampling->sample_cpu)
			attr->sample_type |= PERF_SAMPLE_CPU;
		if (sampling->sample_cgroup)
			attr->sample_type |= PERF_SAMPLE_CGROUP;
		if (sampling->sample_address)
			attr->sample_type |= PERF_SAMPLE_ADDR;
		if (attr->type == PERF_TYPE_TRACEPOINT)
			attr->sample_type |= PERF_SAMPLE_RAW;
		if (evlist == &sampling->events)
			set_hardware_fields(sampling, attr);
		if (evlist == &sampling->inputs ? attr->sample_type & PERF_SAMPLE_CALLCHAIN :
						  !evsel->no_stacks)
			set_call_graph(&sampling->call_graph, attr);
		if (evlist == &sampling->events)
			add_registers(sampling, attr);
		attr->exclude_callchain_kernel |= sampling->only_user_frames;
		attr->exclude_callchain_user |= sampling->only_kernel_frames;
	}
}

void sampling__configure(struct sampling *sampling, const struct target *target, size_t ring_size,
			 struct feedback *feedback)
{
	sampling->sample_cpu |= target__is_system_wide(target) ||
				evlist__has_tracepoints(&sampling->events);
	configure_list(sampling, &sampling->events, target);
	configure_list(sampling, &sampling->inputs, target);
	configure_list(sampling, &sampling->made_up, target);
	rates__set(sampling, ring_size, feedback);
}

static struct perf_event_attr *add_dummy(const struct target *target, struct evlist *evlist)
{
	struct evsel *evsel = evlist__add(evlist, mem__strdup("dummy"), 0, 0);

	evsel->implicit = true;
	evsel->attr = event_attr__dummy();
	set_common(&evsel->attr, target, true);
	evsel->attr.sample_type |= PERF_SAMPLE_CPU;
	return &evsel->attr;
}

static void ask_for_tracking(const struct sampling *sampling, struct perf_event_attr *attr)
{
	attr->mmap_data = sampling->sample_address;
	attr->mmap = attr->mmap2 = attr->build_id = true;
	attr->comm = attr->comm_exec = true;
	attr->task = true;
	attr->ksymbol = true;
	attr->cgroup = sampling->sample_cgroup;
}

void sampling__add_tracker(const struct sampling *sampling, const struct target *target,
			   struct evlist *evlist)
{
	struct perf_event_attr *attr = add_dummy(target, evlist);

	ask_for_tracking(sampling, attr);
	/* A thread that is not sampled can still map code for one that is. */
	attr->inherit = true;
	/* Enabling it later would miss a child that is being forked just then. */
	attr->disabled = attr->enable_on_exec;
}

void sampling__add_switch_watcher(const struct sampling *sampling, const struct target *target,
				  struct evlist *evlist)
{
	struct perf_event_attr *attr = add_dummy(target, evlist);

	attr->context_switch = true;
	attr->enable_on_exec &= !sampling->delayed;
}

static void describe_event(const struct sampling *sampling, const struct evsel *evsel, uint64_t id,
			   struct header *header)
{
	struct perf_event_attr attr = evsel->attr;
	uint32_t event = header->events.len;

	attr.read_format = PERF_FORMAT_ID;
	if (sampling->sample_period)
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	if (sampling->has_extras || sampling__has_language_frames(sampling))
		attr.sample_type |= PERF_SAMPLE_AUX;
	if (sampling->events.events.len + sampling->made_up.events.len == 1)
		attr.sample_type &= ~PERF_SAMPLE_IDENTIFIER;
	if (sampling__unwinds(sampling, event)) {
		bool keeps_registers = sampling->user_registers &&
				       event < sampling->events.events.len;

		attr.sample_type &= keeps_registers ? ~PERF_SAMPLE_STACK_USER : ~SAMPLE_STACK_COPY;
		attr.sample_regs_user = keeps_registers ? attr.sample_regs_user : 0;
		attr.sample_stack_user = 0;
		attr.exclude_callchain_user = false;
	}
	/* The dummies stay out of the recording: the first event stands for them. */
	if (event == 0) {
		ask_for_tracking(sampling, &attr);
		attr.context_switch = sampling->switch_events;
	}
	header__add_event(header, &attr, evsel->name, &id, 1);
}

/* One id stands for all of an event's descriptors. The kernel counts its ids up from 1. */
void sampling__describe(const struct sampling *sampling, struct header *header)
{
	vec__for_each(evsel, &sampling->events.events)
		describe_event(sampling, evsel, evsel->handles.items[0].id, header);
	vec__for_each(evsel, &sampling->made_up.events)
		describe_event(sampling, evsel, UINT64_C(1) << 62 | header->events.len, header);
}
