/* Answers in the format of binutils' addr2line. */
#pragma once

#include "util/dwarf/srcline.h"

struct addr2line_format {
	bool addresses;
	bool functions;
	bool inlines;
	bool demangle;
	bool basenames;
	bool pretty;
};

void addr2line__print(const struct addr2line_format *format, struct dso *dso,
		      const struct srcline_query *query);
