/* Where the program's calls and returns arrive, by way of the trampolines. */
#pragma once

#include "arch/agent.h"

/* These three give the thunk that the program is likely to return to next, or 0. */
uintptr_t agent__function_entry(const struct registers *registers);
uintptr_t agent__mcount(const struct registers *registers);
uintptr_t agent__function_return(const struct registers *registers);

void agent__loader_entry(const struct registers *registers);

/* -finstrument-functions */
void agent__profile_enter(const struct registers *registers);
void agent__profile_exit(const struct registers *registers);
void agent__exec_entry(struct registers *registers);
