#include "util/dwarf/srcline.h"

#include <pthread.h>

#include "util/base/hash.h"
#include "util/base/parse.h"
#include "util/dwarf/resolver.h"
#include "util/dwarf/session-pool.h"

enum { DEFAULT_TIMEOUT_MS = 5000 };

/* In their default order. */
static const struct resolver *const resolvers[] = { &libdw_resolver, &addr2line_resolver };

/* A resolver's place in one chain. */
struct resolver_slot {
	const struct resolver *resolver;
	struct session_pool *sessions;
	struct u64_map failed_dsos;
	bool warned;
};

struct srcline_chain {
	struct srcline_config config;
	struct feedback *feedback;
	struct frame_store *store;
	VEC(struct resolver_slot) stages;
	pthread_mutex_t lock; /* for the record of failures and warnings */
	bool explained;
};

static void srcline_chain__append(struct srcline_chain *chain, const struct resolver *resolver)
{
	struct resolver_slot *stage = vec__extend(&chain->stages, 1);

	stage->resolver = resolver;
	stage->sessions = session_pool__new(resolver->most_sessions, resolver->close);
}

static struct error *srcline_chain__append_named(struct srcline_chain *chain, const char *name)
{
	struct suggestion suggestion = { .typed = name };

	array__for_each(resolver, resolvers) {
		if (!strcmp((*resolver)->name, name)) {
			srcline_chain__append(chain, *resolver);
			return NULL;
		}
		suggestion__consider(&suggestion, (*resolver)->name);
	}
	return suggestion__error(&suggestion, "addr2line style", "use libdw, addr2line or both");
}

struct error *srcline_chain__new(const struct srcline_config *config, struct feedback *feedback,
				 struct srcline_chain **chain)
{
	AUTO(srcline_chain) struct srcline_chain *new = NEW(struct srcline_chain);
	SCOPED(words) struct words styles = { 0 };

	new->config = *config;
	new->config.timeout_ms = config->timeout_ms ?: DEFAULT_TIMEOUT_MS;
	new->feedback = feedback;
	new->store = frame_store__new();
	pthread_mutex_init(&new->lock, NULL);

	words__split(&styles, config->styles ?: "", ",");
	vec__for_each(style, &styles)
		TRY(srcline_chain__append_named(new, *style));
	if (!styles.len && !config->no_dwarf)
		array__for_each(resolver, resolvers)
			srcline_chain__append(new, *resolver);
	*chain = TAKE(new);
	return NULL;
}

void srcline_chain__free(struct srcline_chain *chain)
{
	if (!chain)
		return;
	vec__for_each(stage, &chain->stages) {
		session_pool__free(stage->sessions);
		u64_map__deinit(&stage->failed_dsos);
	}
	vec__free(&chain->stages);
	frame_store__free(chain->store);
	pthread_mutex_destroy(&chain->lock);
	free(chain);
}

static bool resolver_slot__accepts(struct resolver_slot *stage, struct srcline_chain *chain,
				   struct dso *dso)
{
	unsigned int most_failures = stage->resolver->most_failures;

	pthread_mutex_lock(&chain->lock);

	bool accepts = !u64_map__find(&stage->failed_dsos, (uintptr_t)dso) &&
		       (!most_failures || stage->failed_dsos.entries.len < most_failures);

	pthread_mutex_unlock(&chain->lock);
	return accepts;
}

static void resolver_slot__run(struct resolver_slot *stage, struct srcline_chain *chain,
			       struct srcline_batch *batch)
{
	void **session = session_pool__acquire(stage->sessions, batch->dso);
	AUTO(error) struct error *error = NULL;

	/* Asked only now, since the resolver may have been dropped while we waited for a slot. */
	if (resolver_slot__accepts(stage, chain, batch->dso))
		error = stage->resolver->resolve(session, batch);

	pthread_mutex_lock(&chain->lock);
	if (error && !*session)
		u64_map__at(&stage->failed_dsos, (uintptr_t)batch->dso);
	if (error && !stage->warned) {
		/* A fallback's failure explains the loss best, so it takes the reason along. */
		if (batch->reason)
			error = error__wrap(error, "%s", error__message(batch->reason));
		feedback__warn(chain->feedback, "%s", error__message(error));
		stage->warned = true;
		chain->explained |= !!batch->reason;
	}
	pthread_mutex_unlock(&chain->lock);
	session_pool__release(stage->sessions, session);
}

static void srcline_chain__explain(struct srcline_chain *chain, const struct error *reason)
{
	pthread_mutex_lock(&chain->lock);
	if (!chain->explained)
		feedback__warn(chain->feedback, "%s; source lines or inlined functions are missing",
			       error__message(reason));
	chain->explained = true;
	pthread_mutex_unlock(&chain->lock);
}

static bool resolve_without_dwarf(struct frame_store *store, struct dso *dso,
				  struct srcline_query *query)
{
	AUTO_VEC struct source_frames frames = { 0 };

	dso__source(dso, query->address, &frames);
	vec__for_each(frame, &frames) {
		frame->function = frame_store__string(store, frame->function);
		frame->file = frame_store__string(store, frame->file);
	}
	if (frames.len)
		frame_store__answer(store, query, &frames);
	return frames.len;
}

void srcline_chain__resolve(struct srcline_chain *chain, struct dso *dso, int detail,
			    struct srcline_query *queries, size_t count)
{
	struct srcline_batch batch = { &chain->config, chain->store, dso, .detail = detail };
	bool has_dwarf = count && dso__debug_file(dso);

	for (struct srcline_query *query = queries; query < queries + count; query++) {
		*query = (struct srcline_query){ .address = query->address };
		if (!resolve_without_dwarf(chain->store, dso, query) && has_dwarf)
			vec__push(&batch.pending, query);
	}
	vec__for_each(stage, &chain->stages)
		if (batch.pending.len)
			resolver_slot__run(stage, chain, &batch);
	if (batch.pending.len && batch.reason)
		srcline_chain__explain(chain, batch.reason);
	error__free(batch.reason);
	vec__free(&batch.pending);
}
