/*
 * Preloaded into the profiler, this makes system calls answer as on the machine that $MACHINE
 * names. Its hardware events all count a task's nanoseconds.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The types in the made-up sysfs. CPU 0 is of the first kind, and CPU 1 of the second. */
enum { CORE_PMU = 4, ATOM_PMU = 10 };

static bool is(const char *machine)
{
	const char *wanted = getenv("MACHINE");

	return wanted && !strcmp(wanted, machine);
}

/* An event that is bound to a CPU runs only while its task is there, as on a hybrid machine. */
static int bind_to_kind(const struct perf_event_attr *attr, long *cpu)
{
	int own_cpu = attr->config >> 32 == ATOM_PMU;

	if (own_cpu && (attr->config & 0xff) == PERF_COUNT_HW_BUS_CYCLES)
		return ENOENT;
	if ((int)*cpu >= 0 && ((int)*cpu > 0) != own_cpu)
		return ENOENT;
	if ((int)*cpu < 0)
		*cpu = own_cpu;
	return 0;
}

static int refusal(const struct perf_event_attr *attr, long *cpu)
{
	if (is("4.18"))
		return attr->ksymbol || attr->build_id || attr->cgroup ||
				       attr->read_format & PERF_FORMAT_LOST ?
			       EINVAL :
			       0;
	if (attr->type != PERF_TYPE_HARDWARE)
		return 0;
	if (is("no-counters"))
		return ENOENT;
	if (is("imprecise"))
		return attr->precise_ip ? EOPNOTSUPP : 0;
	if (is("amd") && attr->precise_ip)
		return attr->precise_ip > 2 ? EOPNOTSUPP : attr->exclude_guest ? EINVAL : 0;
	return is("hybrid") ? bind_to_kind(attr, cpu) : 0;
}

long syscall(long sysno, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr attr;
	long words[6];
	va_list args;

	va_start(args, sysno);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(args, long);
	va_end(args);

	if (is("4.18") && sysno >= SYS_pidfd_send_signal) {
		errno = ENOSYS;
		return -1;
	}
	if (sysno == SYS_perf_event_open) {
		attr = *(struct perf_event_attr *)words[0];
		if (is("hybrid") && (attr.type == CORE_PMU || attr.type == ATOM_PMU)) {
			attr.config = (__u64)attr.type << 32;
			attr.type = PERF_TYPE_HARDWARE;
		}
		if ((errno = refusal(&attr, &words[2])))
			return -1;
		if (attr.type == PERF_TYPE_HARDWARE) {
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = PERF_COUNT_SW_TASK_CLOCK;
			attr.precise_ip = 0;
		}
		words[0] = (long)&attr;
	}
	return real(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}
