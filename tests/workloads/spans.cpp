/*
 * Calls whose number and least duration are known. Its argument picks the scenario. Build it with
 * -O2, for the tail calls.
 */
#define _SDT_HAS_SEMAPHORES 1
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <sys/sdt.h>
#include <unistd.h>

#define CALLED extern "C" __attribute__((noipa))
#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short

SEMAPHORE shop_order__start_semaphore, shop_order__done_semaphore;

enum { SLOW_MS = 40 };

volatile int sink;
int stock = -7;
static std::jmp_buf landing;

/* One page fault each, so that a sample of page faults is known to lie in its caller's span. */
#define TOUCH(name)                                  \
	CALLED void name(int page)                   \
	{                                            \
		static volatile char pages[1 << 20]; \
		pages[(page + 1) << 13] = 1;         \
	}

TOUCH(touch_in_slow)
TOUCH(touch_in_fast)
TOUCH(touch_outside)

CALLED int request(unsigned int id, const char *path)
{
	if (strcmp(path, "/slow")) {
		touch_in_fast(id);
		return 1;
	}
	touch_in_slow(id);
	usleep(SLOW_MS * 1000);
	return 2;
}

CALLED int thrower(int number)
{
	if (number % 2) {
		usleep(SLOW_MS * 1000);
		throw number;
	}
	return number + 100;
}

CALLED void jumper(int number)
{
	if (number % 2)
		std::longjmp(landing, 1);
	sink = number;
}

CALLED int recurse(int depth)
{
	return depth ? sink = recurse(depth - 1) + 1 : 0;
}

CALLED int nap(int milliseconds)
{
	return usleep(milliseconds * 1000);
}

CALLED int doze(int milliseconds)
{
	usleep(milliseconds * 1000);
	return sink;
}

CALLED int delegate(int milliseconds)
{
	return doze(milliseconds + sink);
}

/* The probes are passed only while their semaphores are raised. */
CALLED void order(const char *item, short change)
{
	if (shop_order__start_semaphore)
		STAP_PROBE4(shop, order__start, item, change, stock, 12);
	if (change < 0)
		usleep(SLOW_MS * 1000);
	if (shop_order__done_semaphore)
		STAP_PROBE(shop, order__done);
}

static void requests()
{
	for (unsigned int id = 0; id < 10; id++) {
		request(id, id == 7 ? "/slow" : "/fast");
		touch_outside(id);
	}
}

static void departures()
{
	for (volatile int number = 0; number < 4; number = number + 1) {
		try {
			thrower(number);
		} catch (int) {
			sink = 0;
		}
		if (!setjmp(landing))
			jumper(number);
	}
	recurse(99);
}

static void tail_calls()
{
	int (*volatile by_pointer)(int) = nap;

	nap(SLOW_MS);
	by_pointer(SLOW_MS);
	by_pointer = delegate;
	by_pointer(SLOW_MS);
	doze(0);
}

int main(int, char **argv)
{
	if (!strcmp(argv[1], "wait")) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	if (!strcmp(argv[1], "departures")) {
		departures();
	} else if (!strcmp(argv[1], "tail-calls")) {
		tail_calls();
	} else if (!strcmp(argv[1], "orders")) {
		order("hammer", 3);
		order("a box\nof nails", -2);
	} else {
		requests();
	}
	return 0;
}
