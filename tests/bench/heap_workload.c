/* "loop" times pairs of malloc and free. "sites" allocates 200 MB at each of two places. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static __attribute__((noinline)) void small(void)
{
	for (int i = 0; i < 2000000; i++)
		free(malloc(100));
}

static __attribute__((noinline)) void large(void)
{
	for (int i = 0; i < 500; i++)
		free(malloc(400000));
}

int main(int argc, char **argv)
{
	double began = now();

	if (argc > 1 && !strcmp(argv[1], "sites")) {
		small();
		large();
		return 0;
	}
	for (unsigned int i = 0; i < 100000000; i++)
		free(malloc(16 + i % 8 * 16));
	printf("%f\n", now() - began);
	return 0;
}
