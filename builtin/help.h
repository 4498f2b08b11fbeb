/* A command's help, which is made from the rows that declare its options. */
#pragma once

#include "builtin/command.h"

/* -h and its long forms, which every command has. */
extern const struct option_spec help_options[];

/* Prints the common options, or @all. */
void command__print_help(const struct command *command, bool all);
