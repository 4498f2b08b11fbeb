/* Matching the names that people type against those of functions and source files. */
#pragma once

#include "util/base/strbuf.h"

/*
 * A function's name as typed. It may leave out leading namespaces, template arguments and
 * parameters; "::" in front anchors it. It may also be a mangled name, or a glob.
 */
struct name_pattern {
	const char *typed;
	struct strbuf plain; /* without blanks */
	struct strbuf stem; /* the last name in it, such as "get" for ns::K<int>::get(long) */
	bool is_glob, has_templates, has_parameters;
};

void name_pattern__init(struct name_pattern *pattern, const char *typed);
void name_pattern__deinit(struct name_pattern *pattern);

/* A quick test that is true of every match: whether @name, mangled or not, holds the stem. */
bool name_pattern__might_match(struct name_pattern *pattern, const char *name);

/* @signature is a C name, or a qualified C++ or Rust name as name__signature() gives it. */
bool name_pattern__matches(struct name_pattern *pattern, const char *signature);

/* @symbol, demangled if need be, with parameters but no return type. The caller frees it. */
char *name__signature(const char *symbol);

/* Appends @symbol as its programmer wrote it, without parameters. */
void name__add_readable(const char *symbol, struct strbuf *out);

/* Appends at most @longest characters that the kernel accepts in a name: ns::K::get is ns_K_get. */
void name__as_identifier(const char *name, size_t longest, struct strbuf *out);

/* Whether the typed @name is @path, or the last components of it. */
bool name__is_file(const char *name, const char *path);

/* How many letters, digits and underscores @text starts with. */
size_t name__identifier_length(const char *text);

/* The length of the operator's name that @text starts with, such as "operator<<"; or 0. */
size_t name__operator_length(const char *text);

/* 1 for a bracket that opens parameters or template arguments, -1 for one that closes, else 0. */
static inline int name__nesting(char character)
{
	return (character == '(' || character == '<') - (character == ')' || character == '>');
}
