/*
 * Announces mappings from a thread of its own. Whoever hears of one opens its file, which must be
 * done while the process lives, but may take longer than a ring can wait.
 */
#pragma once

#include "util/data/header.h"

typedef void mapping_listener(void *context, const struct record *record);

struct map_watcher;

/* @header describes the records, and must outlive the map watcher. */
struct error *map_watcher__start(const struct header *header, mapping_listener *listener,
				 void *context, struct map_watcher **result);

/* Mappings that have not been announced yet never will be. */
void map_watcher__free(struct map_watcher *watcher);
DEFINE_AUTO(map_watcher);

/* Never waits for the listener. Records other than mappings are ignored. */
void map_watcher__post(struct map_watcher *watcher, const struct perf_event_header *bytes);
