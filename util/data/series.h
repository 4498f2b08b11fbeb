/* A series is the files of --switch-output, with perf's names: PATH.YYYYMMDDhhmmss and 1/100 s. */
#pragma once

#include "util/base/words.h"

/* A name for the file that is finished now, for the caller to free. */
char *series__next_name(const char *path);

/* Fills an empty @files with those of the series @path, from whichever run, oldest first. */
void series__list(const char *path, struct words *files);

/* Appends what @input stands for: a folder's recordings, a pattern's matches, or else itself. */
struct error *series__expand(const char *input, struct words *files);
