/* Spins with a word of the interpreter's memory overwritten, and then puts it back. */
#include <stdint.h>

static volatile long sink;

__attribute__((noinline)) void spin_corrupted(void)
{
	for (long i = 0; i < 40000000; i++)
		sink++;
}

void corrupt(volatile uintptr_t *word, uintptr_t value)
{
	uintptr_t kept = *word;

	*word = value;
	spin_corrupted();
	*word = kept;
}
