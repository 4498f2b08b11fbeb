/* A sample that a tracer takes of a thread that it has stopped. */
#pragma once

#include "arch/registers.h"
#include "util/python/protocol.h"
#include "util/record/sampling.h"

/* Sent only as far as its stack goes. */
struct python_sample {
	struct python_message head;
	uint32_t pid;
	uint64_t time, period;
	uint64_t ip;
	uint64_t registers[64]; /* as in a record, by the event's sample_regs_user */
	uint64_t stack_size;
	uint8_t stack[LARGEST_STACK_COPY];
};

/*
 * Fills in what @attr asks for of the registers and the stack of @sample's thread, and gives the
 * thread's @pointer. @first_stack is where the stack of the process's first thread starts.
 */
bool python_sample__take(struct python_sample *sample, const struct perf_event_attr *attr,
			 uint64_t first_stack, uint64_t *pointer);

/* The record points into @sample. */
struct record python_sample__record(const struct python_sample *sample,
				    const struct perf_event_attr *attr, uint32_t event);
