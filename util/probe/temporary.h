/*
 * Probes that last as long as one command of ours.
 *
 * The kernel keeps a probe until somebody removes it, so a small process of ours waits for us to
 * end, however that comes about, and then does. Should that one be killed as well, the next command
 * that sets such probes removes them.
 */
#pragma once

#include "util/probe/registry.h"

/* A zeroed one is empty. */
struct temporary_probes {
	struct probes probes;
	pid_t remover;
	int remover_fd; /* it acts when this is closed */
};

/* The group that the probes must have. */
const char *temporary_probes__group(struct temporary_probes *temporary);

/* Sets the probes. Call it once. */
struct error *temporary_probes__install(struct temporary_probes *temporary);

/* Close their events first. */
void temporary_probes__deinit(struct temporary_probes *temporary);
