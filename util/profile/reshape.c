#include "util/profile/reshape.h"

#include "util/profile/filter.h"

struct reshaper {
	const struct reshape_steps *steps;
	const struct profile *profile;
	bool *meant; /* for each step, by function */
	uint32_t *places; /* by function: where it last was in a stack; it may since have gone */
};

bool reshape_step__means(const struct reshape_step *step, const struct profile *profile,
			 const struct function *function)
{
	char *name = (char *)step->name;
	struct filter filter = { 0 };

	if (!name)
		return step->kind == RESHAPE_OWN_CODE && !function->own;
	*(step->of_dso ? &filter.dsos : &filter.symbols) = (struct words){ &name, 1, 1 };
	return filter__passes_function(&filter, profile, function);
}

struct reshaper *reshaper__new(const struct reshape_steps *steps, const struct profile *profile)
{
	size_t functions = profile->names->functions.len;
	struct reshaper *reshaper = NEW(struct reshaper);

	*reshaper = (struct reshaper){ steps, profile, NEW_ARRAY(bool, steps->len *functions),
				       NEW_ARRAY(uint32_t, functions) };
	for (size_t i = 0; i < steps->len; i++)
		for (size_t function = 0; function < functions; function++)
			reshaper->meant[i * functions + function] = reshape_step__means(
				&steps->items[i], profile, profile__function(profile, function));
	return reshaper;
}

void reshaper__free(struct reshaper *reshaper)
{
	if (!reshaper)
		return;
	free(reshaper->meant);
	free(reshaper->places);
	free(reshaper);
}

static uint32_t function_of(const struct reshaper *reshaper, uint32_t site)
{
	return profile__site(reshaper->profile, site)->function;
}

static void focus(const struct reshaper *reshaper, const bool *meant, struct u32_vec *sites)
{
	size_t first = 0;

	while (first < sites->len && !meant[function_of(reshaper, sites->items[first])])
		first++;
	sites->len -= first;
	memmove(sites->items, sites->items + first, sites->len * sizeof(*sites->items));
}

static void fold(const struct reshaper *reshaper, const bool *meant, struct u32_vec *sites)
{
	size_t kept = 0;

	vec__for_each(site, sites)
		if (!meant[function_of(reshaper, *site)] || (!kept && site == vec__last(sites)))
			sites->items[kept++] = *site;
	sites->len = kept;
}

static void collapse_recursion(struct reshaper *reshaper, struct u32_vec *sites)
{
	size_t kept = 0;

	vec__for_each(site, sites) {
		uint32_t function = function_of(reshaper, *site),
			 *place = &reshaper->places[function];

		if (*place >= kept || function_of(reshaper, sites->items[*place]) != function)
			*place = kept;
		sites->items[*place] = *site;
		kept = *place + 1;
	}
	sites->len = kept;
}

void reshaper__apply(struct reshaper *reshaper, struct u32_vec *sites)
{
	const bool *meant = reshaper->meant;

	vec__for_each(step, reshaper->steps) {
		if (step->kind == RESHAPE_FOCUS)
			focus(reshaper, meant, sites);
		else if (step->kind == RESHAPE_FOLD || step->kind == RESHAPE_OWN_CODE)
			fold(reshaper, meant, sites);
		else
			collapse_recursion(reshaper, sites);
		meant += reshaper->profile->names->functions.len;
	}
}
