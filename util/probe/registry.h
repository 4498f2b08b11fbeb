/* The kernel's lists of probes, in tracefs. They are shared by the whole machine. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/strbuf.h"

/* Of the name of an event that fires when a function returns. */
#define RETURN_SUFFIX "__return"

/* One line of a list: "p:GROUP/EVENT PLACE ARGUMENTS". */
struct probe {
	const char *group, *event;
	const char *place; /* PATH:OFFSET; in the kernel, [MODULE:]SYMBOL+OFFSET */
	const char *arguments; /* each after a space */
	bool in_kernel, is_return;
};

/* A zeroed list is empty. */
struct probes {
	VEC(struct probe) list;
	struct arena strings;
};

void probes__deinit(struct probes *probes);

/* NULL if there is none. */
const struct probe *probes__find(const struct probes *probes, const char *group, const char *event);

/*
 * An event may be set in several places. Whether @probe, one of @probes, is the first of its own.
 */
static inline bool probes__is_first(const struct probes *probes, const struct probe *probe)
{
	return probes__find(probes, probe->group, probe->event) == probe;
}

/* Whether the arguments have the same names and types, as those of one event must. */
bool probe__has_same_fields(const struct probe *probe, const struct probe *other);

/* Appends the lines of a list that are probes. */
void probes__parse(struct probes *probes, const char *text, bool in_kernel);

/* Appends the probes that are set now. */
struct error *probes__read(struct probes *probes);

/* Sets all of @probes, or none. */
struct error *probes__install(const struct probes *probes);

/* Removes its whole event. */
struct error *probe__remove(const struct probe *probe);

/* The list, and the line to write to it, for doing that later. The caller frees the line. */
struct error *probe_list__open(bool in_kernel, int *fd);
char *probe__removal(const struct probe *probe);

/* Appends its line, without the newline. */
void probe__format(const struct probe *probe, struct strbuf *out);
