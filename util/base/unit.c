#include "util/base/unit.h"

#include <math.h>

static const struct {
	const char *name;
	double step;
	const char *multiples[6]; /* each is @step times the one before; ends with NULL */
} units[] = {
	[UNIT_COUNT] = { "count", 1, { "" } },
	[UNIT_NANOSECONDS] = { "nanoseconds", 1000, { " ns", " us", " ms", " s" } },
	[UNIT_BYTES] = { "bytes", 1024, { " B", " KiB", " MiB", " GiB", " TiB" } },
};

const char *unit__name(enum unit unit)
{
	return units[unit].name;
}

static int decimals_for(double amount)
{
	return fabs(amount) < 9.995 ? 2 : fabs(amount) < 99.95 ? 1 : 0;
}

void unit__format(enum unit unit, double amount, struct strbuf *out)
{
	const char *const *first = units[unit].multiples, *const *multiple = first;

	for (; multiple[1] && round(fabs(amount)) >= units[unit].step; multiple++)
		amount /= units[unit].step;
	strbuf__printf(out, "%.*f%s", multiple == first ? 0 : decimals_for(amount), amount,
		       *multiple);
}
