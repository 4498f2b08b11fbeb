/* A tar file of what some dsos need, laid out as the build-id cache is. */
#pragma once

#include "util/symbol/dso.h"

/* A zeroed archive is empty. It is gathered in a directory beside its path. */
struct archive {
	const char *path;
	char *directory, *behind_link;
	size_t count;
	pid_t remover; /* of the directory */
	int to_remover;
};

struct error *archive__begin(struct archive *archive, const char *path);

/* As dso__save(). */
struct error *archive__add(struct archive *archive, const struct dso *dso,
			   const struct header *header);

/* Writes the file, private to its owner and compressed as its name says. */
struct error *archive__finish(struct archive *archive);

void archive__deinit(struct archive *archive);
