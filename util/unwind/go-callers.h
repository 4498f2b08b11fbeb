/*
 * The Go callers of C code that has used the frame pointer for something else, as cgo's own
 * wrappers do. The goroutine's stack is not in the sample, and reading it later would show other
 * calls. But Go leaves the *depth* of that stack on the one that C runs on, and its table has each
 * frame's size.
 *
 * So every path of calls in the binary that ends at this C function and has that depth is a
 * candidate. What all of them share is certain. A function whose address is taken may have been
 * called from anywhere, so nothing is known beyond it, unless the depth says that it is the first.
 */
#pragma once

#include "util/base/hash.h"
#include "util/symbol/dso.h"

/* For one binary. A zeroed one is empty. */
struct go_callers {
	bool is_indexed;
	struct u64_entries references; /* by function: a call's end, or 0 if its address is taken */
	uint64_t runtime_main, goexit;
	int64_t main_depth; /* at which the runtime calls main.main */
	struct u64_map known; /* by C function and depth, an index in @paths */
	VEC(struct go_path) paths;
};

struct go_path {
	struct u64_vec returns; /* addresses in the dso, innermost first */
	bool is_whole;
};

/*
 * The callers of runtime.asmcgocall on x86-64. It is at @address with its stack pointer @depth
 * bytes into the goroutine's stack, and has called @callee, which is NULL if it has no name.
 */
const struct go_path *go_callers__find(struct go_callers *callers, struct dso *dso,
				       uint64_t address, uint64_t depth,
				       const struct symbol *callee);

void go_callers__deinit(struct go_callers *callers);
