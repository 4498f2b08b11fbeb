/* The parsers of the options whose values are of common types. */
#include <limits.h>

#include "builtin/command.h"

struct error *option__ignore(UNUSED void *field, UNUSED const char *value)
{
	return NULL;
}

struct error *option__flag(void *field, UNUSED const char *value)
{
	*(bool *)field = true;
	return NULL;
}

struct error *option__string(void *field, const char *value)
{
	*(const char **)field = value ?: "";
	return NULL;
}

struct error *option__unsigned(void *field, const char *value)
{
	uint64_t number;

	TRY(parse__number(value, UINT_MAX, &number));
	*(unsigned int *)field = number;
	return NULL;
}

struct error *option__u64(void *field, const char *value)
{
	return parse__number(value, UINT64_MAX, field);
}

struct error *option__decimal(void *field, const char *value)
{
	return parse__decimal(value, field);
}

struct error *option__repeated(void *field, const char *value)
{
	vec__push((struct string_vec *)field, value ?: "");
	return NULL;
}

struct error *option__words(void *field, const char *value)
{
	return words__read_list(field, value);
}

struct error *option__ranges(void *field, const char *value)
{
	return parse__ranges(value, INT32_MAX, field);
}

struct error *option__size(void *field, const char *value)
{
	TRY(parse__size(value, field));
	return *(uint64_t *)field ? NULL : error__new("must be more than 0");
}

struct error *option__duration(void *field, const char *value)
{
	TRY(parse__duration(value, field));
	return *(uint64_t *)field ? NULL : error__new("must be more than 0");
}
