#include "util/profile/twins.h"

#include "util/base/text.h"

enum { MOST_TWINS_SHOWN = 3 };

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *with_place(struct profile *profile, const char *name,
			      const struct function_identity *identity)
{
	if (!identity->shows_place)
		return name;

	AUTO_FREE char *text = mem__printf("%s (%s:%u)", name,
					   text__basename(identity->declaration.file),
					   identity->declaration.line);

	return profile__keep(profile, text);
}

const char *twins__name(struct profile *profile, const struct function *function, const char *own,
			demangler *readable)
{
	struct dso *dso = profile__dso(profile, function->dso);
	size_t count = 0, distinct = 0;
	const struct symbol *twins = function->symbol ? dso__twins(dso, function->symbol, &count) :
							NULL;
	AUTO_VEC struct string_vec names = { 0 };
	SCOPED(strbuf) struct strbuf text = { 0 };

	if (!count)
		return NULL;

	struct function_identity identity = dso__identify(dso, function->symbol);

	vec__push(&names, with_place(profile, own, &identity));
	for (size_t i = 0; i < count; i++) {
		identity = dso__identify(dso, &twins[i]);
		vec__push(&names, with_place(profile, readable(dso, identity.stem), &identity));
	}
	vec__sort(&names, by_text);
	for (size_t i = 0; i < names.len; i++)
		if ((!i || strcmp(names.items[i], names.items[i - 1])) &&
		    distinct++ < MOST_TWINS_SHOWN)
			strbuf__printf(&text, "%s%s", i ? " or " : "", names.items[i]);
	if (distinct > MOST_TWINS_SHOWN)
		strbuf__printf(&text, " or %zu more", distinct - MOST_TWINS_SHOWN);
	return distinct > 1 ? profile__keep(profile, strbuf__text(&text)) : NULL;
}

bool twins__exist(struct profile *profile, const struct function *function)
{
	struct dso *dso = profile__dso(profile, function->dso);
	size_t count = 0;

	if (function->symbol)
		dso__twins(dso, function->symbol, &count);
	return count && twins__name(profile, function,
				    dso__demangle(dso, dso__identify(dso, function->symbol).stem),
				    dso__demangle);
}
