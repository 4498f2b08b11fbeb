#include "util/base/signals.h"

#include "util/base/compiler.h"

static void add_unless_ignored(sigset_t *set, int number)
{
	struct sigaction action;

	if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_IGN)
		sigaddset(set, number);
}

sigset_t signals__ending(void)
{
	static const int numbers[] = { SIGHUP,	SIGINT,	 SIGQUIT,  SIGTERM, SIGUSR1,
				       SIGUSR2, SIGALRM, SIGXCPU,  SIGPROF, SIGVTALRM,
				       SIGIO,	SIGPWR,	 SIGSTKFLT };
	sigset_t set;

	sigemptyset(&set);
	array__for_each(number, numbers)
		add_unless_ignored(&set, *number);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		add_unless_ignored(&set, number);
	return set;
}
