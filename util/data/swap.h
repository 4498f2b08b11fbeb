/* Recordings from a machine of the other byte order. */
#pragma once

#include "util/data/header.h"

void event_attr__swap(struct perf_event_attr *attr);

/* Turns the body of an aligned kernel record, whose own header is in our order already. */
void record_bytes__swap(struct perf_event_header *bytes, const struct header *header);
