/* Arithmetic, sorting and memory traffic. Usage: gate_workload ROUNDS */
#include <stdint.h>
#include <stdlib.h>

enum { VALUES = 1 << 20, SORTED = 4000, STEPS = 100000 };

static uint32_t values[VALUES];

static __attribute__((noinline)) void scramble(uint32_t seed)
{
	for (int i = 0; i < STEPS; i++) {
		seed = seed * 1664525 + 1013904223;
		values[i % SORTED] = seed ^= seed >> 15;
	}
}

static __attribute__((noinline)) void scatter(uint32_t seed)
{
	for (uint32_t i = 0; i < STEPS; i++)
		values[(seed + i * 40503) % VALUES] += i;
}

static int compare(const void *first, const void *second)
{
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	for (long round = argc > 1 ? strtol(argv[1], NULL, 0) : 0; round > 0; round--) {
		scramble(round);
		qsort(values, SORTED, sizeof(*values), compare);
		scatter(round);
	}
	return 0;
}
