/* The ELF files in which a probe is sought when the user names none. All three append paths. */
#pragma once

#include "util/base/parse.h"
#include "util/record/target.h"

/* The programs that the target runs, or is about to. */
void target_files__add_programs(struct words *paths, const struct target_options *target);

/* The libraries that its processes have loaded, or that its command is linked with. */
void target_files__add_libraries(struct words *paths, const struct target_options *target);

/* The files that the build-id cache knows of. */
void target_files__add_cached(struct words *paths);
