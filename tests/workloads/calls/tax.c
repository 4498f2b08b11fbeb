/* A plugin. Built with other names for its functions, it is another with the same layout. */
#include <string.h>

#include "traced.h"

TRACED int rate(const char *kind, int zone)
{
	return (int)strlen(kind) + zone + 1;
}

TRACED int total(int price)
{
	return price + price * rate("food", 2) / 100;
}

static __attribute__((constructor)) void setup(void)
{
	rate("", 0);
	NO_TAIL_CALL();
}

int (*const entry)(int price) = total;
