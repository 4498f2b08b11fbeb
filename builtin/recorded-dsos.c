#include "builtin/recorded-dsos.h"

#include "ui/stdio/console.h"
#include "util/symbol/kinds.h"

static void list_sampled_dsos(const struct session *session, struct dso_vec *dsos)
{
	AUTO_FREE bool *sampled = NEW_ARRAY(bool, dsos__count(session->dsos));

	vec__for_each(frame, &session->profile->frames)
		if (frame->dso != NO_HANDLE)
			sampled[frame->dso] = true;
	for (uint32_t id = 0; id < dsos__count(session->dsos); id++)
		if (sampled[id] && dso__is_code(dsos__at(session->dsos, id)))
			vec__push(dsos, dsos__at(session->dsos, id));
}

struct error *session__read_sampled_dsos(struct session *session, struct dso_vec *dsos)
{
	TRY(session__open(session));
	TRY(session__read(session, PROFILE_STACKS));
	list_sampled_dsos(session, dsos);
	return NULL;
}

void session__say_sources_of_names(const struct session *session)
{
	AUTO_VEC struct dso_vec sampled = { 0 };

	list_sampled_dsos(session, &sampled);
	vec__for_each(dso, &sampled) {
		size_t count;
		const struct dso_attempt *attempts = dso__attempts(*dso, &count);

		for (size_t i = 0; i < count; i++)
			console__say("%s: %s %s: %s", dso__path(*dso),
				     attempts[i].used ? "used" : "tried", attempts[i].place,
				     attempts[i].outcome);
	}
}
