/*
 * What makes a function one function, and what it is called. It lies behind naming.h.
 *
 * *Namesakes* are functions that have one bare name in dsos of one name. A new symbol is either
 *more code of one of them, as parse.cold is of parse, or another namesake. A function alone goes by
 *its bare name. Namesakes get what tells them apart, in this order:
 *
 *	parse(int)	parse (json.c)	parse (json.c:40)	parse (+0x3a40)
 */
#pragma once

#include "util/profile/naming.h"

/* A function as one of its symbols, or one of its inlined copies, shows it. */
struct sighting {
	const struct symbol *symbol; /* of an inlined function, only its name */
	const struct declaration *declaration; /* from debug info, or NULL */
	const char *file; /* that some of its code came from, or NULL */
	uint32_t dso;
	char level;
	bool inlined;
};

struct namesakes *namesakes__new(struct profile *profile);
void namesakes__free(struct namesakes *namesakes);

/* The function that was sighted, which is added to the profile if it is new. */
uint32_t namesakes__find(struct namesakes *namesakes, const struct sighting *sighting);

/* Brings the names of the functions up to date. */
void namesakes__tell_apart(struct namesakes *namesakes);

/* Has each name say as much as the same name must in @other, once they are told apart again. */
void namesakes__match(struct namesakes *namesakes, const struct namesakes *other);

/* Adds @function to the profile's table, with its dso's name and its plain site. */
uint32_t names__add_function(struct profile *profile, struct function function);

/* The profile's copy of the name of a dso, or of NO_HANDLE. */
const char *names__of_dso(struct profile *profile, uint32_t handle);
