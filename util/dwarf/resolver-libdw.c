/* Answers queries in process. A batch that spans many units is split among threads by unit. */
#include "util/base/pool.h"
#include "util/dwarf/debuginfo.h"
#include "util/dwarf/resolver.h"
#include "util/dwarf/scoped-names.h"
#include "util/dwarf/undeclared.h"

enum {
	MOST_OPEN_DSOS = 16,
	/* Each job reads the abbreviations that it needs anew, and frees its line tables. */
	LEAST_UNITS_PER_JOB = 8,
	MOST_JOBS = 16,
};

enum outcome {
	OUTCOME_DAMAGED,
	OUTCOME_NO_DWO, /* the answer has a line but no functions */
	OUTCOME_ANSWERED,
};

struct unit_query {
	struct srcline_query *query;
	uint32_t unit;
	enum outcome outcome;
};

/* One batch's tasks, sorted by unit. */
struct plan {
	const struct srcline_batch *batch;
	struct debuginfo *debuginfo;
	VEC(struct unit_query) tasks;
	VEC(size_t) unit_starts; /* each unit's first task, then the number of tasks */
	size_t jobs;
};

/* A function on the inline chain, with the store's strings. */
struct level {
	const void *die;
	const char *function;
	const struct declaration *declaration;
	const char *call_file;
	uint32_t call_line;
};

/* One thread's state. Neighbouring addresses share outer levels and files, so those are kept. */
struct lookup {
	struct debuginfo *debuginfo;
	struct frame_store *store;
	int detail;
	uint32_t unit;
	struct die_vec scopes;
	VEC(struct level) levels; /* outermost first */
	struct u64_map paths; /* a file's name in libdw -> its full path in the store */
	struct u64_map origins; /* the DIE that a function's instances share -> in @functions */
	VEC(struct level) functions;
	struct scoped_names scoped_names;
	struct undeclared undeclared;
	struct source_frames frames;
	struct strbuf scratch;
};

static void lookup__deinit(struct lookup *lookup)
{
	vec__free(&lookup->scopes);
	vec__free(&lookup->levels);
	u64_map__deinit(&lookup->paths);
	u64_map__deinit(&lookup->origins);
	vec__free(&lookup->functions);
	scoped_names__deinit(&lookup->scoped_names);
	undeclared__deinit(&lookup->undeclared);
	vec__free(&lookup->frames);
	strbuf__deinit(&lookup->scratch);
}

static const char *lookup__path(struct lookup *lookup, Dwarf_Die *die, const char *file)
{
	uint64_t *path = u64_map__at(&lookup->paths, (uintptr_t)file);

	if (!*path)
		*path = (uintptr_t)frame_store__string(lookup->store,
						       die__full_path(die, file, &lookup->scratch));
	return (const char *)(uintptr_t)*path;
}

static const char *lookup__scoped_name(struct lookup *lookup, Dwarf_Die *die, bool with_parameters)
{
	strbuf__clear(&lookup->scratch);
	if (!scoped_names__write(&lookup->scoped_names, die, with_parameters, &lookup->scratch))
		return NULL;
	return frame_store__string(lookup->store, strbuf__text(&lookup->scratch));
}

static struct level lookup__describe_function(struct lookup *lookup, Dwarf_Die *die)
{
	struct declaration declaration = { .name = lookup__scoped_name(lookup, die, false),
					   .signature = lookup__scoped_name(lookup, die, true),
					   .file = die__decl_file(die),
					   .line = die__decl_line(die) };

	if (!declaration.file && dwarf_tag(die) == DW_TAG_inlined_subroutine)
		undeclared__place(&lookup->undeclared, lookup->debuginfo, lookup->unit, die,
				  &declaration.file, &declaration.line);
	declaration.file = lookup__path(lookup, die, declaration.file);
	return (struct level){
		.function = frame_store__string(lookup->store, die__linkage_name(die)),
		.declaration = frame_store__declaration(lookup->store, declaration),
	};
}

static struct level lookup__describe(struct lookup *lookup, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	/* With LTO, a clone such as parse.part.0 has a name of its own beside its origin's. */
	if (dwarf_hasattr(die, DW_AT_linkage_name) ||
	    !dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin))
		origin = *die;

	uint32_t index = u64_map__number(&lookup->origins, (uintptr_t)origin.addr);

	if (index == lookup->functions.len)
		vec__push(&lookup->functions, lookup__describe_function(lookup, die));

	struct level level = lookup->functions.items[index];

	level.die = die->addr;
	if (lookup->detail & SRCLINE_LINES) {
		level.call_file = lookup__path(lookup, die, die__call_file(die));
		level.call_line = die__call_line(die);
	}
	return level;
}

static bool lookup__find_levels(struct lookup *lookup, uint64_t address)
{
	bool intact = debuginfo__scopes_at(lookup->debuginfo, address, &lookup->scopes);
	size_t depth = 0;

	vec__for_each(scope, &lookup->scopes) {
		if (depth && dwarf_tag(scope) != DW_TAG_inlined_subroutine)
			continue;
		if (depth == lookup->levels.len || lookup->levels.items[depth].die != scope->addr) {
			lookup->levels.len = depth;
			vec__push(&lookup->levels, lookup__describe(lookup, scope));
		}
		depth++;
	}
	lookup->levels.len = depth;
	return intact;
}

static enum outcome lookup__answer(struct lookup *lookup, const struct unit_query *task)
{
	struct debug_unit unit = debuginfo__unit(lookup->debuginfo, task->unit);
	bool wants_levels = lookup->detail & SRCLINE_INLINES;
	uint64_t address = task->query->address;
	struct source_frame place = { 0 };
	bool intact = true;

	lookup->unit = task->unit;
	if (lookup->detail & SRCLINE_LINES)
		intact &= debuginfo__line_at(lookup->debuginfo, task->unit, address, &place.file,
					     &place.line);
	if (place.file)
		place.file = lookup__path(lookup, &unit.skeleton, place.file);
	if (wants_levels)
		intact &= lookup__find_levels(lookup, address);

	lookup->frames.len = 0;
	if (!lookup->levels.len)
		source_frames__add(&lookup->frames, NULL, place.file, place.line);
	for (size_t i = lookup->levels.len; i--;) {
		const struct level *level = &lookup->levels.items[i];

		source_frames__add(&lookup->frames, level->function, place.file, place.line);
		vec__last(&lookup->frames)->declaration = level->declaration;
		place.file = level->call_file;
		place.line = level->call_line;
	}
	frame_store__answer(lookup->store, task->query, &lookup->frames);
	if (!intact)
		return OUTCOME_DAMAGED;
	return wants_levels && unit.incomplete ? OUTCOME_NO_DWO : OUTCOME_ANSWERED;
}

static void plan__run_tasks(struct plan *plan, struct debuginfo *debuginfo, size_t first,
			    size_t end)
{
	SCOPED(lookup)
	struct lookup lookup = { debuginfo, plan->batch->store, .detail = plan->batch->detail };

	for (size_t i = first; i < end; i++)
		plan->tasks.items[i].outcome = lookup__answer(&lookup, &plan->tasks.items[i]);
}

static void plan__run_job(void *context, size_t job)
{
	struct plan *plan = context;
	AUTO(debuginfo) struct debuginfo *own = NULL;
	const size_t *starts = plan->unit_starts.items;
	size_t units = plan->unit_starts.len - 1;

	if (succeeded(debuginfo__share(plan->debuginfo, &own)))
		plan__run_tasks(plan, own, starts[units * job / plan->jobs],
				starts[units * (job + 1) / plan->jobs]);
}

static int compare_tasks(const void *left, const void *right)
{
	const struct unit_query *a = left, *b = right;

	return COMPARE(a->unit, b->unit) ?: COMPARE(a->query, b->query);
}

/* Queries that lie in no unit sort last, and need no work. */
static void plan__run(struct plan *plan)
{
	enum outcome outside = debuginfo__is_damaged(plan->debuginfo) ? OUTCOME_DAMAGED :
									OUTCOME_ANSWERED;
	size_t count = 0;

	vec__for_each(query, &plan->batch->pending) {
		uint32_t unit = debuginfo__unit_at(plan->debuginfo, (*query)->address);

		vec__push(&plan->tasks,
			  (struct unit_query){ *query, unit,
					       unit == NO_HANDLE ? outside : OUTCOME_DAMAGED });
	}
	vec__sort(&plan->tasks, compare_tasks);
	for (; count < plan->tasks.len && plan->tasks.items[count].unit != NO_HANDLE; count++)
		if (!count || plan->tasks.items[count].unit != plan->tasks.items[count - 1].unit)
			vec__push(&plan->unit_starts, count);
	plan->jobs = MIN(plan->unit_starts.len / LEAST_UNITS_PER_JOB, MOST_JOBS);
	vec__push(&plan->unit_starts, count);
	if (plan->jobs > 1)
		pool__for_each(plan->jobs, plan__run_job, plan);
	else
		plan__run_tasks(plan, plan->debuginfo, 0, count);
}

static void plan__deinit(struct plan *plan)
{
	vec__free(&plan->tasks);
	vec__free(&plan->unit_starts);
}

static struct error *missing_dwo(const struct plan *plan, const struct unit_query *task)
{
	struct debug_unit unit = debuginfo__unit(plan->debuginfo, task->unit);
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	const char *dwo = die__full_path(&unit.die, die__dwo_name(&unit.die), &scratch);

	return error__new(
		"%s: inlined functions are missing, because %s is absent, stale or unreadable; restore it, or put a .dwp beside the binary",
		dso__path(plan->batch->dso), dwo ?: "a .dwo file");
}

/* Leaves pending what another resolver may know, and returns what none can make up for. */
static struct error *plan__conclude(const struct plan *plan, struct srcline_batch *batch)
{
	const char *path = dso__path(batch->dso);
	const struct unit_query *without_dwo = NULL;
	AUTO_FREE char *dwp = NULL;

	vec__for_each(task, &plan->tasks)
		if (task->outcome == OUTCOME_NO_DWO && !without_dwo)
			without_dwo = task;
	if (without_dwo)
		dwp = resolver__find_dwp(batch->dso);

	batch->pending.len = 0;
	vec__for_each(task, &plan->tasks)
		if (task->outcome == OUTCOME_DAMAGED || (task->outcome == OUTCOME_NO_DWO && dwp))
			vec__push(&batch->pending, task->query);
	if (batch->pending.len && !batch->reason)
		batch->reason =
			dwp ? error__new("libdw cannot read %s, so llvm-addr2line is needed", dwp) :
			      error__new("the debug info of %s is damaged", path);
	if (without_dwo && !dwp)
		return missing_dwo(plan, without_dwo);
	if (debuginfo__lacks_alt(plan->debuginfo))
		return error__new(
			"%s: names of inlined functions are missing, because the file that dwz moved them to was not found; install the whole debug package",
			path);
	return NULL;
}

static void libdw__close(void *session)
{
	debuginfo__free(session);
}

static struct error *libdw__resolve(void **session, struct srcline_batch *batch)
{
	SCOPED(plan) struct plan plan = { .batch = batch, .debuginfo = *session };

	if (!plan.debuginfo)
		batch->reason =
			error__first(batch->reason,
				     debuginfo__open(batch->dso, DEBUGINFO_FILES, &plan.debuginfo));
	*session = plan.debuginfo;
	if (!plan.debuginfo)
		return NULL;
	plan__run(&plan);
	return plan__conclude(&plan, batch);
}

const struct resolver libdw_resolver = {
	.name = "libdw",
	.most_sessions = MOST_OPEN_DSOS,
	.resolve = libdw__resolve,
	.close = libdw__close,
};
