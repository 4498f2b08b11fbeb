/*
 * Names for a profile's frames, looked up once for each distinct address. A frame stands for one
 * *site*, or with inlines for several: a site is a line in a function.
 */
#pragma once

#include "util/profile/paths.h"
#include "util/profile/profile.h"

enum function_kind {
	FUNCTION_NAMED,
	FUNCTION_UNNAMED, /* its extent is known, and gives its name: "libz.so.1+0x3a40" */
	FUNCTION_ADDRESS, /* one address of which nothing is known; it is its name too */
	FUNCTION_MARK, /* stands for frames that are missing, as [truncated] does */
};

/* A function of the source, however many symbols it has; see namesakes.h. */
struct function {
	/* Demangled, with whatever tells it from others that would look the same. */
	const char *name;
	const char *bare_name; /* without that */
	const char *lasting_name; /* by which another build is searched for it */
	const char *mangled; /* NULL unless it is FUNCTION_NAMED; not made printable */
	/* Its main code; NULL if inlined, or if its extent is unknown. */
	const struct symbol *symbol;
	const char *dso_name;
	const char *file; /* where it is declared; NULL if unknown */
	uint32_t line; /* 0 if unknown */
	uint32_t dso; /* or NO_HANDLE */
	uint32_t plain_site; /* its site with no line */
	uint8_t kind; /* an enum function_kind */
	char level; /* as perf marks it: '.' user, 'k' kernel, 'u' and 'g' guest, 'H' hypervisor */
	bool inlined;
	bool lasts_by_line; /* its lasting name holds its line */
	bool has_twins; /* its code may be that of other functions, which its name lists */
	bool is_split; /* it has other code than @symbol, perhaps in other dsos */
	bool own; /* the user's, and not of the system, a toolchain or a runtime */
	bool gives_self; /* inlined from the toolchain's sources: its self time is its inliner's */
};

struct site {
	uint32_t function;
	uint32_t line; /* 0 if unknown */
	const char *file; /* NULL if unknown, or without PROFILE_LINES */
};

struct frame_sites {
	const uint32_t *sites; /* innermost first; the last is the function that holds the code */
	uint32_t count; /* at least 1 */
	uint32_t self; /* the index of the one that gets the self time */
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
	struct u32_vec functions_by_key, sites_by_key;
	struct u64_map dso_names;
	struct u64_map dso_verdicts, file_verdicts; /* of provenance.c */
	struct namesakes *namesakes;
	struct source_paths paths;
	struct arena arena;
};

struct names *names__new(void);
void names__free(struct names *names);

/* Names the frames that are new since the last call with this @detail. @profile owns the result. */
const struct naming *profile__naming(struct profile *profile, int detail);

/* Drops all namings. What a function is called can depend on the others that have been seen. */
void profile__forget_names(struct profile *profile);

/* Names profiles that are to be compared, so that their lasting names and short paths fit. */
void profiles__match_names(struct profile *const *profiles, size_t count, int detail);

/* Whether the user may mean @function by @name: as it is shown, or as one of its symbols. */
bool profile__function_answers_to(const struct profile *profile, const struct function *function,
				  const char *name);

/* The symbol that covers @frame, which has @function as its outermost; or NULL. */
const struct symbol *profile__symbol_at(const struct profile *profile, const struct frame *frame,
					const struct function *function);

/* Whether @source, a level of an inline chain in @function's dso, is that inlined function. */
bool profile__is_inlined_copy(const struct profile *profile, uint32_t function,
			      const struct source_frame *source);

/* The base name of a site's @file, with as many folders as tell it from other files. */
static inline const char *profile__short_path(const struct profile *profile, const char *file)
{
	return source_paths__short(&profile->names->paths, file);
}

/* That, or the whole of @file if the user asked for it. */
static inline const char *profile__shown_path(const struct profile *profile, const char *file)
{
	return dsos__config(profile->dsos)->full_source_paths ? file :
								profile__short_path(profile, file);
}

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
