/* The records that are not samples, in the text of `perf script`, which BOLT and AutoFDO parse. */
#pragma once

#include "util/base/strbuf.h"
#include "util/data/reader.h"

struct shown_records {
	bool maps, tasks, switches, losses, cgroups;
};

bool shown_records__have(const struct shown_records *shown, const struct record *record);

/* Appends what follows the time on @record's line. */
void script__put_record(const struct record *record, struct strbuf *out);

/* Prints each of the kernel's records in @reader, with its time and size. No name is looked up. */
struct error *records__dump(struct reader *reader);
