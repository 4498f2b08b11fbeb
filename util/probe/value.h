/* Follows an expression such as a->b.c[2] to where its value is, at one site. */
#pragma once

#include "util/probe/site.h"

struct value {
	struct type type;
	struct location location;
	const char *symbol; /* of the variable that an address in @location is from */
	uint32_t word_size, bit_offset, bit_size; /* as in struct member */
	bool is_behind_pointer; /* of the program's, which may be a bad one */
};

/* @argument's steps from @variable. A location that is not known is no error. */
struct error *value__of_variable(struct value *value, const struct probe_site *site,
				 struct image *image, struct variable *variable,
				 const struct probe_argument *argument);

/* The same from what the site's function returns, which is in the register RETURN_REGISTER. */
struct error *value__of_return(struct value *value, const struct probe_site *site,
			       struct image *image, const struct probe_argument *argument);

#define RETURN_REGISTER UINT64_MAX
