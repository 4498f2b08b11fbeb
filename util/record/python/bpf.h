/* Reads Python's frames in the kernel, as each sample is taken. It needs root and Linux 5.17. */
#pragma once

#include "util/record/bpf-stubs.h"
#include "util/record/python/inbox.h"

struct python_bpf;

/* Fails, saying why, if this build cannot use BPF. */
struct error *python_bpf__new(struct bpf_stubs *stubs, struct python_bpf **result);
void python_bpf__free(struct python_bpf *bpf);

/* As bpf_stubs__attach(). */
struct error *python_bpf__attach(struct python_bpf *bpf, const struct evsel *evsel);

/*
 * Loads the program, after all events are attached, with room for @rate samples a second on
 * each CPU. The functions below need it.
 */
struct error *python_bpf__load(struct python_bpf *bpf, uint64_t rate);

void python_bpf__add_process(struct python_bpf *bpf, const struct python_process_key *key,
			     const struct python_process *process);
bool python_bpf__find_process(struct python_bpf *bpf, const struct python_process_key *key,
			      struct python_process *process);

/* Moves the messages that have come to @inbox, and has later walks use its salt. */
void python_bpf__collect(struct python_bpf *bpf, struct python_inbox *inbox);
