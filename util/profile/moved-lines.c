#include "util/profile/moved-lines.h"

/* An *anchor*, which both profiles know by its name, or a function that is known by its line. */
struct entry {
	struct function *function;
	int64_t shift; /* of an anchor: to its line in the baseline */
	/* Of another: the baseline's line, or 0, if it moved with the anchor above, or below. */
	uint32_t old_lines[2];
};

enum { ABOVE, BELOW };

struct alignment {
	struct profile *profile;
	struct u64_map old_lines; /* by key_of() */
	struct u64_map taken; /* the names that functions have moved to */
	VEC(struct entry) entries; /* in the order of the source */
};

static void alignment__deinit(struct alignment *alignment)
{
	u64_map__deinit(&alignment->old_lines);
	u64_map__deinit(&alignment->taken);
	vec__free(&alignment->entries);
}

static uint64_t key_of(const struct profile *profile, const struct function *function,
		       const char *name)
{
	const char *file = profile__short_path(profile, function->file);

	return hash__pair(hash__bytes(file, strlen(file)), hash__bytes(name, strlen(name)));
}

/* 0 if the baseline has no function of that @name in the file of @function. */
static uint32_t old_line(struct alignment *alignment, const struct function *function,
			 const char *name)
{
	return *u64_map__at(&alignment->old_lines, key_of(alignment->profile, function, name));
}

/* Its lasting name ends in "(FILE:LINE)" or "(FILE:LINE:COLUMN)". */
static const char *name_at(struct profile *profile, const struct function *function, uint32_t line)
{
	const char *name = function->lasting_name;
	const char *file = profile__short_path(profile, function->file);
	AUTO_FREE char *place = mem__printf("(%s:%u", file, function->line);
	const char *found = strstr(name, place);
	AUTO_FREE char *moved = found ? mem__printf("%.*s(%s:%u%s", (int)(found - name), name, file,
						    line, found + strlen(place)) :
					NULL;

	return moved ? profile__keep(profile, moved) : name;
}

/* Moves those before @edit with the anchor above, and the rest with that below; or only counts. */
static size_t match(struct alignment *alignment, struct entry *first, const struct entry *edit,
		    const struct entry *end, bool renames)
{
	uint32_t last_above = 0;
	size_t count = 0;

	for (struct entry *each = first; each < end; each++) {
		struct function *function = each->function;
		uint32_t line = each->old_lines[each < edit ? ABOVE : BELOW];

		if (each < edit)
			last_above = MAX(last_above, line);
		if (!line || (each >= edit && line <= last_above))
			continue;
		count++;
		if (renames) {
			function->lasting_name = name_at(alignment->profile, function, line);
			*u64_map__at(&alignment->taken,
				     (uintptr_t)function->lasting_name) = function->line;
		}
	}
	return count;
}

/* Between two anchors, the edit is taken to lie where that matches the most. */
static void align(struct alignment *alignment, struct entry *first, struct entry *end,
		  const struct entry *const anchors[2])
{
	const struct entry *best = end;
	size_t most = 0;

	for (struct entry *each = first; each < end; each++) {
		const struct function *function = each->function;

		for (int side = ABOVE; side <= BELOW; side++) {
			uint32_t line = function->line + (anchors[side] ? anchors[side]->shift : 0);

			each->old_lines[side] = old_line(
				alignment, function, name_at(alignment->profile, function, line));
		}
	}
	for (const struct entry *edit = first; edit <= end; edit++) {
		size_t count = match(alignment, first, edit, end, false);

		if (count >= most)
			best = edit;
		most = MAX(most, count);
	}
	match(alignment, first, best, end, true);
}

static void align_all(struct alignment *alignment)
{
	struct entry *all = alignment->entries.items;

	for (size_t first = 0, end; first < alignment->entries.len; first = MAX(end, first + 1)) {
		const char *file = all[first].function->file;
		const struct entry *anchors[2] = { 0 };

		for (end = first; end < alignment->entries.len && all[end].function->file == file &&
				  all[end].function->lasts_by_line;)
			end++;
		if (first && all[first - 1].function->file == file)
			anchors[ABOVE] = &all[first - 1];
		if (end < alignment->entries.len && all[end].function->file == file)
			anchors[BELOW] = &all[end];
		else
			anchors[BELOW] = anchors[ABOVE];
		align(alignment, &all[first], &all[end], anchors);
	}
}

static int by_place(const void *a, const void *b)
{
	const struct function *left = ((const struct entry *)a)->function;
	const struct function *right = ((const struct entry *)b)->function;

	return COMPARE((uintptr_t)left->file, (uintptr_t)right->file) ?:
		       COMPARE(left->line, right->line);
}

/* A function that has no match must not share the name that another has moved to. */
static void keep_apart(struct alignment *alignment, struct function *function)
{
	uint64_t line = *u64_map__at(&alignment->taken, (uintptr_t)function->lasting_name);

	if (line && line != function->line) {
		AUTO_FREE char *name = mem__printf("%s (new)", function->lasting_name);

		function->lasting_name = profile__keep(alignment->profile, name);
	}
}

void profile__undo_moves(struct profile *profile, struct profile *baseline)
{
	SCOPED(alignment) struct alignment alignment = { .profile = profile };

	vec__for_each(old, &baseline->names->functions)
		if (old->file && old->line)
			*u64_map__at(&alignment.old_lines,
				     key_of(baseline, old, old->lasting_name)) = old->line;
	vec__for_each(function, &profile->names->functions) {
		if (!function->file || !function->line)
			continue;

		int64_t line = old_line(&alignment, function, function->lasting_name);

		if (line || function->lasts_by_line)
			vec__push(&alignment.entries,
				  (struct entry){ function, .shift = line - function->line });
	}
	vec__sort(&alignment.entries, by_place);
	align_all(&alignment);
	vec__for_each(entry, &alignment.entries)
		keep_apart(&alignment, entry->function);
}
