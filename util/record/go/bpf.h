/* Loads agent/other-stack.bpf.c, and receives its messages. */
#pragma once

#include "util/record/bpf-stubs.h"
#include "util/record/go/agent/message.h"

struct go_bpf;

/* Gives the open @events their stubs. Fails if this build, kernel or user has no BPF. */
bool go_bpf__attach(struct bpf_stubs *stubs, const struct evlist *events);

/* With room for @rate samples a second on each CPU. NULL if the kernel refuses it. */
struct go_bpf *go_bpf__new(const struct bpf_stubs *stubs, uint64_t rate);
void go_bpf__free(struct go_bpf *bpf);

/* Has threads looked at whose goroutine's address is at @tls_offset from their thread pointer. */
void go_bpf__add_layout(struct go_bpf *bpf, int64_t tls_offset);

typedef int go_stack_receiver(void *context, void *message, size_t size);

/* Calls @receive, which returns 0, for each go_stack_message. Give the same two every time. */
void go_bpf__collect(struct go_bpf *bpf, go_stack_receiver *receive, void *context);
