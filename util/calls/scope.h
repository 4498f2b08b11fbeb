/* What filters make of a call, given the calls around it. The agent and the readers share this. */
#pragma once

#include "util/base/compiler.h"

/* What the filters say about a function by itself. */
enum call_marks {
	MARK_SELECTED = 1 << 0, /* -F */
	MARK_EXCLUDED = 1 << 1, /* -N */
	MARK_HIDDEN = 1 << 2, /* not shown, though its callees may be */
};

/* How many more levels of calls are shown, or one of these. */
typedef int32_t call_scope;

enum {
	SCOPE_UNSELECTED = 0, /* nothing is shown until a selected function is called */
	SCOPE_EXCLUDED = -1, /* nothing is shown at all */
	SCOPE_UNLIMITED = INT32_MAX,
};

/* Moves @scope into a call, and tells whether that call is shown. @depth is the limit of -D. */
static inline bool call_scope__enter(call_scope *scope, unsigned int marks, call_scope depth)
{
	if (unlikely(marks & MARK_EXCLUDED))
		*scope = SCOPE_EXCLUDED;
	else if (unlikely(marks & MARK_SELECTED) && *scope != SCOPE_EXCLUDED)
		*scope = depth;
	if (unlikely(*scope <= SCOPE_UNSELECTED || (marks & MARK_HIDDEN)))
		return false;
	--*scope;
	return true;
}
