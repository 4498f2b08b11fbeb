/* Spends its time in the larger functions of the C library, on two threads. */
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LINES = 200 };

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The library's large buffers would otherwise cut the first samples short. */
static __attribute__((noinline)) void touch_stack(void)
{
	char room[32768];

	explicit_bzero(room, sizeof(room));
}

static void *work(void *argument)
{
	char *lines[LINES], text[100];
	regex_t pattern;

	touch_stack();
	regcomp(&pattern, "[0-9]+\\.[0-9]*5$", REG_EXTENDED);
	while (clock() < CLOCKS_PER_SEC / 6) {
		for (int i = 0; i < LINES; i++) {
			snprintf(text, sizeof(text), "%ld %f", random(), (double)random() / 7);
			if (strtod(text, NULL) > 0 && i % 16 == 0)
				(void)regexec(&pattern, text, 0, NULL, 0);
			lines[i] = strdup(text);
		}
		qsort(lines, LINES, sizeof(*lines), compare);
		for (int i = 0; i < LINES; i++)
			free(lines[i]);
	}
	return argument;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	work(NULL);
	return pthread_join(thread, NULL);
}
