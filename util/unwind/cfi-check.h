/*
 * The CFI of assembly is written by hand, and often leaves out or miscounts a move of the stack
 * pointer. What it then takes for the return address may well be one, left by an earlier call.
 *
 * To decode every function would cost more than to unwind it. So the instructions are compared with
 * the CFI where frames are made: just before a row begins, and just after.
 */
#pragma once

#include "util/unwind/dataflow.h"
#include "util/unwind/rule.h"

/* For one binary. A zeroed one is empty. */
struct cfi_check {
	/* Not only rows that give no frame. That would add a fifth to the time of a report. */
	bool of_all_rows;
	struct u64_map limits; /* by the end of a row, where it stops being true */
};

/* Whether the instructions contradict @row, which covers @address and amounts to @rule. */
bool cfi_check__refutes(struct cfi_check *check, struct cfi *cfi, const struct code_view *code,
			Dwarf_Frame *row, const struct rule *rule, uint64_t address);
