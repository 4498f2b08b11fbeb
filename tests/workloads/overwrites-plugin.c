/* Runs each argument as plugin.so, and empties that file as soon as the recorder guards it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int count_lines_with(const char *path, const char *text)
{
	FILE *file = fopen(path, "r");
	char line[4096];
	int count = 0;

	while (fgets(line, sizeof(line), file))
		count += strstr(line, text) != NULL;
	fclose(file);
	return count;
}

/* The recorder has either a lease on the file, or has mapped its own copy, which has no name. */
static int is_guarded(int number)
{
	char maps[64], inode[64];
	struct stat status;

	if (stat("plugin.so", &status))
		exit(EXIT_FAILURE);
	snprintf(maps, sizeof(maps), "/proc/%d/maps", getppid());
	snprintf(inode, sizeof(inode), ":%lu ", (unsigned long)status.st_ino);
	return count_lines_with("/proc/locks", inode) || count_lines_with(maps, "/#") >= number;
}

static void install(const char *path)
{
	FILE *from = fopen(path, "r"), *to = fopen("plugin.so", "w");

	while (sendfile(fileno(to), fileno(from), NULL, 1 << 30) > 0)
		;
	fclose(from);
	fclose(to);
}

int main(int count, char **words)
{
	for (int i = 1; i < count; i++) {
		install(words[i]);

		void *plugin = dlopen("./plugin.so", RTLD_NOW);

		while (!is_guarded(i))
			usleep(1000);
		((void (*)(void))dlsym(plugin, "run"))();
		dlclose(plugin);
		if (truncate("plugin.so", 0))
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
