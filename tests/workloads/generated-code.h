/* Makes assembly look like the code of a JIT that writes a perf map. */
#pragma once

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Copies the @count functions at @starts, whose last item is their end. Prints the map's path. */
static char *generate(const char *const *names, const char *const *starts, size_t count)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	for (size_t i = 0; i < count; i++)
		fprintf(map, "%p %tx %s\n", page + (starts[i] - *starts), starts[i + 1] - starts[i],
			names[i]);
	fclose(map);
	printf("%s", path);
	return memcpy(page, *starts, starts[count] - *starts);
}
