/* Finding a function by its name: in another profile, or as the user typed it. */
#include "util/profile/moved-lines.h"
#include "util/profile/namesakes.h"

/* An offset means the same in two recordings only if they have the very same binary. */
static void forget_offsets_in_rebuilt(struct profile *profile, const struct profile *other)
{
	SCOPED(u64_map) struct u64_map rebuilt = { 0 };

	vec__for_each(theirs, &other->names->dso_names.entries)
		if (!u64_map__find(&profile->names->dso_names, theirs->key))
			u64_map__at(&rebuilt,
				    (uintptr_t)profile__keep(
					    profile, (const char *)(uintptr_t)theirs->value));
	vec__for_each(function, &profile->names->functions)
		if (function->kind == FUNCTION_UNNAMED &&
		    u64_map__find(&rebuilt, (uintptr_t)function->dso_name))
			function->lasting_name = "[unknown]";
}

void profiles__match_names(struct profile *const *profiles, size_t count, int detail)
{
	for (size_t i = 0; i < count; i++)
		profile__naming(profiles[i], detail);
	for (size_t i = 0; i < count; i++) {
		struct names *names = profiles[i]->names;

		for (size_t j = 0; j < count; j++) {
			source_paths__match(&names->paths, &profiles[j]->names->paths);
			namesakes__match(names->namesakes, profiles[j]->names->namesakes);
			forget_offsets_in_rebuilt(profiles[i], profiles[j]);
		}
		namesakes__tell_apart(names->namesakes);
		if (i)
			profile__undo_moves(profiles[i], profiles[0]);
	}
}

static bool symbol_answers_to(struct dso *dso, const struct symbol *symbol, const char *name)
{
	const char *stem = dso__identify(dso, symbol).stem;

	return !strcmp(stem, name) || !strcmp(dso__demangle(dso, stem), name) ||
	       (strchr(name, '(') && !strcmp(dso__signature(dso, stem), name));
}

bool profile__function_answers_to(const struct profile *profile, const struct function *function,
				  const char *name)
{
	if (!strcmp(function->name, name) || !strcmp(function->bare_name, name) ||
	    !strcmp(function->lasting_name, name))
		return true;
	if (!function->mangled)
		return false;

	struct dso *dso = profile__dso(profile, function->dso);
	struct symbol own = { .name = function->mangled };
	struct function_identity wanted = dso__identify(dso, &(struct symbol){ .name = name });
	size_t count = 0;
	const struct symbol *twins = function->symbol ? dso__twins(dso, function->symbol, &count) :
							NULL;

	while (count--)
		if (symbol_answers_to(dso, &twins[count], name))
			return true;
	return !strcmp(dso__identify(dso, &own).whole, wanted.whole) ||
	       (strchr(name, '(') && symbol_answers_to(dso, &own, name));
}
