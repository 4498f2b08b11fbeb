#include "util/symbol/aliases.h"

#include "util/base/text.h"
#include "util/symbol/demangle.h"

/* "cfree@GLIBC_2.2.5" is kept for old programs; "free@@GLIBC_2.2.5" would be the current name. */
static bool is_old_version(const char *name)
{
	const char *at = strchr(name, '@');

	return at && at[1] != '@';
}

/* Names that the C library or the kernel keeps beside others, and that few still call. */
static bool is_obsolete(const char *name, size_t length)
{
	static const char *const names[] = { "bcmp",   "drem",	 "dremf", "dreml", "gamma",
					     "gammaf", "gammal", "index", "rindex" };

	array__for_each(each, names)
		if (!strncmp(*each, name, length) && !(*each)[length])
			return true;
	return text__starts_with(name, "__ia32_");
}

/*
 * What counts against a name, the gravest in the highest bits. Of public names the shortest is the
 * usual one: "pow", not "powf32x". Of internal names the longest says most.
 */
static uint64_t penalty(const struct candidate *candidate)
{
	const char *name = candidate->symbol.name;
	size_t underscores = MIN(strspn(name, "_"), UINT8_MAX);
	size_t length = MIN(strcspn(name, "@"), UINT16_MAX);
	uint64_t sum = candidate->sizeless;

	sum = sum << 1 | is_old_version(name);
	sum = sum << 1 | (underscores > 0);
	sum = sum << 1 | (candidate->binding == BINDING_LOCAL);
	sum = sum << 8 | underscores;
	sum = sum << 1 | is_obsolete(name, length);
	sum = sum << 1 | (candidate->binding == BINDING_WEAK);
	/* Among sizeless equals the first stays, as in the kernel's own backtraces. */
	if (candidate->sizeless)
		return sum << 16;
	return sum << 16 | (underscores ? UINT16_MAX - length : length);
}

bool candidate__is_better(const struct candidate *a, const struct candidate *b)
{
	return penalty(a) < penalty(b);
}

/* A library exports a function under second names that are weak, versioned, old or reserved. */
static bool is_second_name(const struct candidate *candidate)
{
	const char *name = candidate->symbol.name;

	if (name__is_mangled(name))
		return false;
	return candidate->binding == BINDING_WEAK || strchr(name, '@') ||
	       is_obsolete(name, strlen(name)) || text__starts_with(name, "__") ||
	       text__starts_with(name, "_IO_");
}

/* As "__write" and "__libc_write" are of "write", and "mmap64" is of "mmap". */
static bool is_spelling_of(const char *name, const char *other)
{
	if (name[0] == '_' && !name__is_mangled(name))
		return text__ends_with(name, other + strspn(other, "_"));
	return text__starts_with(name, other) &&
	       (!name[strlen(other)] || !strcmp(name + strlen(other), "64"));
}

bool candidate__is_twin(const struct candidate *other, const struct candidate *best,
			bool has_libraries)
{
	const char *name = other->symbol.name, *best_name = best->symbol.name;

	if (other->sizeless || other->symbol.end != best->symbol.end)
		return false;
	if (has_libraries && (is_second_name(other) || is_second_name(best)))
		return false;
	return !is_spelling_of(name, best_name) && !is_spelling_of(best_name, name);
}
