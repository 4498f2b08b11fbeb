/*
 * What a user searches for. It matches any text that holds it, either as it is or as an extended
 * regular expression: "operator()" and "^parse_.*list" both find what they seem to. Case is ignored
 * unless it has a capital.
 *
 * The page follows the same rules, in util/export/page/pattern.js.
 */
#pragma once

#include <regex.h>

#include "util/base/cleanup.h"

struct pattern {
	regex_t expressions[2]; /* the text as it is, and as an expression if it is one */
	size_t count;
	bool wants_paths;
};

/* Blanks around @text do not count. With nothing else, it matches nothing. */
void pattern__init(struct pattern *pattern, const char *text);
void pattern__deinit(struct pattern *pattern);

/* @text may be NULL. */
bool pattern__matches(const struct pattern *pattern, const char *text);

/* Whether any of the three matches. The folders of @file count only if the pattern has a slash. */
bool pattern__matches_function(const struct pattern *pattern, const char *name, const char *dso,
			       const char *file);
