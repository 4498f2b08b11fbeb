/*
 * Streams JSON through yajl. Inside an object, give each value its @key; elsewhere pass NULL.
 * Strings are made printable first, and slashes are escaped so that none can end a <script>.
 */
#pragma once

#include "util/base/strbuf.h"

struct json;

/* Write errors stay on @out, for the caller's ferror(). */
struct json *json__new(FILE *out);
struct json *json__new_in(struct strbuf *text);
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

/* A position in some array; null for NO_HANDLE. */
void json__index(struct json *json, const char *key, uint32_t index);

/* An array, for which @write is run with @item pointing to each of @vec's items. */
#define JSON_ARRAY(json, key, item, vec, write) \
	do {                                    \
		json__begin_array(json, key);   \
		vec__for_each(item, vec)        \
			write;                  \
		json__end_array(json);          \
	} while (0)
