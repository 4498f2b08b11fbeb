/* The agent is built into the profiler, so there is no second file to install or to find. */
#pragma once

#include "util/base/error.h"

/* A file in memory that holds the agent. Fails on a machine for which there is none. */
struct error *agent_file__create(int *fd);
