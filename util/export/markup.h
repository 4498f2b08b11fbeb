/* What the SVG and the page share. */
#pragma once

#include "util/base/json.h"
#include "util/export/flame.h"

/* Writes the first @length bytes of printable @text so that they stay text, in an attribute too. */
void markup__write(const char *text, size_t length, FILE *out);

/* Writes JSON so that nothing in it is markup, in HTML or in XML. */
void markup__write_json(const struct strbuf *text, FILE *out);

/* Appends ever shorter forms of @name that lose arguments or scopes, but no part of a word. */
void markup__labels(const char *name, struct words *labels);

/* Writes the members by which page/text.js labels @frame, and page/pattern.js finds it. */
void markup__write_names(const struct flame_frame *frame, struct json *json);

/* Writes the arrays "depth" and "function", for the nodes in @order. */
void markup__write_tree(const struct flame *flame, const struct u32_vec *order, struct json *json);
