/* Runs each argument as plugin.so, and empties that file as soon as the recorder has opened it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* The recorder has either the file mapped, or its own copy, which has no name. */
static int plugins_held_by_parent(void)
{
	char line[4096];
	int count = 0;

	snprintf(line, sizeof(line), "/proc/%d/maps", getppid());

	FILE *maps = fopen(line, "r");

	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "/plugin.so") || strstr(line, "/#");
	fclose(maps);
	return count;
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

		while (plugins_held_by_parent() < i)
			usleep(1000);
		((void (*)(void))dlsym(plugin, "run"))();
		dlclose(plugin);
		if (truncate("plugin.so", 0))
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
