/*
 * When a probe cannot read a number, the kernel records 0 or an earlier value. It tells of failure
 * only for strings. So a number behind a pointer is read once more, as a string:
 *
 *	count=+8(%di):s32 label=+0(%si):string _2__read=+11(%di):string
 *
 * The checks come last, where a long one takes no room from a real string. That named _N__read is
 * of the Nth field before the first check.
 */
#pragma once

#include <event-parse.h>

#include "util/base/strbuf.h"

/* Where a dynamic field's word keeps the place and the length of its contents. */
enum { DYNAMIC_OFFSET_MASK = 0xffff, DYNAMIC_LENGTH_SHIFT = 16 };

bool tep_field__is_read_check(const struct tep_format_field *field);

/* Whether @field has a check, and that failed in @data, which must fit the event's format. */
bool tep_field__is_unread(const struct tep_format_field *field, const char *data);

/* Appends @text, which is what @event prints for @data, with no checks and no unread numbers. */
void read_checks__apply(const struct tep_event *event, const char *data, const char *text,
			struct strbuf *out);
