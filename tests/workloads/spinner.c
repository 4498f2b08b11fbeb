/* Spends its time in a function named by -DSPIN, for as many milliseconds as its argument says. */
#include <stdlib.h>
#include <time.h>

#ifndef SPIN
#define SPIN spin
#endif

static volatile unsigned long total;

__attribute__((always_inline)) static inline void churn(unsigned long round)
{
	total += round * round; /* the hot line */
}

__attribute__((noinline)) static void SPIN(void)
{
	for (unsigned long round = 0; round < 200000; round++)
		churn(round);
}

int main(int argc, char **argv)
{
	long milliseconds = argc > 1 ? atol(argv[1]) : 60;

	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
		SPIN();
	return 0;
}
