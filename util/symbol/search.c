#include "util/symbol/search.h"

#include <errno.h>
#include <libdeflate.h>

#include "util/base/text.h"
#include "util/symbol/debuginfod.h"
#include "util/symbol/locations.h"

void search__note(struct search *search, const char *place, struct error *failure, const char *use)
{
	const char *outcome = failure ? error__message(failure) : use;
	size_t length = strlen(place);

	if (!strncmp(outcome, place, length) && text__starts_with(outcome + length, ": "))
		outcome += length + strlen(": ");
	vec__push(&search->attempts, (struct dso_attempt){
					     .place = arena__strdup(&search->arena, place),
					     .outcome = arena__strdup(&search->arena, outcome),
					     .used = !failure,
				     });
	error__free(failure);
}

static const char *last_outcome(const struct search *search)
{
	return vec__last(&search->attempts)->outcome;
}

static struct binary *keep(struct search *search, struct binary *file)
{
	vec__push(&search->opened, file);
	return file;
}

static void try_binary(struct search *search, const struct place *place)
{
	AUTO(binary) struct binary *file = NULL;
	struct error *failure = binary__open(place->path, &file);
	bool presumed = place->flags & PRESUMED, proven;

	if (failure) {
		bool exists = error__code(failure) != ENOENT && error__code(failure) != ENOTDIR;

		search__note(search, place->path, failure, NULL);
		if (presumed && exists)
			search->unreadable = last_outcome(search);
		return;
	}
	failure = origin__check(search->origin, file, place->flags & IN_PLACE, &proven);
	if (failure) {
		search__note(search, place->path, failure, NULL);
		/* With its code moved, it may still have the debug info. */
		vec__last(&search->attempts)->lacks_code =
			search->origin->recorded.layout &&
			build_id__equal(&file->build_id,
					&search->origin->recorded.identity.build_id);
		if (presumed)
			search->mismatch = last_outcome(search);
		return;
	}
	if (file->has_code && !origin__fits_mapping(search->origin, file)) {
		search__note(search, place->path,
			     error__new("its code is not where the mapping was"), "");
		vec__last(&search->attempts)->lacks_code = true;
		search->wrong_layout = search->wrong_layout ?: keep(search, TAKE(file));
		return;
	}
	if (!proven && !presumed)
		failure = error__new("the recording holds nothing to check it against");
	else if (!file->has_code)
		failure = error__new("holds no code");
	search__note(search, place->path, failure, "code");
	vec__last(&search->attempts)->lacks_code = (proven || presumed) && !file->has_code;
	if (!failure) {
		search->binary = keep(search, TAKE(file));
		search->unverified = !proven;
	}
}

typedef void place_visitor(struct search *search, const struct place *place);

static void try_server(struct search *search, enum debuginfod_want want, struct build_id_text id,
		       place_visitor *try)
{
	AUTO_FREE char *path = NULL;

	if (search->offline || !*id.hex || !debuginfod__is_enabled())
		return;

	struct error *failure = debuginfod__fetch(want, id.hex, search->feedback, &path);

	if (failure)
		search__note(search, "debuginfod", failure, NULL);
	else
		try(search, &(struct place){ .path = path });
}

/* Tries each place that holds what is @wanted, until @found is set. */
static void try_places(struct search *search, int wanted, place_visitor *try,
		       struct binary *const *found)
{
	SCOPED(places) struct places places = { 0 };

	places__list(&places, &(struct path_parts){ search->origin, search->binary, search->debug },
		     wanted);
	vec__for_each(place, &places)
		if (!*found)
			try(search, place);
}

/* The path by which a held file was opened may be gone, or lead elsewhere by now. */
static void try_held_file(struct search *search)
{
	const struct origin *origin = search->origin;
	bool is_intact = binary__is_intact(origin->held);

	search__note(search, origin->path,
		     is_intact ? NULL : error__new("overwritten after it was mapped"), "code");
	if (!is_intact)
		return;

	struct binary *view = keep(search, binary__share(origin->held));

	free((void *)TAKE(view->file.path));
	if (binary__is_at(view, origin->path))
		view->file.path = mem__strdup(origin->path);
	search->binary = view;
}

void search__find_binary(struct search *search)
{
	const struct origin *origin = search->origin;

	if (origin->held)
		try_held_file(search);
	if (search->binary)
		return;
	try_places(search, HOLDS_CODE, try_binary, &search->binary);
	search->binary = search->binary ?: search->wrong_layout;
	/* For the kernel, kallsyms serves without a download of hundreds of megabytes. */
	if (!search->binary && origin->kind == DSO_FILE)
		try_server(search, DEBUGINFOD_EXECUTABLE, origin__id_text(origin, NULL),
			   try_binary);
}

static const struct build_id *wanted_id(const struct search *search)
{
	return search->binary ? &search->binary->build_id :
				&search->origin->recorded.identity.build_id;
}

static struct error *check_debug_file(const struct search *search, const struct binary *file)
{
	const struct binary *binary = search->binary;
	bool has_link = binary && binary->debuglink;

	if (binary && binary->text.size && file->text.size &&
	    build_id__equal(&binary->build_id, &file->build_id) && file->build_id.size &&
	    (binary->text.address != file->text.address || binary->text.size != file->text.size))
		return error__new("the same build id, but its code is at other addresses");
	if (wanted_id(search)->size && (file->build_id.size || !has_link))
		return origin__check_build_id(wanted_id(search), file);
	if (!has_link)
		return error__new("there is no build id or debug link to check it against");
	if (libdeflate_crc32(0, file->bytes, file->size) != binary->debuglink_crc)
		return error__new("its CRC is not the one in the debug link");
	return NULL;
}

/* Returns what @file, which is known to be right, is now used for; or NULL. */
static const char *draw_on(struct search *search, struct binary *file)
{
	bool for_symbols = file->has_symtab && !search->symbols;

	if (for_symbols)
		search->symbols = file;
	if (!file->has_dwarf)
		return for_symbols ? "symbols" : NULL;
	search->debug = file;
	return for_symbols ? "symbols and debug info" : "debug info";
}

static bool was_tried(const struct search *search, const struct place *place)
{
	vec__for_each(attempt, &search->attempts)
		if (!strcmp(attempt->place, place->path))
			return !attempt->lacks_code;
	return false;
}

static void try_debug_file(struct search *search, const struct place *place)
{
	AUTO(binary) struct binary *file = NULL;

	if (was_tried(search, place))
		return;

	struct error *failure = binary__open(place->path, &file) ?: check_debug_file(search, file);
	const char *use = failure ? NULL : draw_on(search, file);

	if (failure && file && place->flags & BY_DEBUGLINK)
		search->stale_debug_file = arena__printf(&search->arena, "%s is stale (%s)",
							 place->path, error__message(failure));
	if (use)
		keep(search, TAKE(file));
	else if (!failure)
		failure = error__new("holds no debug info");
	search__note(search, place->path, failure, use);
}

static void try_alt_file(struct search *search, const struct place *place)
{
	AUTO(binary) struct binary *file = NULL;
	struct error *failure = binary__open(place->path, &file) ?:
					origin__check_build_id(&search->debug->alt_id, file);

	if (!failure)
		search->alt = keep(search, TAKE(file));
	search__note(search, place->path, failure, "shared debug info");
}

void search__find_debug_files(struct search *search)
{
	const char *use = search->binary ? draw_on(search, search->binary) : NULL;

	if (use)
		search__note(search, search->binary->file.path ?: search->origin->path, NULL, use);
	else if (!search->binary && !wanted_id(search)->size)
		return;
	/* Another copy of the binary may be the one that was not stripped. */
	if (!search->debug)
		try_places(search, HOLDS_CODE | HOLDS_DEBUG_INFO, try_debug_file, &search->debug);
	if (!search->debug && search->origin->kind == DSO_FILE)
		try_server(search, DEBUGINFOD_DEBUG_FILE,
			   origin__id_text(search->origin, search->binary), try_debug_file);
	if (!search->debug || !search->debug->altlink)
		return;
	try_places(search, HOLDS_ALT, try_alt_file, &search->alt);
	if (!search->alt)
		try_server(search, DEBUGINFOD_DEBUG_FILE, build_id__text(&search->debug->alt_id),
			   try_alt_file);
}

void search__deinit(struct search *search)
{
	vec__for_each(file, &search->opened)
		binary__free(*file);
	vec__free(&search->opened);
	vec__free(&search->attempts);
	arena__deinit(&search->arena);
}
