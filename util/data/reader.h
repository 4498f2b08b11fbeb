/* Reads perf.data in any of its forms as one stream of records in time order. */
#pragma once

#include "util/base/feedback.h"
#include "util/data/queue.h"

struct reader;

/* @path is a file, a directory of `perf record --threads`, or "-" for standard input. */
struct error *reader__open(const char *path, struct feedback *feedback, struct reader **reader);
/* Another reader of the same recording, from its start and with no warnings. Fails for a pipe. */
struct error *reader__reopen(const struct reader *reader, struct reader **again);
void reader__free(struct reader *reader);
DEFINE_AUTO(reader);

/* In pipe mode, events and files may be added to the header as the records go by. */
const struct header *reader__header(const struct reader *reader);

/*
 * Sets @record to the next one, valid until the next call, or to NULL at the end. A file that was
 * cut or never finished ends after its last whole record, with one warning. Samples come whole:
 * deferred user chains are joined, LBR call stacks are call chains, and a group read is one
 * sample for each member that advanced. Reports progress; fails with ECANCELED if told to stop.
 */
struct error *reader__next(struct reader *reader, const struct record **record);

/*
 * After a lasting record, some that are known to follow it, and that last too. The caller may take
 * whole samples from the front.
 */
struct record_span *reader__ready(struct reader *reader);

/* While it @is_loose, samples are in order only with other kinds of record, and not among
 * themselves. */
void reader__loosen(struct reader *reader, bool is_loose);

/* In bytes, of all its files; 0 for a pipe. */
uint64_t reader__size(const struct reader *reader);
uint64_t reader__position(const struct reader *reader);

/* How many records of each PERF_RECORD_* type have been read, by type. */
const struct u64_map *reader__record_counts(const struct reader *reader);
