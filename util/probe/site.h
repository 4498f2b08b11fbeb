/* The instructions that a probe point stands for. */
#pragma once

#include "util/dwarf/location.h"
#include "util/dwarf/variable.h"
#include "util/probe/exits.h"
#include "util/probe/function.h"
#include "util/probe/spec.h"

struct probe_site {
	uint64_t address;
	uint32_t line; /* that is about to run, if the user chose by line or function; else 0 */
	uint32_t view; /* as in struct code_point */
	const char *function; /* the one that the point names, or is in */
	/* What holds it, from the outermost function in to a block of that one. May be empty. */
	struct die_vec scopes;
	bool at_entry; /* of a function that is not inlined; or as near as its prologue allows */
	bool pinned; /* to this very instruction, as when the user chose it */
	/* Values are shown as strings and in decimal, where perf shows hexadecimal. */
	bool for_people;
	bool is_return;
	/* For a return that is probed by its instruction; else NULL. */
	const struct function_exit *exit;
	bool one_of_many; /* so a value that is missing here must not sink the others */
};

struct probe_sites VEC_MEMBERS(struct probe_site);

/* Finding none is an error. */
struct error *probe_sites__find(struct probe_sites *sites, struct image *image,
				struct probe_point *point, struct feedback *feedback);
void probe_sites__deinit(struct probe_sites *sites);

/* The copies of the functions that a point or a range of lines names, by name or by file. */
struct error *probe_point__instances(struct probe_point *point, struct image *image,
				     struct instances *instances);

/* To another @address in the same function. */
void probe_site__move(struct probe_site *site, struct image *image, uint64_t address);

/* The innermost function among the scopes, or NULL. */
Dwarf_Die *probe_site__function(const struct probe_site *site);

/* Fails unless the site has scopes, which all that follows needs. */
struct error *probe_site__need_debuginfo(const struct probe_site *site, const struct image *image);

struct code_point probe_site__code_point(const struct probe_site *site, struct image *image);
bool probe_site__is_in_prologue(const struct probe_site *site, struct image *image);

/* Appends the parameters and locals in scope, innermost first. */
void probe_site__variables(const struct probe_site *site, struct variables *variables);

/* Appends the unit that has the function's code; and with LTO, the one that has its source. */
void probe_site__units(const struct probe_site *site, struct die_vec *units);

/* Appends the variables of the function's file, unless their names are there already. */
void probe_site__add_globals(const struct probe_site *site, struct variables *variables);
