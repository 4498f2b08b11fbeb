/* What there is to probe in an image: its functions, their lines and their variables. */
#pragma once

#include "util/base/parse.h"
#include "util/probe/image.h"

/* Appends the names of the functions that pass @filter, or NULL, sorted and each once. */
void image__list_functions(const struct image *image, const char *filter, bool mangled,
			   struct words *names);

/* A stretch of one source file. */
struct excerpt {
	char *path;
	const char *function; /* NULL if a file was asked for */
	uint32_t base; /* the line that the user's numbers count from */
	uint32_t first, last; /* the last is UINT32_MAX for "to the end" */
	struct u32_vec probeable; /* sorted */
};

struct excerpts VEC_MEMBERS(struct excerpt);

/* One excerpt for each function or file that @text, a range as -L takes it, can mean. */
struct error *excerpts__find(struct excerpts *excerpts, struct image *image, const char *text);
void excerpts__deinit(struct excerpts *excerpts);

struct visible_variable {
	const char *name;
	char *type;
	const char *obstacle; /* why a probe cannot read it; or NULL */
};

/* The variables at one site. */
struct site_listing {
	char *place; /* such as "main+12" */
	VEC(struct visible_variable) variables;
};

struct site_listings VEC_MEMBERS(struct site_listing);

struct error *site_listings__find(struct site_listings *site_listings, struct image *image,
				  const char *point, const char *filter, bool with_globals);
void site_listings__deinit(struct site_listings *site_listings);
