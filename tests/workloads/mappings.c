/*
 * Changes address spaces while it works.
 *
 *	mappings in-turn A.so B.so    loads each at one address; A works three times as long
 *	mappings many A.so COUNT      maps COUNT pages of code around A, then works in A
 *	mappings children A.so COUNT  forks COUNT children, which work in A for a moment
 *	mappings all A.so...          loads each, and works in it for a moment
 *
 * With -DWORK=name, this file is the library.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef WORK

static __attribute__((noinline)) void WORK(long microseconds)
{
	for (clock_t end = clock() + microseconds; clock() < end;)
		for (int i = 0; i < 100000; i++)
			__asm__ volatile("");
}

void (*const work)(long microseconds) = WORK;

#else

typedef void (*work_fn)(long microseconds);

static work_fn load(const char *path, void **library)
{
	*library = dlopen(path, RTLD_NOW);
	if (!*library)
		exit(1);
	return *(work_fn *)dlsym(*library, "work");
}

/* Prints where the code was, for the test to see that the address was reused. */
static void in_turn(char **paths)
{
	for (int turn = 0; turn < 8; turn++) {
		void *library;
		work_fn work = load(paths[turn % 2], &library);

		printf("%p\n", (void *)work);
		work(turn % 2 ? 20000 : 60000);
		dlclose(library);
	}
}

static void map_pages(const char *path, long count)
{
	int fd = open(path, O_RDONLY);

	while (count--)
		if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
			exit(1);
	close(fd);
}

static void many(const char *filler, const char *path, long count)
{
	void *library;
	work_fn work;

	map_pages(filler, count / 2);
	work = load(path, &library);
	map_pages(filler, count / 2);
	work(200000);
}

static void children(const char *path, long count)
{
	void *library;
	work_fn work = load(path, &library);

	while (count--) {
		if (!fork()) {
			work(300);
			_exit(0);
		}
		wait(NULL);
	}
}

static void all(char **paths)
{
	for (void *library; *paths; paths++)
		load(*paths, &library)(1500);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	if (!strcmp(argv[1], "all"))
		all(argv + 2);
	else if (!strcmp(argv[1], "in-turn"))
		in_turn(argv + 2);
	else if (!strcmp(argv[1], "many"))
		many(argv[0], argv[2], strtol(argv[3], NULL, 0));
	else
		children(argv[2], strtol(argv[3], NULL, 0));
	return 0;
}

#endif
