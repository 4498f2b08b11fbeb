/* The dsos that a recording's samples touch: what buildid-list lists and archive packs. */
#pragma once

#include "builtin/session.h"

struct dso_vec VEC_MEMBERS(struct dso *);

/* Opens and reads the session, and appends the dsos in the order of their mapping. */
struct error *session__read_sampled_dsos(struct session *session, struct dso_vec *dsos);

/* For a session that has been read: which files were tried for each, on standard error. */
void session__say_sources_of_names(const struct session *session);
