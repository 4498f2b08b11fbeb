/* Static functions whose parameters the optimiser changes, and whose registers it knows. */
#include "traced.h"

static volatile int sink;

static __attribute__((noinline)) int drops_first(int unused, int used)
{
	(void)unused;
	return sink = used + 1;
}

static __attribute__((noinline)) int has_constant(int always_seven, int varying)
{
	return sink = always_seven * varying;
}

int main(int argc, char **argv)
{
	int a = sink + 100, b = sink + 200, c = sink + 300, d = sink + 400;

	(void)argv;
	/* gcc keeps a to d in registers that a callee is free to change, since these do not. */
	a += drops_first(sink + 50, argc + 10);
	b += has_constant(7, argc + 1);
	c += has_constant(7, argc + 2);
	CHECK(a == 112 && b == 214 && c == 321 && d == 400);
	return 0;
}
