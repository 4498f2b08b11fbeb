/*
 * Names for a profile's frames, looked up once for each distinct address. A frame stands for one
 * *site*, or with inlines for several: a site is a line in a function.
 */
#pragma once

#include "util/profile/profile.h"

enum function_kind {
	FUNCTION_NAMED,
	FUNCTION_ADDRESS, /* one address of which nothing is known; it is its name too */
	FUNCTION_MARK, /* stands for frames that are missing, as [truncated] does */
};

struct function {
	const char *name; /* demangled; with parameters if an overload would look the same */
	const char *bare_name; /* never with parameters */
	const char *mangled; /* NULL if there is no symbol; not made printable */
	const struct symbol *symbol; /* NULL if inlined, or if there is none */
	const char *dso_name;
	uint32_t dso; /* or NO_HANDLE */
	uint32_t plain_site; /* its site with no line */
	uint8_t kind; /* an enum function_kind */
	char level; /* as perf marks it: '.' user, 'k' kernel, 'u' and 'g' guest, 'H' hypervisor */
	bool inlined;
};

struct site {
	uint32_t function;
	uint32_t line; /* 0 if unknown */
	const char *file; /* NULL if unknown, or without PROFILE_LINES */
};

struct frame_sites {
	const uint32_t *sites; /* innermost first; the last is the function that holds the code */
	uint32_t count; /* at least 1 */
};

/* One way to name the frames. */
struct naming {
	VEC(struct frame_sites) frames;
	int detail;
};

/* All namings share these tables, so a function keeps its handle when inlines are switched. */
struct names {
	VEC(struct function) functions;
	VEC(struct site) sites;

	struct naming namings[(PROFILE_INLINES | PROFILE_LINES) + 1];
	struct intern_table function_keys, site_keys;
	struct u32_vec sites_by_key;
	struct u64_map dso_names;
	struct u64_map namesakes; /* the first function of each name and dso */
	struct arena arena;
};

struct names *names__new(void);
void names__free(struct names *names);

/* Names the frames that are new since the last call with this @detail. @profile owns the result. */
const struct naming *profile__naming(struct profile *profile, int detail);

static inline const struct function *profile__function(const struct profile *profile,
						       uint32_t function)
{
	return &profile->names->functions.items[function];
}

static inline const struct site *profile__site(const struct profile *profile, uint32_t site)
{
	return &profile->names->sites.items[site];
}

/* What follows @function's name wherever it is shown: " (inlined)" or nothing. */
static inline const char *function__suffix(const struct function *function)
{
	return function->inlined ? " (inlined)" : "";
}

/* Whether it is named by its address, for want of a symbol. */
static inline bool function__is_address(const struct function *function)
{
	return function->kind == FUNCTION_ADDRESS;
}
