/* Where the program's calls and returns arrive, by way of the trampolines. */
#pragma once

#include "arch/agent.h"

void agent__function_entry(const struct registers *registers);
void agent__mcount(const struct registers *registers);
void agent__loader_entry(const struct registers *registers);
void agent__function_return(const struct registers *registers);

/* -finstrument-functions */
void agent__profile_enter(const struct registers *registers);
void agent__profile_exit(const struct registers *registers);
void agent__exec_entry(struct registers *registers);
