#include "util/calls/agent-file.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/base/embed.h"
#include "util/base/file.h"

#ifdef AGENT_FILE

EMBED(agent, AGENT_FILE);

struct error *agent_file__create(int *fd)
{
	*fd = memfd_create("profiler-calls-agent", MFD_CLOEXEC);
	if (*fd < 0)
		return error__system(errno, "cannot create the agent");
	return file__write_all(*fd, "the agent", agent, agent_end - agent);
}

#else

struct error *agent_file__create(UNUSED int *fd)
{
	return error__new("calls can be recorded on x86-64 only; here, try 'profiler probe'");
}

#endif
