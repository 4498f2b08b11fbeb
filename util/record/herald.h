/*
 * Announces mappings from a thread of its own. Whoever hears of one opens its file, which must be
 * done while the process lives, but may take longer than a ring can wait.
 */
#pragma once

#include "util/data/header.h"

typedef void mapping_listener(void *context, const struct record *record);

struct herald;

/* @header describes the records, and must outlive the herald. */
struct error *herald__start(const struct header *header, mapping_listener *listener, void *context,
			    struct herald **result);

/* Mappings that have not been announced yet never will be. */
void herald__free(struct herald *herald);
DEFINE_AUTO(herald);

/* Never waits for the listener. Records other than mappings are ignored. */
void herald__post(struct herald *herald, const struct perf_event_header *bytes);
