/* The C half of cgo-callbacks.go. Its own thread-local data moves Go's. */
#include <pthread.h>

void back(void);

static __thread volatile long total = 1, zeros[9];

__attribute__((noinline)) long spin(void)
{
	for (long i = 0; i < 30000000; i++) {
		total += zeros[0];
		__asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
	}
	return total;
}

__attribute__((noinline)) long relay(void)
{
	__asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
	back();
	return total;
}

static void *start(void *argument)
{
	relay();
	return argument;
}

void in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, start, NULL);
	pthread_join(thread, NULL);
}
