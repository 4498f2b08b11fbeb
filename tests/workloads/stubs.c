/* Calls through every kind of PLT stub: lazy, by a pointer that is also taken, and indirect. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int plain_answer(void)
{
	return 42;
}

static int (*pick_answer(void))(void)
{
	return plain_answer;
}

int answer(void) __attribute__((ifunc("pick_answer")));

void (*volatile release)(void *);

int main(int argc, char **argv)
{
	char *copy = strdup(argv[argc - 1]);

	release = free;
	printf("%zu %d\n", strlen(copy), answer());
	free(copy);
	return 0;
}
