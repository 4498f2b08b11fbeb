/* The source of the hottest functions. Pages get shared, so they hold no line of any other. */
#include "util/annotate/extent.h"
#include "util/export/page.h"

enum {
	MOST_FUNCTIONS = 24, /* for each event */
	LONG_FUNCTION = 120,
	CONTEXT_LINES = 4, /* around each line with samples, in a long function */
};
#define LIGHTEST_PERCENT 0.2

/* The innermost of the user's own functions, from @at outwards; or NO_HANDLE. */
static uint32_t nearest_own(const struct table *table, struct call_path path, struct call_depth at)
{
	for (;; at = call_path__outer(path, at)) {
		uint32_t function = table__function_at(table, path, at);

		if (profile__function(table->profile, function)->own)
			return function;
		if (!at.frame && !at.level)
			return NO_HANDLE;
	}
}

/* The user can do little about memcpy() or the kernel, so their nearest own caller is hot too. */
void page_sources__choose(const struct table *table, bool *is_chosen)
{
	SCOPED(u64_map) struct u64_map heat = { 0 };

	table__for_each_tally(tally, table) {
		struct call_path path = table__path(table, tally);
		struct call_depth at = table__self_depth(table, path);
		struct weight weight = table__weight(table, tally);
		uint64_t self = table__value(table, &weight);
		uint32_t handle = table__function_at(table, path, at),
			 own = nearest_own(table, path, at);
		const struct function *function = profile__function(table->profile, handle);

		if (self && function->mangled && function->level == '.')
			*u64_map__at(&heat, handle) += self;
		if (self && own != NO_HANDLE && own != handle)
			*u64_map__at(&heat, own) += self;
	}
	u64_entries__rank(&heat.entries);
	heat.entries.len = MIN(heat.entries.len, MOST_FUNCTIONS);
	vec__for_each(hot, &heat.entries)
		if (percent_of(hot->value, table__value(table, &table->passed)) >= LIGHTEST_PERCENT)
			is_chosen[hot->key] = true;
}

static int by_value_and_key(const void *a, const void *b)
{
	const struct u64_entry *left = a, *right = b;

	return COMPARE(left->value, right->value) ?: COMPARE(left->key, right->key);
}

void page_sources__init(struct page_sources *sources, const struct export_job *job,
			const struct flame *flame)
{
	SCOPED(u64_map) struct u64_map frames = { 0 };

	*sources = (struct page_sources){ job, .flame = flame };
	vec__for_each(node, &flame->nodes)
		if (node->site != NO_HANDLE)
			*u64_map__at(&frames, node->site) = node->frame;
	vec__append(&sources->sites, frames.entries.items, frames.entries.len);
	vec__sort(&sources->sites, by_value_and_key);
}

void page_sources__deinit(struct page_sources *sources)
{
	vec__free(&sources->sites);
	u64_map__deinit(&sources->line_numbers);
}

/* The lines of one frame, as a set of keys that sort by file and then by number. */
struct page_excerpt {
	struct arena arena;
	struct source_files files;
	struct u64_map lines;
	struct string_vec notes;
};

static void page_excerpt__deinit(struct page_excerpt *excerpt)
{
	source_files__deinit(&excerpt->files);
	u64_map__deinit(&excerpt->lines);
	vec__free(&excerpt->notes);
	arena__deinit(&excerpt->arena);
}

static uint64_t line_key(uint32_t file, uint32_t number)
{
	return (uint64_t)file << 32 | number;
}

static void add_site(struct page_excerpt *excerpt, const struct site *site, const char *function)
{
	uint32_t file = source_files__open(&excerpt->files, site->file);
	struct line_range range = source_file__extent(&excerpt->files.list.items[file], site->line,
						      function);

	if (range.last - range.first >= LONG_FUNCTION) {
		u64_map__at(&excerpt->lines, line_key(file, range.first));
		range.first = MAX(range.first + CONTEXT_LINES, site->line) - CONTEXT_LINES;
		range.last = MIN(range.last, site->line + CONTEXT_LINES);
	}
	for (uint64_t number = range.first; number <= range.last; number++)
		u64_map__at(&excerpt->lines, line_key(file, number));
}

/* Sets each line's value to its place, from 1. */
static void write_lines(struct page_sources *sources, struct page_excerpt *excerpt,
			struct json *json)
{
	AUTO_VEC struct u64_entries lines = { 0 };
	size_t line_count = sources->line_count;

	vec__append(&lines, excerpt->lines.entries.items, excerpt->lines.entries.len);
	vec__sort(&lines, by_value_and_key);
	json__begin_array(json, "lines");
	for (size_t i = 0; i < lines.len; i++) {
		uint32_t file = lines.items[i].key >> 32, number = (uint32_t)lines.items[i].key;
		const char *text = source_files__text(&excerpt->files, file, number);

		*u64_map__at(&excerpt->lines, lines.items[i].key) = i + 1;
		sources->line_count += text != NULL;
		json__begin_object(json, NULL);
		if (!i || lines.items[i - 1].key >> 32 != file)
			json__string(json, "file", excerpt->files.list.items[file].name);
		json__integer(json, "number", number);
		json__string(json, "text", text);
		json__end_object(json);
	}
	json__end_array(json);
	sources->function_count += sources->line_count > line_count;
}

static bool has_line(const struct site *site)
{
	return site->file && site->line;
}

void page_sources__write(struct page_sources *sources, uint32_t frame, struct json *json)
{
	const struct profile *profile = sources->job->profile;
	size_t first = frame ? vec__upper_bound(&sources->sites, value, frame - 1) : 0;
	struct u64_entries sites = { sources->sites.items + first,
				     .len = vec__upper_bound(&sources->sites, value, frame) -
					    first };

	if (!sites.len)
		return;

	const struct function *function =
		profile__function(profile, profile__site(profile, sites.items->key)->function);
	SCOPED(page_excerpt)
	struct page_excerpt excerpt = { .files = { sources->job->annotate_config,
						   .arena = &excerpt.arena } };

	vec__for_each(each, &sites)
		if (has_line(profile__site(profile, each->key)))
			add_site(&excerpt, profile__site(profile, each->key), function->bare_name);
	source_files__add_notes(&excerpt.files, profile__dso(profile, function->dso),
				&excerpt.notes);
	json__begin_object(json, "source");
	JSON_ARRAY(json, "notes", note, &excerpt.notes, json__string(json, NULL, *note));
	write_lines(sources, &excerpt, json);
	json__end_object(json);
	vec__for_each(each, &sites) {
		const struct site *site = profile__site(profile, each->key);

		if (has_line(site))
			*u64_map__at(&sources->line_numbers, each->key) = *u64_map__at(
				&excerpt.lines,
				line_key(source_files__open(&excerpt.files, site->file),
					 site->line));
	}
}

uint32_t page_sources__line_number(const struct page_sources *sources, uint32_t site)
{
	const uint64_t *number = site == NO_HANDLE ? NULL :
						     u64_map__find(&sources->line_numbers, site);

	return number ? *number : 0;
}

char *page_sources__remark(const struct page_sources *sources)
{
	if (!sources->line_count)
		return NULL;
	return mem__printf(
		"The page holds source text: %zu line%s of %zu function%s. To leave it out, give --no-source.",
		sources->line_count, sources->line_count == 1 ? "" : "s", sources->function_count,
		sources->function_count == 1 ? "" : "s");
}
