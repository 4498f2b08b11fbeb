#include "builtin/recorded-dsos.h"

#include "util/symbol/kinds.h"

struct error *session__read_sampled_dsos(struct session *session, struct dso_vec *dsos)
{
	TRY(session__open(session));
	TRY(session__read(session, PROFILE_STACKS));

	AUTO_FREE bool *sampled = NEW_ARRAY(bool, dsos__count(session->dsos));

	vec__for_each(frame, &session->profile->frames)
		if (frame->dso != NO_HANDLE)
			sampled[frame->dso] = true;
	for (uint32_t id = 0; id < dsos__count(session->dsos); id++)
		if (sampled[id] && dso__is_code(dsos__at(session->dsos, id)))
			vec__push(dsos, dsos__at(session->dsos, id));
	return NULL;
}
