/* What a new recording says about the machine that makes it. */
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/data/header.h"

static const char *cpu_model(struct arena *arena)
{
	AUTO_FCLOSE FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	while (cpuinfo && getline(&line, &size, cpuinfo) > 0) {
		const char *value = strstr(line, ": ");

		if (value && text__starts_with(line, "model name"))
			return arena__strndup(arena, value + 2, strcspn(value + 2, "\n"));
	}
	return NULL;
}

void header__describe_host(struct header *header, char *const *command_line)
{
	struct arena *arena = &header->arena;
	struct utsname host;
	struct sysinfo system;

	if (!uname(&host)) {
		header->hostname = arena__strdup(arena, host.nodename);
		header->os_release = arena__strdup(arena, host.release);
		header->arch = arena__strdup(arena, host.machine);
	}
	if (!sysinfo(&system))
		header->total_memory_kb = (uint64_t)system.totalram * system.mem_unit / 1024;
	header->version = "profiler " PROFILER_VERSION;
	header->cpu_description = cpu_model(arena);
	header->cpus_available = get_nprocs_conf();
	header->cpus_online = get_nprocs();
	for (char *const *word = command_line; word && *word; word++)
		vec__push(&header->command_line, arena__strdup(arena, *word));

	header->sample_clock_ns = clock__now();
	header->wall_clock_ns = clock__wall();
}
