#include "util/base/json.h"

#include <math.h>
#include <yajl/yajl_gen.h>

#include "util/base/hash.h"
#include "util/base/text.h"

struct json {
	yajl_gen generator;
	struct strbuf scratch;
};

static void write_out(void *out, const char *bytes, size_t size)
{
	fwrite_unlocked(bytes, 1, size, out);
}

static void append(void *text, const char *bytes, size_t size)
{
	strbuf__add(text, bytes, size);
}

static struct json *new_json(yajl_print_t print, void *out)
{
	struct json *json = NEW(struct json);

	json->generator = mem__check(yajl_gen_alloc(NULL));
	yajl_gen_config(json->generator, yajl_gen_print_callback, print, out);
	yajl_gen_config(json->generator, yajl_gen_escape_solidus, 1);
	return json;
}

struct json *json__new(FILE *out)
{
	return new_json(write_out, out);
}

struct json *json__new_in(struct strbuf *text)
{
	return new_json(append, text);
}

void json__free(struct json *json)
{
	if (!json)
		return;
	yajl_gen_free(json->generator);
	strbuf__deinit(&json->scratch);
	free(json);
}

static void put_string(struct json *json, const char *text)
{
	text = text__printable(&json->scratch, text);
	yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

static yajl_gen after_key(struct json *json, const char *key)
{
	if (key)
		put_string(json, key);
	return json->generator;
}

void json__begin_object(struct json *json, const char *key)
{
	yajl_gen_map_open(after_key(json, key));
}

void json__end_object(struct json *json)
{
	yajl_gen_map_close(json->generator);
}

void json__begin_array(struct json *json, const char *key)
{
	yajl_gen_array_open(after_key(json, key));
}

void json__end_array(struct json *json)
{
	yajl_gen_array_close(json->generator);
}

void json__string(struct json *json, const char *key, const char *text)
{
	yajl_gen generator = after_key(json, key);

	if (text)
		put_string(json, text);
	else
		yajl_gen_null(generator);
}

void json__double(struct json *json, const char *key, double number)
{
	char digits[32];

	/* yajl would print twenty digits, and so show 0.1 as 0.10000000000000000555. */
	if (isfinite(number))
		yajl_gen_number(after_key(json, key), digits,
				snprintf(digits, sizeof(digits), "%.15g", number));
	else
		json__null(json, key);
}

void json__integer(struct json *json, const char *key, int64_t number)
{
	yajl_gen_integer(after_key(json, key), number);
}

void json__bool(struct json *json, const char *key, bool value)
{
	yajl_gen_bool(after_key(json, key), value);
}

void json__null(struct json *json, const char *key)
{
	yajl_gen_null(after_key(json, key));
}

void json__index(struct json *json, const char *key, uint32_t index)
{
	if (index == NO_HANDLE)
		json__null(json, key);
	else
		json__integer(json, key, index);
}
