/* cmocka, with the headers that it needs first, and assertions on our errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "util/base/error.h"

#define TEST(name) static void name(UNUSED void **state)

#define assert_ok(call)                                                    \
	do {                                                               \
		AUTO(error) struct error *error_ = (call);                 \
		if (error_)                                                \
			fail_msg("%s: %s", #call, error__message(error_)); \
	} while (0)

/* @call fails with a message that holds @words. */
#define assert_fails(call, words)                                                      \
	do {                                                                           \
		AUTO(error) struct error *error_ = (call);                             \
		const char *message_ = error_ ? error__message(error_) : "success";    \
		if (!error_ || !strstr(message_, words))                               \
			fail_msg("%s: wanted '%s', got '%s'", #call, words, message_); \
	} while (0)
