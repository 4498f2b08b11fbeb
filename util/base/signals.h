#pragma once

#include <signal.h>

/*
 * The signals that others may send and that would end us: SIGINT, SIGTERM, SIGQUIT, SIGUSR1 and
 * their kin. Those that we were started to ignore, as nohup has SIGHUP, are not among them.
 */
sigset_t signals__ending(void);
