/* `report --stats`: how many records of each type a recording holds. */
#pragma once

#include "util/data/reader.h"
#include "util/profile/profile.h"

/* @readers have been read to their ends, into @profile. */
void stats__print(struct reader *const *readers, size_t count, const struct profile *profile);
