#include "util/profile/language-frames.h"

/* Copies the frames from *@next up to @end. */
static void keep_until(struct language_frames *language, const struct profile_sample *sample,
		       size_t *next, size_t end)
{
	vec__append(&language->frames, sample->frames + *next, end - *next);
	vec__append(&language->addresses, sample->addresses + *next, end - *next);
	*next = end;
}

static struct map map_of(struct language_frames *language, uint32_t number)
{
	static const struct language_function undefined = {
		"language", "[unnamed frame]", "", 0, "the recording has lost the function's name"
	};
	uint32_t index = language_table__find(language->table, number);

	if (index == NO_HANDLE)
		return dsos__map_function(language->dsos, &undefined);
	if (index >= language->functions.len)
		vec__extend(&language->functions, index + 1 - language->functions.len);

	struct map *map = &language->functions.items[index];

	if (!map->dso)
		*map = dsos__map_function(language->dsos, &language->table->functions.items[index]);
	return *map;
}

static void add_frame(struct language_frames *language, struct language_edit edit)
{
	struct map map = map_of(language, edit.function);

	vec__push(&language->frames, (struct frame){ map.start + edit.line, dso__id(map.dso),
						     PERF_RECORD_MISC_USER, false });
	vec__push(&language->addresses, edit.line);
}

void language_frames__apply(struct language_frames *language, const uint64_t *edits, size_t count,
			    struct profile_sample *sample)
{
	/* A chain may have been cut after its edits were made. The mark of that stays last. */
	size_t end = sample->depth - frame__is_truncation(&sample->frames[sample->depth - 1]);
	size_t next = 0, first_in_user = 0;

	while (first_in_user < end &&
	       sample->frames[first_in_user].cpumode != PERF_RECORD_MISC_USER)
		first_in_user++;
	language->frames.len = language->addresses.len = 0;
	keep_until(language, sample, &next, first_in_user);
	for (size_t i = 0; i < count; i++) {
		struct language_edit edit = language_edit__decode(edits[i]);

		if (edit.adds_frame) {
			add_frame(language, edit);
		} else {
			keep_until(language, sample, &next, MIN(next + edit.kept, end));
			next = MIN(next + edit.left_out, end);
		}
	}
	keep_until(language, sample, &next, sample->depth);
	if (!language->frames.len)
		return;
	sample->frames = language->frames.items;
	sample->addresses = language->addresses.items;
	sample->depth = language->frames.len;
}

void language_frames__deinit(struct language_frames *language)
{
	vec__free(&language->functions);
	vec__free(&language->frames);
	vec__free(&language->addresses);
}
