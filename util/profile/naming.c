#include "util/profile/naming.h"

#include "util/base/worker.h"

/* What the symbol and source-line layers know about one frame. */
struct lookup {
	uint64_t address;
	uint32_t frame;
	const struct symbol *symbol;
};

/* One dso's new frames, for one thread to look up. */
struct dso_job {
	struct dso *dso;
	VEC(struct lookup) lookups;
	struct srcline_query *queries; /* one for each lookup, if source is wanted */
};

struct dso_jobs {
	struct profile *profile;
	int detail;
	VEC(struct dso_job) list;
};

struct function_key {
	uint64_t identity; /* a symbol, an inlined function's kept name, or an address */
	uint32_t dso;
	uint16_t level;
	uint16_t kind;
};

enum { KEY_SYMBOL, KEY_INLINED, KEY_ADDRESS, KEY_TRUNCATED };

struct names *names__new(void)
{
	return NEW(struct names);
}

void names__free(struct names *names)
{
	vec__free(&names->functions);
	vec__free(&names->sites);
	array__for_each(naming, names->namings)
		vec__free(&naming->frames);
	intern_table__deinit(&names->function_keys);
	intern_table__deinit(&names->site_keys);
	vec__free(&names->sites_by_key);
	u64_map__deinit(&names->dso_names);
	u64_map__deinit(&names->namesakes);
	arena__deinit(&names->arena);
	free(names);
}

static int by_address(const void *a, const void *b)
{
	const struct lookup *left = a, *right = b;

	return COMPARE(left->address, right->address) ?: COMPARE(left->frame, right->frame);
}

static int largest_first(const void *a, const void *b)
{
	const struct dso_job *left = a, *right = b;

	return COMPARE(right->lookups.len, left->lookups.len) ?:
		       COMPARE(dso__id(left->dso), dso__id(right->dso));
}

static void look_up(void *context, size_t index)
{
	struct dso_jobs *jobs = context;
	struct dso_job *job = &jobs->list.items[index];
	const struct profile *profile = jobs->profile;

	feedback__progress(profile->feedback, "Naming addresses", index, jobs->list.len);
	vec__for_each(lookup, &job->lookups) {
		lookup->address = dso__address(job->dso,
					       profile->frames.items[lookup->frame].offset);
		lookup->symbol = dso__find_symbol(job->dso, lookup->address);
	}
	if (!jobs->detail)
		return;
	vec__sort(&job->lookups, by_address);
	job->queries = NEW_ARRAY(struct srcline_query, job->lookups.len);
	for (size_t i = 0; i < job->lookups.len; i++)
		job->queries[i].address = job->lookups.items[i].address;
	srcline_chain__resolve(profile->srclines, job->dso, jobs->detail, job->queries,
			       job->lookups.len);
}

static char level_of(uint8_t cpumode)
{
	static const char levels[PERF_RECORD_MISC_CPUMODE_MASK + 2] = "?k.Hgu??";

	return levels[cpumode & PERF_RECORD_MISC_CPUMODE_MASK];
}

static void add_parameters(struct profile *profile, struct function *function)
{
	struct dso *dso = profile__dso(profile, function->dso);

	function->name = profile__keep(profile, dso__signature(dso, function->mangled));
}

/* Overloads demangle alike, so those that meet in one profile get their parameters. */
static void tell_apart(struct profile *profile, uint32_t handle)
{
	struct function *functions = profile->names->functions.items,
			*function = &functions[handle];
	uint64_t key = hash__pair((uintptr_t)function->name,
				  (uint64_t)function->dso << 1 | function->inlined);
	uint64_t *first = u64_map__at(&profile->names->namesakes, key);

	if (!*first) {
		*first = handle + 1;
	} else if (strcmp(functions[*first - 1].mangled, function->mangled)) {
		add_parameters(profile, &functions[*first - 1]);
		add_parameters(profile, function);
	}
}

static const char *first_name(struct profile *profile, const struct function_key *key,
			      const char *mangled)
{
	if (mangled)
		return profile__keep(profile,
				     dso__demangle(profile__dso(profile, key->dso), mangled));
	if (key->kind == KEY_TRUNCATED)
		return profile__keep(profile, "[truncated]");

	/* Broken stacks bring these by the hundred thousand. */
	char *name = arena__strdup(&profile->names->arena, "0x0000000000000000");

	for (uint64_t rest = key->identity, at = strlen(name); rest; rest /= 16)
		name[--at] = "0123456789abcdef"[rest % 16];
	return name;
}

static const char *name_of_dso(struct profile *profile, uint32_t handle)
{
	struct dso *dso = profile__dso(profile, handle);
	uint64_t *known = u64_map__at(&profile->names->dso_names, handle);

	if (!*known)
		*known = (uintptr_t)profile__keep(profile, dso ? dso__name(dso) : "[unknown]");
	return (const char *)(uintptr_t)*known;
}

static uint32_t add_function(struct profile *profile, struct function_key key,
			     struct function function)
{
	struct names *names = profile->names;
	uint32_t handle = intern_table__add(&names->function_keys, &key, sizeof(key));

	if (handle < names->functions.len)
		return handle;
	function.name = function.bare_name = first_name(profile, &key, function.mangled);
	function.dso_name = name_of_dso(profile, key.dso);
	function.dso = key.dso;
	function.level = (char)key.level;
	function.plain_site = names->sites.len;
	vec__push(&names->functions, function);
	vec__push(&names->sites, (struct site){ .function = handle });
	if (function.mangled)
		tell_apart(profile, handle);
	return handle;
}

static uint32_t outer_function(struct profile *profile, const struct lookup *lookup)
{
	const struct frame *frame = &profile->frames.items[lookup->frame];
	struct function_key key = { lookup->address + frame->is_return, frame->dso,
				    level_of(frame->cpumode), KEY_ADDRESS };
	struct function function = { .symbol = lookup->symbol, .kind = FUNCTION_ADDRESS };

	if (lookup->symbol) {
		key.identity = (uintptr_t)lookup->symbol;
		key.kind = KEY_SYMBOL;
		function.kind = FUNCTION_NAMED;
		function.mangled = lookup->symbol->name;
	} else if (lookup->frame == FRAME_TRUNCATED) {
		key.kind = KEY_TRUNCATED;
		function.kind = FUNCTION_MARK;
	}
	return add_function(profile, key, function);
}

static uint32_t inlined_function(struct profile *profile, const struct frame *frame,
				 const char *name)
{
	const char *mangled = intern_table__keep(&profile->strings, name);
	struct function_key key = { (uintptr_t)mangled, frame->dso, level_of(frame->cpumode),
				    KEY_INLINED };

	return add_function(profile, key, (struct function){ .mangled = mangled, .inlined = true });
}

static uint32_t add_site(struct profile *profile, uint32_t function,
			 const struct source_frame *source)
{
	struct names *names = profile->names;

	if (!source || !source->file)
		return profile__function(profile, function)->plain_site;

	struct site site = { function, source->line, profile__keep(profile, source->file) };
	uint32_t key = intern_table__add(&names->site_keys, &site, sizeof(site));

	if (key == names->sites_by_key.len) {
		vec__push(&names->sites_by_key, names->sites.len);
		vec__push(&names->sites, site);
	}
	return names->sites_by_key.items[key];
}

static void name_frame(struct profile *profile, struct naming *naming, const struct lookup *lookup,
		       const struct srcline_query *query)
{
	const struct frame *frame = &profile->frames.items[lookup->frame];
	uint32_t levels = query ? query->frame_count : 0;
	uint32_t inlined = naming->detail & PROFILE_INLINES && levels ? levels - 1 : 0;
	bool lines = naming->detail & PROFILE_LINES && levels;
	uint32_t *sites = arena__alloc(&profile->names->arena, (inlined + 1) * sizeof(*sites));
	uint32_t count = 0;

	for (uint32_t i = 0; i < inlined; i++) {
		const struct source_frame *source = &query->frames[i];

		if (source->function)
			sites[count++] =
				add_site(profile,
					 inlined_function(profile, frame, source->function),
					 lines ? source : NULL);
	}
	sites[count++] = add_site(profile, outer_function(profile, lookup),
				  lines ? &query->frames[inlined] : NULL);
	naming->frames.items[lookup->frame] = (struct frame_sites){ sites, count };
}

/* Groups the frames from @first on by dso, and names those that have none. */
static void gather(struct dso_jobs *jobs, struct naming *naming, uint32_t first)
{
	struct profile *profile = jobs->profile;
	SCOPED(u64_map) struct u64_map numbers = { 0 };

	for (uint32_t i = first; i < profile->frames.len; i++) {
		const struct frame *frame = &profile->frames.items[i];
		struct lookup lookup = { .address = frame->offset, .frame = i };

		if (frame->dso == NO_HANDLE) {
			name_frame(profile, naming, &lookup, NULL);
			continue;
		}

		uint32_t number = u64_map__number(&numbers, frame->dso);
		struct dso_job *job = number < jobs->list.len ? &jobs->list.items[number] :
								vec__extend(&jobs->list, 1);

		job->dso = profile__dso(profile, frame->dso);
		vec__push(&job->lookups, lookup);
	}
	vec__sort(&jobs->list, largest_first);
}

const struct naming *profile__naming(struct profile *profile, int detail)
{
	struct dso_jobs jobs = { profile, detail & (PROFILE_INLINES | PROFILE_LINES), { 0 } };
	struct naming *naming = &profile->names->namings[jobs.detail];
	uint32_t first = naming->frames.len;

	if (first == profile->frames.len)
		return naming;
	naming->detail = jobs.detail;
	vec__extend(&naming->frames, profile->frames.len - first);
	gather(&jobs, naming, first);
	workers__for_each(jobs.list.len, look_up, &jobs);
	feedback__progress_done(profile->feedback);

	vec__for_each(job, &jobs.list) {
		for (size_t i = 0; i < job->lookups.len; i++)
			name_frame(profile, naming, &job->lookups.items[i],
				   job->queries ? &job->queries[i] : NULL);
		vec__free(&job->lookups);
		free(job->queries);
	}
	vec__free(&jobs.list);
	return naming;
}
