#include "util/profile/reshape.h"

#include "util/profile/filter.h"

struct reshaper {
	const struct reshape_steps *steps;
	const struct profile *profile;
	const struct frame_names *names;
	uint32_t *all_sites; /* each in its own place */
	struct u32_vec sites; /* of the stack in hand, outermost first */
	bool *meant; /* for each step, by function */
	uint32_t *places; /* by function: where it last was in a stack; it may since have gone */
};

bool reshape_step__means(const struct reshape_step *step, const struct profile *profile,
			 const struct function *function)
{
	char *name = (char *)step->name;
	struct filter filter = { 0 };

	if (step->pattern)
		return !regexec(step->pattern, function->name, 0, NULL, 0);
	if (!name)
		return step->kind == RESHAPE_OWN_CODE && !function->own;
	*(step->of_dso ? &filter.dsos : &filter.symbols) = (struct words){ &name, 1, 1 };
	return filter__passes_function(&filter, profile, function);
}

static bool *find_meant(const struct reshape_steps *steps, const struct profile *profile)
{
	size_t functions = profile->names->functions.len;
	bool *meant = NEW_ARRAY(bool, functions * steps->len);

	for (size_t i = 0; i < steps->len; i++)
		for (size_t function = 0; function < functions; function++)
			meant[i * functions + function] = reshape_step__means(
				&steps->items[i], profile, profile__function(profile, function));
	return meant;
}

struct reshaped_stacks *reshaped_stacks__new(const struct reshape_steps *steps,
					     const struct profile *profile,
					     const struct frame_names *names)
{
	struct reshaped_stacks *reshaped = NEW(struct reshaped_stacks);
	struct reshaper *reshaper = reshaped->reshaper = NEW(struct reshaper);

	*reshaper =
		(struct reshaper){ steps,
				   profile,
				   names,
				   .all_sites = NEW_ARRAY(uint32_t, profile->names->sites.len),
				   .meant = find_meant(steps, profile),
				   .places = NEW_ARRAY(uint32_t, profile->names->functions.len) };
	reshaped->starts = NEW_ARRAY(size_t, stack_table__count(&profile->stacks));
	reshaped->names.lone_sites = reshaper->all_sites;
	for (uint32_t site = 0; site < profile->names->sites.len; site++)
		reshaper->all_sites[site] = site;
	return reshaped;
}

void reshaped_stacks__free(struct reshaped_stacks *reshaped)
{
	if (!reshaped)
		return;
	free(reshaped->reshaper->all_sites);
	vec__free(&reshaped->reshaper->sites);
	free(reshaped->reshaper->meant);
	free(reshaped->reshaper->places);
	free(reshaped->reshaper);
	vec__free(&reshaped->words);
	free(reshaped->starts);
	free(reshaped);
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

static void drop_callees(const struct reshaper *reshaper, const bool *meant, struct u32_vec *sites)
{
	for (size_t i = 0; i < sites->len; i++)
		if (meant[function_of(reshaper, sites->items[i])])
			sites->len = i + 1;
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

/* Leaves @sites empty if the stack is dropped. */
static void take_steps(struct reshaper *reshaper, struct u32_vec *sites)
{
	const bool *meant = reshaper->meant;

	vec__for_each(step, reshaper->steps) {
		if (step->kind == RESHAPE_FOCUS)
			focus(reshaper, meant, sites);
		else if (step->kind == RESHAPE_FOLD || step->kind == RESHAPE_OWN_CODE)
			fold(reshaper, meant, sites);
		else if (step->kind == RESHAPE_DROP_CALLEES)
			drop_callees(reshaper, meant, sites);
		else
			collapse_recursion(reshaper, sites);
		meant += reshaper->profile->names->functions.len;
	}
}

bool reshaped_stacks__add(struct reshaped_stacks *reshaped, uint32_t stack)
{
	struct reshaper *reshaper = reshaped->reshaper;
	struct u32_vec *sites = &reshaper->sites;

	if (!reshaped->starts[stack]) {
		struct call_path path = call_path__of(reshaper->names,
						      profile__stack_at(reshaper->profile, stack));

		sites->len = 0;
		call_path__for_each(at, path)
			vec__push(sites, call_path__site(path, at));
		take_steps(reshaper, sites);
		vec__push(&reshaped->words, sites->len);
		reshaped->starts[stack] = reshaped->words.len;
		while (sites->len)
			vec__push(&reshaped->words, sites->items[--sites->len]);
	}
	return reshaped_stacks__at(reshaped, stack).depth;
}
