/*
 * Finds the DIEs that -gsplit-dwarf moved out of a binary, into .dwo files or a .dwp package.
 *
 * libdw looks for them where they were built, and beside the file that it was given. A debug_image
 * lies in no directory, so for the second kind libdw is given the real files too.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/symbol/dso.h"

/* The binary where it ran, and the file that has its debug info. */
enum { SPLIT_UNIT_PLACES = 2 };

/* Zeroed, it has no places. */
struct split_units {
	struct build_id build_id; /* of the file with the debug info, or none */
	const char *bytes; /* all of that file */
	size_t size;
	struct split_place {
		char *path; /* NULL if there is no such file */
		Dwarf *dwarf;
		bool is_opened;
	} places[SPLIT_UNIT_PLACES];
};

void split_units__init(struct split_units *units, struct dso *dso);

/* The same places, for another thread. */
void split_units__init_like(struct split_units *units, const struct split_units *original);

void split_units__deinit(struct split_units *units);

/* The root DIE of @skeleton's split unit, which lasts as long as @units and @skeleton both do. */
bool split_units__find(struct split_units *units, Dwarf_Die *skeleton, Dwarf_Die *split);
