#include "util/calls/agent-file.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/base/file.h"

#ifdef AGENT_FILE

__asm__(".pushsection .rodata\n"
	"agent_start: .incbin \"" AGENT_FILE "\"\n"
	"agent_end:\n"
	".popsection");

extern const char agent_start[] __attribute__((visibility("hidden"))),
	agent_end[] __attribute__((visibility("hidden")));

struct error *agent_file__create(int *fd)
{
	*fd = memfd_create("profiler-calls-agent", MFD_CLOEXEC);
	if (*fd < 0)
		return error__system(errno, "cannot create the agent");
	return file__write_all(*fd, "the agent", agent_start, agent_end - agent_start);
}

#else

struct error *agent_file__create(UNUSED int *fd)
{
	return error__new("calls can be recorded on x86-64 only; here, try 'profiler probe'");
}

#endif
