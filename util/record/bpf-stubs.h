/*
 * An event can have one BPF program, and children inherit it only if it was there when they were
 * forked. But the programs that read a language's frames take long to load, and most recordings
 * need none. So each event gets a stub at once, which jumps through a table to the first of them
 * that has been loaded. Such a jump never returns, so each program ends with one to the next.
 */
#pragma once

#include "util/event/evlist.h"
#include "util/record/bpf-slots.h"

/* The kernel wants another type of program for each of these. */
enum bpf_hook { HOOK_SAMPLE, HOOK_TRACEPOINT, HOOK_PROBE, HOOK_COUNT };

/* A zeroed one has none yet. */
struct bpf_stubs {
	struct bpf_stub {
		int program, jump_table;
		bool is_loaded, is_attached;
	} by_hook[HOOK_COUNT];
};

#ifdef BPF_PROGRAMS

/* @evsel is open. The stub stays until it is closed. Fails if this kernel or user has no BPF. */
struct error *bpf_stubs__attach(struct bpf_stubs *stubs, const struct evsel *evsel);

/* @program is a descriptor. Any thread may call this once all events are attached. */
struct error *bpf_stub__jump_to(const struct bpf_stub *stub, enum bpf_slot slot, int program);

#endif

void bpf_stubs__deinit(struct bpf_stubs *stubs);
