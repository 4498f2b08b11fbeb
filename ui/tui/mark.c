#include "ui/tui/mark.h"

struct function_mark function_mark__of(const struct profile *profile, uint32_t handle)
{
	const struct function *function = profile__function(profile, handle);
	const char *name = function->mangled ?: function->name;
	uint64_t hash = hash__mix(hash__bytes(name, strlen(name)), function->inlined);

	hash = hash__mix(hash, hash__bytes(function->dso_name, strlen(function->dso_name)));
	return (struct function_mark){ hash__mix(hash,
						 function->symbol ? function->symbol->start : 0) };
}

uint32_t function_mark__find(struct function_mark mark, const struct profile *profile)
{
	for (uint32_t function = 0; function < profile->names->functions.len; function++)
		if (function_mark__of(profile, function).hash == mark.hash)
			return function;
	return NO_HANDLE;
}
