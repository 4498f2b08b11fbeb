#include "util/event/old-kernels.h"

#include <errno.h>

#include "util/event/open.h"

static const struct attr_part {
	const char *since;
	const char *purpose; /* NULL if we get the same result in another way */
	struct perf_event_attr bits;
} parts[] = {
	{ "5.1", NULL, { .ksymbol = true } },
	{ "5.7", "recording cgroups", { .sample_type = PERF_SAMPLE_CGROUP, .cgroup = true } },
	{ "5.11", "sampling page sizes", { .sample_type = PERF_SAMPLE_DATA_PAGE_SIZE } },
	{ "5.12", NULL, { .build_id = true } },
	{ "5.12", "sampling latencies in parts", { .sample_type = PERF_SAMPLE_WEIGHT_STRUCT } },
	{ "5.13", "following only threads", { .inherit_thread = true } },
	{ "5.13", "signalling on samples", { .sigtrap = true, .remove_on_exec = true } },
	{ "6.0", NULL, { .read_format = PERF_FORMAT_LOST } },
};

/* Sets or clears all of @part's bits. Returns whether any was set before. */
static bool switch_part(struct perf_event_attr *attr, const struct attr_part *part, bool on)
{
	const uint8_t *bits = (const uint8_t *)&part->bits;
	uint8_t *bytes = (uint8_t *)attr;
	bool was_set = false;

	for (size_t i = 0; i < sizeof(*attr); i++) {
		was_set |= bytes[i] & bits[i];
		bytes[i] = on ? bytes[i] | bits[i] : bytes[i] & ~bits[i];
	}
	return was_set;
}

/* The kernel's version would not tell, since distributions bring features back to old ones. */
static bool kernel_lacks(const struct attr_part *part)
{
	struct perf_event_attr trial = event_attr__dummy();

	trial.inherit = true;
	switch_part(&trial, part, true);
	return event_attr__try(&trial) == EINVAL;
}

struct error *event_attr__fit_kernel(struct perf_event_attr *attr, bool *changed)
{
	array__for_each(part, parts) {
		struct perf_event_attr without = *attr;

		if (!switch_part(&without, part, false) || !kernel_lacks(part))
			continue;
		if (part->purpose)
			return error__new("%s needs Linux %s or later", part->purpose, part->since);
		*attr = without;
		*changed = true;
	}
	return NULL;
}
