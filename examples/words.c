/* Counts the different words in a text, too slowly. Documentation/cpu.md finds out why. */
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 16 };

struct word {
	const char *text;
	struct word *next;
};

static struct word *table[BUCKETS];

size_t count_words(char *text);

static unsigned int hash(const char *text)
{
	unsigned int sum = 0;

	while (*text)
		sum = sum * 2 + *text++;
	return sum % BUCKETS;
}

__attribute__((noinline)) static struct word **find(const char *text)
{
	struct word **link = &table[hash(text)];

	while (*link && strcmp((*link)->text, text))
		link = &(*link)->next;
	return link;
}

size_t count_words(char *text)
{
	size_t count = 0;

	for (char *word = strtok(text, " "); word; word = strtok(NULL, " ")) {
		struct word **link = find(word);

		if (!*link && (*link = calloc(1, sizeof(**link)))) {
			(*link)->text = word;
			count++;
		}
	}
	return count;
}
