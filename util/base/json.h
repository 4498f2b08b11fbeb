/*
 * Streams JSON through yajl. Inside an object, give each value its @key; elsewhere pass NULL.
 * Strings are made printable first, and slashes are escaped so that none can end a <script>.
 */
#pragma once

#include "util/base/cleanup.h"

struct json;

/* Write errors stay on @out, for the caller's ferror(). */
struct json *json__new(FILE *out);
void json__free(struct json *json);
DEFINE_AUTO(json);

void json__begin_object(struct json *json, const char *key);
void json__end_object(struct json *json);
void json__begin_array(struct json *json, const char *key);
void json__end_array(struct json *json);

/* A NULL @text, like a @number that is not finite, gives null. */
void json__string(struct json *json, const char *key, const char *text);
void json__double(struct json *json, const char *key, double number);
void json__integer(struct json *json, const char *key, int64_t number);
void json__bool(struct json *json, const char *key, bool value);
void json__null(struct json *json, const char *key);
