/*
 * Writes perf.data. Whatever was added before the last writer__end_round() can be read back,
 * even if the process is killed or the disk fills. One thread at a time may use a writer.
 */
#pragma once

#include "util/data/header.h"

struct writer;

struct writer_options {
	/* "-" for standard output. That, a FIFO and a device get perf's pipe mode. */
	const char *path;
	int compression_level; /* of zstd; 0 for none */
};

/*
 * Starts a recording under a temporary name, with mode 0600. @header must outlive the writer,
 * and hold all its events and tracing data by now. Ignore SIGPIPE and SIGXFSZ to get errors.
 */
struct error *writer__open(const struct writer_options *options, struct header *header,
			   struct writer **writer);

/*
 * Gives the recording its name, and moves an earlier one to NAME.old. Call this when nothing can
 * stop the recording from starting any more.
 */
struct error *writer__publish(struct writer *writer);

/* Adds a record that was synthesized or changed; see record__compose(). */
struct error *writer__add(struct writer *writer, const struct record *record);

/* Adds @file to the header, and to the stream in case the recording is never finished. */
struct error *writer__add_file(struct writer *writer, const struct recorded_file *file);

/*
 * Promises that no later record is older than those before the previous round, and hands all
 * that was added to the kernel. Costs nothing if nothing was added.
 */
struct error *writer__end_round(struct writer *writer);

/* Writes the feature sections, and publishes the recording if that is still to do. */
struct error *writer__finish(struct writer *writer);

/* The bytes written so far, and what they would be without compression. */
uint64_t writer__size(const struct writer *writer);
uint64_t writer__uncompressed_size(const struct writer *writer);

/* Removes a recording that was never published. */
void writer__free(struct writer *writer);
DEFINE_AUTO(writer);
