/* What other-stack.bpf.c and its loader share. */
#pragma once

#include <stdint.h>

enum { GO_MOST_LAYOUTS = 4, GO_STACK_BYTES = 16 << 10 };

struct go_stack_head {
	uint64_t time;
	uint64_t sampled_sp, sampled_pc; /* in user space: with the time, they name the sample */
	uint64_t start, size;
};

struct go_stack_message {
	struct go_stack_head head;
	uint8_t bytes[GO_STACK_BYTES]; /* only @head.size are sent */
};
