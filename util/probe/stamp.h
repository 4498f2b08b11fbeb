/*
 * The kernel knows a probe by a file and an offset. If the file is rebuilt, the probe is silent; if
 * it is overwritten, the probe lands in other code, perhaps in the middle of an instruction. So we
 * note what each probe's file was, in a folder that lasts as long as probes do: until a reboot.
 */
#pragma once

#include "util/event/evlist.h"
#include "util/probe/registry.h"

/* Notes the files of probes that have just been set. */
struct error *probes__stamp(const struct probes *probes);
void probe__remove_stamp(const struct probe *probe);

/* False also for a probe that another tool has set. */
bool probe__is_stale(const struct probe *probe);

/* Fails if the tracepoint @name, as in "GROUP:EVENT", is a stale probe among @probes. */
struct error *probes__check_event(const struct probes *probes, const char *name);

/* Fails if one of the events that the last spec added is a stale probe. */
struct error *evlist__check_probes(const struct evlist *evlist);
