#include "util/profile/naming.h"

#include <inttypes.h>

#include "util/base/pool.h"
#include "util/profile/namesakes.h"
#include "util/profile/provenance.h"

/* What the symbol and source-line layers know about one frame. */
struct lookup {
	uint64_t address;
	uint32_t frame;
	const struct symbol *symbol; /* with an empty name if only its extent is known */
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

/* What spares asking the namesakes again. Several keys may stand for one function. */
struct function_key {
	uint64_t identity; /* a symbol, an inlined function's name, or an address */
	const struct declaration *declaration; /* of an inlined function */
	uint32_t dso;
	uint16_t level;
	uint16_t kind;
};

enum { KEY_SYMBOL, KEY_INLINED, KEY_ADDRESS };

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
	u64_map__deinit(&names->dso_verdicts);
	u64_map__deinit(&names->file_verdicts);
	vec__free(&names->functions_by_key);
	namesakes__free(names->namesakes);
	source_paths__deinit(&names->paths);
	arena__deinit(&names->arena);
	free(names);
}

void profile__forget_names(struct profile *profile)
{
	names__free(profile->names);
	profile->names = names__new();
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
		lookup->symbol = dso__find_extent(job->dso, lookup->address);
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

const char *names__of_dso(struct profile *profile, uint32_t handle)
{
	struct dso *dso = profile__dso(profile, handle);
	uint64_t *known = u64_map__at(&profile->names->dso_names, handle);

	if (!*known)
		*known = (uintptr_t)profile__keep(profile, dso ? dso__name(dso) : "[unknown]");
	return (const char *)(uintptr_t)*known;
}

uint32_t names__add_function(struct profile *profile, struct function function)
{
	struct names *names = profile->names;

	function.dso_name = names__of_dso(profile, function.dso);
	function.plain_site = names->sites.len;
	vec__push(&names->sites, (struct site){ .function = names->functions.len });
	vec__push(&names->functions, function);
	return names->functions.len - 1;
}

/* Broken stacks bring these by the hundred thousand. */
static const char *name_of_address(struct profile *profile, uint64_t address)
{
	char *name = arena__strdup(&profile->names->arena, "0x0000000000000000");

	for (size_t at = strlen(name); address; address /= 16)
		name[--at] = "0123456789abcdef"[address % 16];
	return name;
}

static uint32_t add_nameless(struct profile *profile, const struct function_key *key,
			     const struct lookup *lookup)
{
	struct function function = { .symbol = lookup->symbol,
				     .lasting_name = "[unknown]",
				     .dso = key->dso,
				     .level = (char)key->level };

	if (lookup->symbol) {
		AUTO_FREE char *name = mem__printf("%s+%#" PRIx64, names__of_dso(profile, key->dso),
						   lookup->symbol->start);

		function.kind = FUNCTION_UNNAMED;
		function.name = function.lasting_name = profile__keep(profile, name);
	} else if (lookup->frame == FRAME_TRUNCATED) {
		function.kind = FUNCTION_MARK;
		function.name = function.lasting_name = profile__keep(profile, "[truncated]");
	} else {
		function.kind = FUNCTION_ADDRESS;
		function.name = name_of_address(profile, key->identity);
	}
	function.bare_name = function.name;
	if (key->dso != NO_HANDLE)
		provenance__judge(profile, &function, NULL);
	return names__add_function(profile, function);
}

/* Where the handle of @key's function is, or is to be put if that is NO_HANDLE. */
static uint32_t *handle_under(struct names *names, const struct function_key *key)
{
	uint32_t index = intern_table__add(&names->function_keys, key, sizeof(*key));

	if (index == names->functions_by_key.len)
		vec__push(&names->functions_by_key, NO_HANDLE);
	return &names->functions_by_key.items[index];
}

static uint32_t find_sighted(struct profile *profile, const struct function_key *key,
			     const struct symbol *symbol, const struct source_frame *source)
{
	return namesakes__find(profile->names->namesakes,
			       &(struct sighting){ symbol, source ? source->declaration : NULL,
						   source ? source->file : NULL, key->dso,
						   (char)key->level, key->kind == KEY_INLINED });
}

/* @source is what debug info says of it, or NULL. */
static uint32_t outer_function(struct profile *profile, const struct lookup *lookup,
			       const struct source_frame *source)
{
	const struct frame *frame = &profile->frames.items[lookup->frame];
	struct function_key key = { (uintptr_t)lookup->symbol, NULL, frame->dso,
				    level_of(frame->cpumode), KEY_SYMBOL };

	if (!lookup->symbol) {
		key.identity = lookup->address + frame->is_return;
		key.kind = KEY_ADDRESS;
	}

	uint32_t *handle = handle_under(profile->names, &key);

	if (*handle == NO_HANDLE)
		*handle = lookup->symbol && *lookup->symbol->name ?
				  find_sighted(profile, &key, lookup->symbol, source) :
				  add_nameless(profile, &key, lookup);
	return *handle;
}

static uint32_t inlined_function(struct profile *profile, const struct frame *frame,
				 const struct source_frame *source)
{
	struct function_key key = { (uintptr_t)source->function, source->declaration, frame->dso,
				    level_of(frame->cpumode), KEY_INLINED };
	uint32_t *handle = handle_under(profile->names, &key);

	if (*handle == NO_HANDLE)
		*handle = find_sighted(profile, &key, &(struct symbol){ .name = source->function },
				       source);
	return *handle;
}

bool profile__is_inlined_copy(const struct profile *profile, uint32_t handle,
			      const struct source_frame *source)
{
	const struct function *function = profile__function(profile, handle);
	struct function_key key = { (uintptr_t)source->function, source->declaration, function->dso,
				    function->level, KEY_INLINED };
	uint32_t index = intern_table__find(&profile->names->function_keys, &key, sizeof(key));

	return index != NO_HANDLE && profile->names->functions_by_key.items[index] == handle;
}

static uint32_t add_site(struct profile *profile, uint32_t function,
			 const struct source_frame *source)
{
	struct names *names = profile->names;

	if (!source || !source->file)
		return profile__function(profile, function)->plain_site;

	struct site site = { function, source->line,
			     source_paths__add(&names->paths,
					       profile__keep(profile, source->file)) };
	uint32_t key = intern_table__add(&names->site_keys, &site, sizeof(site));

	if (key == names->sites_by_key.len) {
		vec__push(&names->sites_by_key, names->sites.len);
		vec__push(&names->sites, site);
	}
	return names->sites_by_key.items[key];
}

/* gcc describes parse.part.0 as a function into which parse is inlined. */
static bool repeats_holder(const struct lookup *lookup, const struct source_frame *inlined)
{
	return inlined[0].declaration && inlined[0].declaration == inlined[1].declaration &&
	       lookup->symbol && strstr(lookup->symbol->name, ".part.");
}

/* The function that holds the code stays, whosever it is. */
static void drop_foreign_inlines(const struct profile *profile, uint32_t *sites,
				 struct frame_sites *named)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < named->count; i++)
		if (i + 1 == named->count ||
		    profile__function(profile, profile__site(profile, sites[i])->function)->own)
			sites[kept++] = sites[i];
	*named = (struct frame_sites){ sites, kept, 0 };
}

static void name_frame(struct profile *profile, struct naming *naming, const struct lookup *lookup,
		       const struct srcline_query *query)
{
	const struct frame *frame = &profile->frames.items[lookup->frame];
	const struct source_frame *sources = query ? query->frames : NULL;
	uint32_t levels = query ? query->frame_count : 0;
	uint32_t inlined = naming->detail & PROFILE_INLINES && levels ? levels - 1 : 0;
	bool lines = naming->detail & PROFILE_LINES && levels;
	uint32_t *sites = arena__alloc(&profile->names->arena, (inlined + 1) * sizeof(*sites));
	struct frame_sites named = { .sites = sites };

	/* Without inlines, the one line that DWARF gives may be of a function that was inlined. */
	bool knows_holder = naming->detail & PROFILE_INLINES && levels;
	uint32_t holder = outer_function(profile, lookup,
					 knows_holder ? &sources[levels - 1] : NULL);

	/* Debug info describes only one of several twins, and each had inlines of its own. */
	bool shows_inlines = !profile__function(profile, holder)->has_twins;

	if (inlined && repeats_holder(lookup, &sources[inlined - 1]))
		inlined--;
	for (uint32_t i = 0; shows_inlines && i < inlined; i++) {
		if (!sources[i].function)
			continue;

		uint32_t function = inlined_function(profile, frame, &sources[i]);

		named.self += named.self == named.count &&
			      profile__function(profile, function)->gives_self;
		sites[named.count++] = add_site(profile, function, lines ? &sources[i] : NULL);
	}

	sites[named.count++] = add_site(profile, holder, lines ? &sources[inlined] : NULL);
	if (named.count > 1 && dsos__config(profile->dsos)->own_code)
		drop_foreign_inlines(profile, sites, &named);
	naming->frames.items[lookup->frame] = named;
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
	profile->names->namesakes = profile->names->namesakes ?: namesakes__new(profile);
	naming->detail = jobs.detail;
	vec__extend(&naming->frames, profile->frames.len - first);
	gather(&jobs, naming, first);
	pool__for_each(jobs.list.len, look_up, &jobs);
	feedback__progress_done(profile->feedback);

	vec__for_each(job, &jobs.list) {
		for (size_t i = 0; i < job->lookups.len; i++)
			name_frame(profile, naming, &job->lookups.items[i],
				   job->queries ? &job->queries[i] : NULL);
		vec__free(&job->lookups);
		free(job->queries);
	}
	vec__free(&jobs.list);
	namesakes__tell_apart(profile->names->namesakes);
	return naming;
}

const struct symbol *profile__symbol_at(const struct profile *profile, const struct frame *frame,
					const struct function *function)
{
	struct dso *dso = profile__dso(profile, frame->dso);

	return function->is_split ? dso__find_symbol(dso, dso__address(dso, frame->offset)) :
				    function->symbol;
}
