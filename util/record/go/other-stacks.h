/*
 * A thread of Go has two stacks: its goroutine's, and its own, on which C runs. A sample has a copy
 * of only one, and C need not keep the frame pointer that would lead the kernel to the other. So a
 * BPF program copies that too, as the sample is taken. It needs root, Linux 5.15 and x86-64.
 */
#pragma once

#include "util/record/stage.h"

struct other_stacks;

struct other_stacks *other_stacks__new(struct stage_context *context);
void other_stacks__free(struct other_stacks *stacks);

/* Once the events are open. Without BPF nothing is copied, and that is no error. */
void other_stacks__start(struct other_stacks *stacks);

/* Begins copying if @record maps a Go program that can call C. Any thread may call this. */
void other_stacks__follow(struct other_stacks *stacks, const struct record *record);

/* Takes in the copies that have come. */
void other_stacks__collect(struct other_stacks *stacks);

/* For unwinding the sample @record, if there is a copy for it; else NULL. Samples come in order. */
struct runtime_walker *other_stacks__walker(struct other_stacks *stacks,
					    const struct record *record);
