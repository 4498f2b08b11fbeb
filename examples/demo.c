/* Makes up a long text, and has a library that it loads at run time count the different words. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 2000000, VOCABULARY = 30000, LONGEST_WORD = 8 };

static char *spell(char *out, unsigned int number)
{
	do
		*out++ = (char)('a' + number % 26);
	while (number /= 26);
	return out;
}

__attribute__((noinline)) static char *make_text(void)
{
	char *text = calloc(WORDS, LONGEST_WORD), *end = text;

	for (int i = 0; text && i < WORDS; i++) {
		end = spell(end, random() % VOCABULARY);
		*end++ = ' ';
	}
	return text;
}

int main(int argc, char **argv)
{
	void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	size_t (*count_words)(char *text) = library ? dlsym(library, "count_words") : NULL;

	if (!count_words) {
		fprintf(stderr, "%s\n", dlerror() ?: "usage: demo LIBRARY");
		return EXIT_FAILURE;
	}

	char *text = make_text();

	if (!text)
		return EXIT_FAILURE;
	printf("%zu different words\n", count_words(text));
	free(text);
	return EXIT_SUCCESS;
}
