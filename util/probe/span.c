#include "util/probe/span.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/event/tracepoint.h"
#include "util/probe/define.h"
#include "util/probe/exits.h"
#include "util/probe/fetch.h"
#include "util/probe/marker.h"
#include "util/probe/name.h"
#include "util/probe/place.h"
#include "util/probe/stamp.h"
#include "util/symbol/elf-section.h"

enum { MOST_CALLEES = 8, MOST_RETURN_SITES = 256, MOST_SITES = 1024 };

#define CATCH_FUNCTION "__cxa_begin_catch"

/* Makes the probes of one span in one file. */
struct span_builder {
	struct span_definition *definition;
	struct temporary_probes *temporary;
	struct feedback *feedback;
	struct image *image;
	size_t first_probe; /* of this span */
	uint64_t start; /* where the probe of the current function's start lies */
	enum span_role start_role;
};

/* In the order of struct span_fields. @task is NULL for the running goroutine, if there is one. */
static void add_fields(const struct image *image, enum span_role role, uint64_t address,
		       uint64_t probed, const char *task, struct strbuf *out)
{
	const struct arch_registers *registers = image->arch->registers;
	const char *sp = registers->by_number[registers->sp].name;
	const char *goroutine = image->is_go ?
					registers->by_number[image->arch->goroutine_register].name :
					NULL;

	strbuf__printf(out, " _role=\\%d:u64 _address=\\%" PRIu64 ":u64", role, address);
	strbuf__printf(out, " _skipped=\\%" PRIu64 ":u64 _sp=%%%s:u64", probed - address, sp);
	if (registers->link == ARCH_NO_REGISTER)
		strbuf__printf(out, " _caller=+0(%%%s):u64", sp);
	else
		strbuf__printf(out, " _caller=%%%s:u64",
			       registers->by_number[registers->link].name);
	/* A goroutine's struct starts with the two ends of its stack. */
	if (goroutine && !task)
		strbuf__printf(out, " _task=%%%s:u64 _top=+8(%%%s):u64", goroutine, goroutine);
	else
		strbuf__printf(out, " _task=%s:u64 _top=\\0:u64", task ?: "\\0");
}

/* Probes with the same arguments share an event, since each event costs descriptors and time. */
static void add_probe(struct span_builder *builder, const char *place, const char *arguments)
{
	struct probes *probes = &builder->temporary->probes;
	struct probe probe = { temporary_probes__group(builder->temporary),
			       .place = arena__strdup(&probes->strings, place),
			       .arguments = arena__strdup(&probes->strings, arguments) };

	for (size_t i = builder->first_probe; i < probes->list.len; i++) {
		const struct probe *other = &probes->list.items[i];

		if (!probe__has_same_fields(other, &probe))
			continue;
		if (!strcmp(other->place, place) && !strcmp(other->arguments, arguments))
			return;
		probe.event = other->event;
	}
	/* The kernel takes one probe of an event at each place. */
	for (size_t i = builder->first_probe; i < probes->list.len; i++)
		if (probes->list.items[i].event == probe.event &&
		    !strcmp(probes->list.items[i].place, place))
			probe.event = NULL;
	if (!probe.event) {
		probe.event = arena__printf(&probes->strings, "span%zu", probes->list.len);
		vec__push(&builder->definition->events,
			  (struct span_event){ mem__printf("%s:%s", probe.group, probe.event),
					       .has_fields = true });
	}
	vec__push(&probes->list, probe);
}

static struct error *add_point(struct span_builder *builder, uint64_t address, enum span_role role,
			       const char *task, const char *values)
{
	SCOPED(strbuf) struct strbuf place = { 0 }, arguments = { 0 };
	uint64_t probed = address;

	TRY(image__skip_unfit(builder->image, &probed, *values || task));
	TRY(image__add_place(builder->image, probed, false, &place));
	add_fields(builder->image, role, address, probed, task, &arguments);
	strbuf__puts(&arguments, values);
	add_probe(builder, strbuf__text(&place), strbuf__text(&arguments));
	return NULL;
}

/* Go has done so everywhere since 1.18, which also put a flag in its build info. */
static bool keeps_goroutine_in_register(const struct image *image)
{
	enum { FLAGS_AT = 15, SINCE_1_18 = 1 << 1 };
	GElf_Shdr header;
	Elf_Data *info = elf_rawdata(elf__section_named(image->elf, ".go.buildinfo", &header),
				     NULL);

	return info && info->d_size > FLAGS_AT &&
	       ((const uint8_t *)info->d_buf)[FLAGS_AT] & SINCE_1_18;
}

/* Go's scheduler tells which goroutine a thread runs, and so whose its samples are. */
static struct error *follow_goroutines(struct span_builder *builder)
{
	struct image *image = builder->image;
	const struct arch_registers *registers = image->arch->registers;
	const struct image_symbol *starts = image__symbol_named(image, "runtime.execute");
	const struct image_symbol *stops = image__symbol_named(image, "runtime.schedule");
	AUTO_FREE char *first_argument = mem__printf("%%%s", registers->by_number[0].name);

	if (!image->arch->goroutine_register || !starts || !stops ||
	    !keeps_goroutine_in_register(image))
		return error__new("spans in Go need a 64-bit program from Go 1.18 or later");
	TRY(add_point(builder, starts->start, SPAN_SWITCH, first_argument, ""));
	return add_point(builder, stops->start, SPAN_SWITCH, "\\0", "");
}

static struct error *follow_catches(struct span_builder *builder)
{
	size_t count;
	const struct symbol *symbols = dso__symbols(builder->image->dso, &count);

	for (size_t i = 0; i < count; i++)
		if (!strcmp(symbols[i].name, CATCH_FUNCTION) ||
		    !strcmp(symbols[i].name, CATCH_FUNCTION "@plt"))
			TRY(add_point(builder, symbols[i].start, SPAN_CATCH, NULL, ""));
	return NULL;
}

/* They only make a span's end more exact, so one that cannot be probed is left out. */
static void add_return_sites(struct span_builder *builder, uint64_t entry)
{
	AUTO_VEC struct u64_vec sites = { 0 };

	image__find_return_sites(builder->image, entry, &sites);
	sites.len = MIN(sites.len, MOST_RETURN_SITES);
	vec__for_each(site, &sites)
		if (succeeded(add_point(builder, *site, SPAN_RETURN_SITE, NULL, "")))
			vec__push(&builder->definition->return_sites, *site);
}

static struct error *add_exit(struct span_builder *builder, uint64_t address, enum span_role role)
{
	if (address != builder->start)
		return add_point(builder, address, role, NULL, "");
	builder->start_role = role == SPAN_TAIL_CALL ? SPAN_START_AND_TAIL_CALL :
						       SPAN_START_AND_END;
	return NULL;
}

/* Adds @exits, and those of the functions that they jump to. Sets @is_whole if that is all. */
static struct error *add_exits(struct span_builder *builder, const struct function_exits *exits,
			       enum span_role return_role, struct u64_map *seen, bool *is_whole)
{
	*is_whole &= !exits->may_lack_some;
	vec__for_each(exit, &exits->list) {
		SCOPED(function_exits) struct function_exits further = { 0 };

		if (exit->kind == EXIT_RETURN) {
			TRY(add_exit(builder, exit->address, return_role));
		} else if (u64_map__find(seen, exit->callee)) {
			continue;
		} else if (exit->callee && seen->entries.len <= MOST_CALLEES &&
			   succeeded(
				   function_exits__find(&further, builder->image, exit->callee))) {
			u64_map__at(seen, exit->callee);
			TRY(add_exits(builder, &further, SPAN_CALLEE_RETURN, seen, is_whole));
		} else {
			*is_whole = false;
			if (exit->kind == EXIT_TAIL_CALL)
				TRY(add_exit(builder, exit->address, SPAN_TAIL_CALL));
		}
	}
	return NULL;
}

/* Unless the user chose others, the arguments are the parameters that can be read. */
static struct error *fetch_values(struct span_builder *builder, const struct probe_spec *spec,
				  struct probe_site *site, struct strbuf *values)
{
	struct probe_argument all = { ARGUMENT_PARAMETERS, .text = "$params" };
	struct probe_spec parameters = { .point = spec->point, .arguments = { &all, 1, 1 } };
	uint64_t probed = site->address;

	site->pinned = site->for_people = true;
	if (spec->arguments.len)
		return probe_site__fetch_arguments(site, builder->image, spec, builder->feedback,
						   values);
	if (site->scopes.len && succeeded(image__skip_unfit(builder->image, &probed, true)))
		error__free(probe_site__fetch_arguments(site, builder->image, &parameters, NULL,
							values));
	return NULL;
}

static struct error *add_call(struct span_builder *builder, const struct probe_spec *spec,
			      struct probe_site *site)
{
	SCOPED(function_exits) struct function_exits exits = { 0 };
	SCOPED(strbuf) struct strbuf values = { 0 };
	SCOPED(u64_map) struct u64_map seen = { 0 };
	uint64_t entry = site->address;
	bool is_whole = true;

	TRY(error__wrap(function_exits__find(&exits, builder->image, entry), "%s", site->function));
	if (!exits.list.len)
		return error__new("%s never returns; give a START,END within it", site->function);
	probe_site__move(site, builder->image, image__skip_stack_check(builder->image, entry));
	TRY(fetch_values(builder, spec, site, &values));
	builder->start = site->address;
	builder->start_role = exits.loops_to_entry ? SPAN_START_OR_LOOP : SPAN_START;
	TRY(image__skip_unfit(builder->image, &builder->start, false));
	u64_map__at(&seen, entry);
	TRY(add_exits(builder, &exits, SPAN_END, &seen, &is_whole));
	TRY(add_point(builder, site->address, builder->start_role, NULL, strbuf__text(&values)));
	if (!is_whole)
		add_return_sites(builder, entry);
	return exits.calls.len || exits.makes_tail_calls ? follow_catches(builder) : NULL;
}

static struct error *add_calls(struct span_builder *builder, struct probe_spec *spec)
{
	const struct arch *arch = builder->image->arch;
	struct span_definition *definition = builder->definition;
	/* Only the copies that return are of use. */
	struct probe_point returns = spec->point;
	SCOPED(probe_sites) struct probe_sites sites = { 0 };

	returns.kind = POINT_RETURN;
	TRY(probe_sites__find(&sites, builder->image, &returns, builder->feedback));
	if (sites.len > MOST_SITES)
		return error__new("this is %zu functions; narrow it", sites.len);
	definition->is_call = true;
	definition->caller_mask = arch->word_size == sizeof(uint32_t) ?
					  UINT32_MAX :
					  arch->registers->code_address_mask;
	definition->call_depth = arch->registers->link == ARCH_NO_REGISTER ? arch->word_size : 0;
	vec__for_each(site, &sites)
		TRY(add_call(builder, spec, site));
	return NULL;
}

static struct error *add_places(struct span_builder *builder, struct probe_spec *spec,
				enum span_role role)
{
	SCOPED(probes) struct probes none = { 0 }, defined = { 0 };
	struct definer definer = { builder->image, &none, .most_sites = MOST_SITES,
				   .feedback = role == SPAN_START ? builder->feedback : NULL,
				   .for_span = true };

	TRY(definer__define_spec(&definer, spec, &defined));
	vec__for_each(probe, &defined.list) {
		SCOPED(strbuf) struct strbuf arguments = { 0 };

		add_fields(builder->image, role, 0, 0, NULL, &arguments);
		strbuf__puts(&arguments, role == SPAN_START ? probe->arguments : "");
		add_probe(builder, probe->place, strbuf__text(&arguments));
	}
	return NULL;
}

/* Returns whether @text names any. */
static bool add_tracepoints(struct span_definition *definition, const char *text,
			    enum span_role role)
{
	SCOPED(tracepoints) struct tracepoints found = { 0 };
	AUTO_FREE char *system = mem__strndup(text, strcspn(text, ":"));

	if (strchr(text, ':') && !strchr(text, '/'))
		error__free(tracepoints__find(&found, NULL, system, text + strlen(system) + 1));
	vec__for_each(tracepoint, &found)
		vec__push(&definition->events,
			  (struct span_event){
				  mem__printf("%s:%s", tracepoint->system, tracepoint->name),
				  .role = role });
	return found.len;
}

/* @role is NULL for a whole call. */
static struct error *add_probes(struct span_builder *builder, const char *text,
				const enum span_role *role, struct target_search *search)
{
	SCOPED(probe_spec) struct probe_spec spec = { 0 };
	AUTO_VEC struct image_vec images = { 0 };

	TRY(probe_spec__parse(&spec, text));
	if (!role && spec.point.kind != POINT_ENTRY)
		return error__new("this is only a start; add a comma and an end");
	if (!builder->definition->name)
		builder->definition->name = mem__strdup(spec.event ?: spec.point.function ?: text);
	TRY(target_search__find(search, &spec.point, &images));
	vec__for_each(image, &images) {
		builder->image = *image;
		if (!(*image)->arch)
			return error__new("%s is for an architecture that we do not know",
					  (*image)->name);
		if ((*image)->is_go)
			TRY(follow_goroutines(builder));
		TRY(role ? add_places(builder, &spec, *role) : add_calls(builder, &spec));
	}
	return NULL;
}

static struct error *add_side(struct span_builder *builder, const char *text, enum span_role role,
			      struct target_search *search)
{
	struct span_definition *definition = builder->definition;
	SCOPED(probes) struct probes existing = { 0 };
	size_t length = name__identifier_length(text);
	const char *event = text[length] == '=' ? text + length + 1 : text;

	if (text__starts_with(event, MARKER_PREFIX) || !add_tracepoints(definition, event, role))
		return add_probes(builder, text, &role, search);
	if (!definition->name)
		definition->name = mem__strndup(text, event > text ? length : strlen(text));
	error__free(probes__read(&existing));
	vec__for_each(each, &definition->events)
		TRY(probes__check_event(&existing, each->spec));
	return NULL;
}

/* A C++ name may have commas within its brackets. */
static size_t length_before_comma(const char *text)
{
	size_t at = 0;

	for (int depth = 0; text[at] && (depth || text[at] != ',');) {
		size_t length = name__operator_length(text + at);

		depth = MAX(depth + (length ? 0 : name__nesting(text[at])), 0);
		at += length ?: 1;
	}
	return at;
}

struct error *span_definition__parse(struct span_definition *definition, const char *text,
				     struct target_search *search,
				     struct temporary_probes *temporary)
{
	struct span_builder builder = { definition, temporary, search->feedback,
					.first_probe = temporary->probes.list.len };
	SCOPED(words) struct words sides = { 0 };

	for (const char *rest = text; rest; rest = *rest ? rest + 1 : NULL) {
		AUTO_FREE char *side = mem__strndup(rest, length_before_comma(rest));

		words__split(&sides, side, "");
		rest += strlen(side);
	}
	if (sides.len == 1 && !text[length_before_comma(text)])
		return add_probes(&builder, sides.items[0], NULL, search);
	if (sides.len != 2)
		return error__new("give a FUNCTION, or a START and an END with a comma between");
	if (!strcmp(sides.items[0], sides.items[1]))
		return error__new("the start and the end are the same");
	TRY(add_side(&builder, sides.items[0], SPAN_START, search));
	return add_side(&builder, sides.items[1], SPAN_END, search);
}
