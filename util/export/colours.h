/* The colours of the SVG and of the page. */
#pragma once

#include "util/base/json.h"
#include "util/export/flame.h"
#include "util/profile/activity.h"

/* As "#rrggbb", for a light and for a dark background. Dark text can be read on both. */
struct colours {
	char light[8], dark[8];
};

struct colours colours__of_frame(const struct flame_frame *frame);
struct colours colours__of_state(enum lane_state state);
struct colours colours__of_span(void);
struct colours colours__of_heap(void);
struct colours colours__of_match(void);

enum { CHANGE_SHADES = 5 };

/* Red for a @verdict of 1 and blue for -1, stronger as @shade nears CHANGE_SHADES; grey for 0. */
struct colours colours__of_change(int verdict, unsigned int shade);

/* Writes the pair as an array. */
void colours__write(struct colours colours, const char *key, struct json *json);
