/*
 * Cache lines that several threads use while one of them writes. If no byte that one writes is used
 * by another, the sharing is *false*: only the layout of the data makes the threads wait.
 */
#pragma once

#include "util/profile/table.h"

/* The keys that a table needs for this, in this order. */
#define SHARING_KEYS "tgid,dcacheline,doffset,tid,op,symbol_daddr,symbol,srcline"

enum { SHARING_FIRST_SHOWN_KEY = 2 }; /* those before it name the line */

struct shared_line {
	struct u32_vec rows; /* by offset, and then heaviest first */
	struct weight weight;
	uint32_t threads;
	bool is_false;
};

struct shared_lines VEC_MEMBERS(struct shared_line);

/* The heaviest first. */
struct shared_lines table__shared_lines(const struct table *table);
void shared_lines__deinit(struct shared_lines *lines);
