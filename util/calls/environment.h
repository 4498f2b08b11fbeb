/*
 * The variables that load the agent. The recorder adds them for the command, and the agent for each
 * program that the command executes, so this is built into both, and uses no libc.
 */
#pragma once

#include "util/base/compiler.h"

/* Our part of a variable, which is a list with colons between. */
struct agent_variable {
	char prefix[24]; /* the name and "=" */
	char value[48];
	bool names_recorder; /* it leads through the recorder's entry in /proc */
};

enum { AGENT_VARIABLES = 5 };

struct environment_change {
	const struct agent_variable *variables; /* AGENT_VARIABLES of them */
	char *const *old; /* may be NULL */
	bool adds; /* puts our parts in; else takes out those that name the recorder */
};

/* How much room the new environment needs; 0 if the old one is right as it is. */
size_t environment_change__size(const struct environment_change *change);

/* Builds it in @room. It shares the entries that stay with the old one. */
char **environment_change__apply(const struct environment_change *change, void *room);
