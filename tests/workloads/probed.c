/*
 * Passes known values around, for probes to catch. A comment of the form "at NAME" marks a line
 * that tests refer to. With an argument, it also calls into that library.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

#define SEPARATE __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
/* Stops the optimiser from knowing a value, and from dropping it. */
#define HIDE(value) __asm__ volatile("" : "+r"(value))

enum { THREADS = 3 };

enum level { LOW = -1, HIGH = 7 };

struct point {
	long x, y;
};

struct order {
	const char *item;
	char code[8];
	struct point at;
	struct order *next;
	unsigned int urgent : 1, count : 11;
	union {
		short grid[2][3];
		int word;
	};
	const char *notes[2];
};

int total = 1234;
static long history[4] = { 10, 20, 30, 40 };
volatile long sink;

int other_helper(int value);

SEPARATE int scale(int value, unsigned char factor, const char *label) /* at scale */
{
	int product = value * factor;

	HIDE(product);
	sink = product; /* at product */
	sink = (unsigned char)label[0];
	return product + 1;
}

SEPARATE void ship(struct order *order, struct point where)
{
	__asm__ volatile("" : : "r"(order) : "memory"); /* or the caller would not fill it in */
	sink = order->count + where.x + where.y;
	sink = history[total++ & 3]++;
}

SEPARATE void mixed(short before, double ratio, bool flag, enum level level)
{
	sink = (long)(before * ratio) + flag + level;
}

SEPARATE void many(long a, long b, long c, long d, long e, long f, long seventh)
{
	volatile long copies[2] = { a + b + c, d + e + f };

	sink = copies[0] + copies[1] + seventh;
}

INLINED void inner(long depth) /* at inner */
{
	sink = depth; /* at inner_first */
	sink = 1; /* at inner_second */
}

INLINED void middle(long depth) /* at middle */
{
	sink = 2;
	inner(depth + 1); /* at inner_call */
	sink = 3;
}

SEPARATE void nested(long depth) /* at nested */
{
	sink = 4;
	middle(depth);
	sink = 5;
	inner(depth); /* at direct_call */
	sink = 6;
}

SEPARATE void forgetful(long early)
{
	long gone = sink * early;

	sink = gone;
	sink = other_helper(0);
	sink = 7; /* at forgotten */
}

static SEPARATE int helper(int value)
{
	HIDE(value);
	return value + 100;
}

SEPARATE void count_down(int rounds, double ratio, struct point by, const char *label, long c,
			 long d, long stacked)
{
	do
		sink = (long)ratio + by.y + label[0] + c + d + stacked;
	while (--rounds);
}

SEPARATE void *in_thread(void *number)
{
	sink = (long)number;
	return NULL;
}

static int call_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	int (*rate)(const char *, int) = library ? dlsym(library, "rate") : NULL;

	return rate && rate("food", 2) == 7 ? 0 : 1;
}

int main(int argc, char **argv)
{
	struct order second = { .item = "nails", .at = { 5, 6 } };
	struct order first = { .item = "hammer",
			       .code = "H-1",
			       .at = { -3, 4 },
			       .next = &second,
			       .urgent = 1,
			       .count = 1500,
			       .grid = { { 1, 2, 3 }, { 4, 5, 6 } },
			       .notes = { "dry", "fragile" } };
	pthread_t threads[THREADS];
	int one = 1;

	HIDE(one);
	sink = scale(-21, 200, "first");
	ship(&first, (struct point){ 11, -12 });
	mixed(-5, 0.5, true, LOW);
	many(1, 2, 3, 4, 5, 6, 77);
	nested(40);
	sink = helper(one);
	forgetful(9);
	count_down(3, 0.5, (struct point){ 1, 2 }, "loop", 3, 4, 55);
	for (long i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, in_thread, (void *)(i + 1));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return argc > 1 ? call_library(argv[1]) : 0;
}
