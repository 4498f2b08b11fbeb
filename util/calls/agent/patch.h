#pragma once

#include "util/calls/agent/module.h"

/* Makes the instrumentation of @module call the agent. None of its code may have run yet. */
void module__patch(const struct module *module);
