/*
 * What the agent of `profiler calls` needs from the architecture that it is built for. Unlike the
 * other parts of an architecture, this one is picked when compiling: the agent runs in the program.
 */
#pragma once

#if defined(__x86_64__)
#include "arch/x86/agent/machine.h"
#else
#error "the agent has not been ported to this architecture"
#endif
