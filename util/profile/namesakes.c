#include "util/profile/namesakes.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/profile/provenance.h"
#include "util/profile/twins.h"
#include "util/symbol/kinds.h"

/* Of the namesakes of a new symbol, or the work would be their square. */
enum { MOST_COMPARED = 4096 };

/*
 * What a name may say beyond the bare one. Debug info spells parameters otherwise than a demangler
 * does, so the two kinds are never compared.
 */
enum qualifier { PARAMETERS, WRITTEN_PARAMETERS, FILE_NAME, LINE, COLUMN, QUALIFIERS };

struct namesake {
	struct function function; /* as it was added */
	struct function_identity identity;
	const char *signature; /* NULL until it is needed; the bare name if it has none */
	uint32_t handle;
	bool only_parts; /* the symbol of the function itself has not been seen */
};

struct name_group {
	VEC(struct namesake) members;
	unsigned int said; /* a bit for each qualifier */
	bool is_stale;
};

struct group_key {
	const char *bare_name, *dso_name;
};

struct namesakes {
	struct profile *profile;
	struct intern_table keys;
	VEC(struct name_group) groups; /* by key */
	struct u32_vec stale;
};

struct namesakes *namesakes__new(struct profile *profile)
{
	struct namesakes *namesakes = NEW(struct namesakes);

	namesakes->profile = profile;
	return namesakes;
}

void namesakes__free(struct namesakes *namesakes)
{
	if (!namesakes)
		return;
	vec__for_each(group, &namesakes->groups)
		vec__free(&group->members);
	vec__free(&namesakes->groups);
	vec__free(&namesakes->stale);
	intern_table__deinit(&namesakes->keys);
	free(namesakes);
}

static const char *readable_name(struct profile *profile, const struct namesake *namesake,
				 demangler *readable)
{
	const struct function_identity *identity = &namesake->identity;
	const char *own = identity->declaration.name ?:
				  readable(profile__dso(profile, namesake->function.dso),
					   identity->stem);

	return twins__name(profile, &namesake->function, own, readable) ?:
									  profile__keep(profile, own);
}

static const char *signature_of(struct profile *profile, struct namesake *namesake)
{
	const char *written = namesake->identity.declaration.signature;

	if (!namesake->signature)
		namesake->signature = written ? profile__keep(profile, written) :
						readable_name(profile, namesake, dso__signature);
	return namesake->signature;
}

static struct namesake describe(struct profile *profile, const struct sighting *sighting)
{
	struct dso *dso = profile__dso(profile, sighting->dso);
	struct namesake new = {
		.function = { .mangled = sighting->symbol->name,
			      .symbol = sighting->inlined ? NULL : sighting->symbol,
			      .dso_name = names__of_dso(profile, sighting->dso),
			      .dso = sighting->dso,
			      .level = sighting->level,
			      .inlined = sighting->inlined },
		.identity = dso__identify(dso, sighting->symbol),
	};
	struct declaration *declaration = &new.identity.declaration;

	if (sighting->declaration)
		*declaration = *sighting->declaration;
	/* A symbol from C++ says all that its scopes would, and says it without debug info too. */
	if (!sighting->inlined && !new.identity.is_vague)
		declaration->name = declaration->signature = NULL;
	new.function.has_twins = twins__exist(profile, &new.function);
	/* Twins each show their own place. */
	if (new.function.has_twins &&new.identity.shows_place) {
		new.identity.shows_place = false;
		*declaration = (struct declaration){ 0 };
	}
	if (declaration->file)
		declaration->file = source_paths__add(&profile->names->paths,
						      profile__keep(profile, declaration->file));
	new.function.file = declaration->file;
	new.function.line = declaration->line;
	new.only_parts = new.identity.is_part;
	new.function.name = new.function.bare_name = new.function.lasting_name =
		readable_name(profile, &new, dso__demangle);
	return new;
}

/* A static function's parts are in its unit. A global one is in none, but its parts are. */
static bool is_part_of(const struct namesake *part, const struct namesake *whole)
{
	return part->only_parts &&
	       (whole->identity.unit == part->identity.unit || !whole->identity.unit);
}

/* A header's function has parameters in its name where C++ includes it, and none where C does. */
static bool may_have_one_signature(struct profile *profile, struct namesake *a, struct namesake *b)
{
	return signature_of(profile, a) == signature_of(profile, b) ||
	       a->signature == a->function.bare_name || b->signature == b->function.bare_name;
}

static bool is_same_function(struct profile *profile, struct namesake *a, struct namesake *b)
{
	const struct declaration *at = &a->identity.declaration, *bt = &b->identity.declaration;

	if (a->function.inlined != b->function.inlined || a->function.level != b->function.level)
		return false;
	if (a->function.dso != b->function.dso && !a->identity.spans_processes)
		return false;
	if (a->identity.unit && a->identity.unit == b->identity.unit &&
	    !strcmp(a->identity.whole, b->identity.whole) && (a->only_parts || b->only_parts))
		return true;
	if (at->line && bt->line)
		return at->file == bt->file && at->line == bt->line && at->column == bt->column &&
		       may_have_one_signature(profile, a, b);
	if (at->file && bt->file && at->file != bt->file)
		return false;
	if (signature_of(profile, a) != signature_of(profile, b))
		return false;
	if (a->identity.is_unique || a->function.inlined)
		return true;
	if (!strcmp(a->identity.whole, b->identity.whole))
		return is_part_of(a, b) || is_part_of(b, a);
	/* The variants of a constructor or destructor. */
	return a->signature != a->function.bare_name && a->identity.unit == b->identity.unit &&
	       strcmp(a->identity.stem, b->identity.stem);
}

/* Where several would do, one in the same unit is the likelier. */
static struct namesake *find_same(struct profile *profile, struct name_group *group,
				  struct namesake *new)
{
	struct namesake *found = NULL;

	for (size_t i = 0; i < MIN(group->members.len, MOST_COMPARED); i++) {
		struct namesake *member = &group->members.items[i];

		if ((!found || (found->identity.unit != new->identity.unit &&
				member->identity.unit == new->identity.unit)) &&
		    is_same_function(profile, member, new))
			found = member;
	}
	return found;
}

static void mark_stale(struct namesakes *namesakes, struct name_group *group)
{
	if (!group->is_stale)
		vec__push(&namesakes->stale, group - namesakes->groups.items);
	group->is_stale = true;
}

/* The function is known by its own symbol, once that has been seen. */
static void add_code(struct profile *profile, struct namesake *known, const struct namesake *new)
{
	struct function *function = &profile->names->functions.items[known->handle];

	function->is_split |= !function->inlined;
	if (!known->only_parts || new->only_parts)
		return;
	known->only_parts = false;
	known->identity.unit = new->identity.unit;
	known->function.symbol = function->symbol = new->function.symbol;
	known->function.mangled = function->mangled = new->function.mangled;
}

uint32_t namesakes__find(struct namesakes *namesakes, const struct sighting *sighting)
{
	struct profile *profile = namesakes->profile;
	struct namesake new = describe(profile, sighting);
	struct group_key key = { new.function.bare_name, new.function.dso_name };
	uint32_t index = intern_table__add(&namesakes->keys, &key, sizeof(key));
	struct name_group *group = index < namesakes->groups.len ?
					   &namesakes->groups.items[index] :
					   vec__extend(&namesakes->groups, 1);
	struct namesake *known = find_same(profile, group, &new);

	if (known) {
		add_code(profile, known, &new);
		return known->handle;
	}
	provenance__judge(profile, &new.function, new.identity.declaration.file ?: sighting->file);
	new.handle = names__add_function(profile, new.function);
	if (!group->members.len) /* most stay alone */
		group->members.items = mem__resize(NULL, ++group->members.cap, sizeof(new));
	vec__push(&group->members, new);
	if (group->members.len > 1 || new.identity.shows_place)
		mark_stale(namesakes, group);
	return new.handle;
}

static const char *file_name_of(struct profile *profile, const struct namesake *namesake)
{
	const struct function_identity *identity = &namesake->identity;

	if (identity->declaration.file)
		return profile__keep(profile,
				     profile__short_path(profile, identity->declaration.file));
	return identity->unit ? profile__keep(profile, text__basename(identity->unit)) : NULL;
}

/* 0 if it is unknown. */
static uint64_t value_of(struct profile *profile, struct namesake *namesake,
			 enum qualifier qualifier)
{
	bool is_written = namesake->identity.declaration.signature;

	switch (qualifier) {
	case PARAMETERS:
		return is_written || signature_of(profile, namesake) ==
					       namesake->function.bare_name ?
			       0 :
			       (uintptr_t)namesake->signature;
	case WRITTEN_PARAMETERS:
		return is_written ? (uintptr_t)signature_of(profile, namesake) : 0;
	case FILE_NAME:
		return (uintptr_t)file_name_of(profile, namesake);
	case LINE:
		return namesake->identity.declaration.line;
	default:
		return namesake->identity.declaration.column;
	}
}

static const char *qualified_name(struct profile *profile, struct namesake *namesake,
				  unsigned int said)
{
	const struct declaration *declaration = &namesake->identity.declaration;
	const char *name = said & (1 << PARAMETERS | 1 << WRITTEN_PARAMETERS) ?
				   signature_of(profile, namesake) :
				   namesake->function.bare_name;
	const char *file = said >> FILE_NAME ? file_name_of(profile, namesake) : NULL;
	SCOPED(strbuf) struct strbuf text = { 0 };

	if (!file)
		return name;
	strbuf__printf(&text, "%s (%s", name, file);
	if (said >> LINE && declaration->line)
		strbuf__printf(&text, ":%u", declaration->line);
	if (said >> COLUMN && declaration->column)
		strbuf__printf(&text, ":%u", declaration->column);
	strbuf__putc(&text, ')');
	return profile__keep(profile, strbuf__text(&text));
}

/* Whether @qualifier differs between two members that would otherwise be called alike. */
static bool is_needed(struct profile *profile, struct name_group *group, enum qualifier qualifier)
{
	SCOPED(u64_map) struct u64_map values = { 0 };

	vec__for_each(member, &group->members) {
		uint64_t value = value_of(profile, member, qualifier);
		uint64_t name = (uintptr_t)qualified_name(profile, member, group->said);

		if (value && u64_map__get_or_add(&values, name, value) != value)
			return true;
	}
	return false;
}

/* An offset changes with each build, so it is left out of the lasting name. */
static void add_offsets(struct profile *profile, struct name_group *group)
{
	struct function *functions = profile->names->functions.items;
	SCOPED(u64_map) struct u64_map counts = { 0 };

	vec__for_each(member, &group->members)
		if (member->function.symbol)
			++*u64_map__at(&counts,
				       hash__pair((uintptr_t)functions[member->handle].name,
						  member->function.dso));
	vec__for_each(member, &group->members) {
		struct function *function = &functions[member->handle];
		struct dso *dso = profile__dso(profile, function->dso);
		uint64_t key = hash__pair((uintptr_t)function->name, function->dso), offset;

		if (function->symbol && *u64_map__at(&counts, key) > 1 &&
		    dso__offset(dso, function->symbol->start, &offset)) {
			AUTO_FREE char *name = mem__printf("%s (+%#" PRIx64 ")", function->name,
							   offset);

			function->name = profile__keep(profile, name);
		}
	}
}

static void tell_group_apart(struct profile *profile, struct name_group *group)
{
	for (enum qualifier qualifier = 0; qualifier < QUALIFIERS; qualifier++)
		if (is_needed(profile, group, qualifier))
			group->said |= 1 << qualifier;
	vec__for_each(member, &group->members) {
		struct function *function = &profile->names->functions.items[member->handle];

		function->name = function->lasting_name = qualified_name(profile, member,
									 group->said);
		function->lasts_by_line = group->said >> LINE && function->file && function->line;
		if (member->identity.shows_place)
			function->name = qualified_name(profile, member, group->said | 1 << LINE);
	}
	add_offsets(profile, group);
	group->is_stale = false;
}

void namesakes__tell_apart(struct namesakes *namesakes)
{
	vec__for_each(index, &namesakes->stale)
		tell_group_apart(namesakes->profile, &namesakes->groups.items[*index]);
	namesakes->stale.len = 0;
}

void namesakes__match(struct namesakes *namesakes, const struct namesakes *other)
{
	struct profile *profile = namesakes->profile;

	vec__for_each(theirs, &other->groups) {
		if (!theirs->said)
			continue;

		const struct function *function = &theirs->members.items->function;
		struct group_key key = { profile__keep(profile, function->bare_name),
					 profile__keep(profile, function->dso_name) };
		uint32_t index = intern_table__find(&namesakes->keys, &key, sizeof(key));

		if (index != NO_HANDLE)
			namesakes->groups.items[index].said |= theirs->said;
	}
	vec__for_each(group, &namesakes->groups)
		if (group->said)
			mark_stale(namesakes, group);
}
