#include "util/export/flame.h"

#include "util/symbol/kinds.h"

/* What names the frames of one layer. */
struct merger {
	struct flame *flame;
	const struct table *table;
	const struct profile *other; /* the one that the table's is compared with, or NULL */
	bool is_baseline;
};

/* @identity tells it from others of its name. */
static uint32_t add_frame(struct flame *flame, struct flame_frame frame, const char *identity)
{
	SCOPED(strbuf) struct strbuf key = { 0 };

	strbuf__printf(&key, "%s%c%s", frame.name, '\0', identity);

	uint32_t handle = intern_table__add(&flame->frame_keys, key.items, key.len);

	if (handle == flame->frames.len) {
		frame.name = intern_table__string(&flame->frame_keys, handle);
		vec__push(&flame->frames, frame);
	}
	return handle;
}

uint32_t flame__add_frame(struct flame *flame, struct flame_frame frame)
{
	AUTO_FREE char *identity = mem__printf("%d %d %s", frame.kind, frame.gives_self, frame.dso);

	return add_frame(flame, frame, identity);
}

static uint32_t add_group(struct flame *flame, const char *name)
{
	return flame__add_frame(flame, (struct flame_frame){ name, "", .kind = FLAME_GROUP,
							     .function = NO_HANDLE });
}

/* Sets @groups to the frames of @tally's keys that are not about code. */
static void add_groups(const struct merger *merger, const struct tally *tally, uint32_t *groups)
{
	const struct sort_order *order = &merger->table->view.order;
	struct sort_subject subject = { merger->table->profile, tally->key, NO_HANDLE, NO_HANDLE };

	for (size_t i = 0; merger->flame->group_depth && i < order->count; i++) {
		SCOPED(strbuf) struct strbuf name = { 0 };

		if (sort_key__is_of_site(order->keys[i]))
			continue;
		if (sort_key__attribute(order->keys[i]))
			strbuf__printf(&name, "%s=", order->keys[i]->name);
		export__format_key(order->keys[i], &subject, &name);
		*groups++ = add_group(merger->flame, strbuf__text(&name));
	}
}

static enum flame_kind kind_of(const struct profile *profile, const struct function *function)
{
	if (!function->mangled)
		return FLAME_UNKNOWN;
	if (function->level == 'k' || function->level == 'g')
		return FLAME_KERNEL;
	if (dso__traits(profile__dso(profile, function->dso))->is_source)
		return FLAME_LANGUAGE;
	return function->inlined ? FLAME_INLINED : FLAME_USER;
}

static uint32_t new_function_frame(const struct merger *merger, const struct site *site)
{
	const struct profile *profile = merger->table->profile;
	const struct function *function = profile__function(profile, site->function);
	const char *name = merger->other ? function->lasting_name : function->name;
	AUTO_FREE char *of_dso = mem__printf(*function->dso_name == '[' ? "%s" : "[%s]",
					     function->dso_name);
	struct flame_frame frame = {
		.name = function__is_address(function) || !strcmp(name, "[unknown]") ? of_dso :
										       name,
		.dso = function->dso_name,
		.file = site->file,
		.kind = kind_of(profile, function),
		.function = merger->is_baseline ? NO_HANDLE : site->function,
		.own = function->own,
		.gives_self = function->gives_self,
	};

	if (!merger->other)
		return flame__add_frame(merger->flame, frame);

	/* One build may inline what the other does not, and a binary may have been renamed. */
	bool is_in_both = intern_table__find(&merger->other->strings, frame.dso,
					     strlen(frame.dso)) != NO_HANDLE;
	AUTO_FREE char *identity = mem__printf("%d %s", frame.gives_self,
					       is_in_both ? frame.dso : "");

	if (frame.kind == FLAME_INLINED && !frame.gives_self)
		frame.kind = FLAME_USER;
	return add_frame(merger->flame, frame, identity);
}

/* The latest tallies go first, so that a thread that was renamed has its latest name. */
static void add_frames(const struct merger *merger, struct flame_layer *layer)
{
	const struct table *table = layer->table;
	const struct profile *profile = table->profile;
	size_t group_depth = merger->flame->group_depth, functions = profile->names->functions.len;
	AUTO_FREE bool *is_seen = NEW_ARRAY(bool, stack_table__count(&profile->stacks));

	vec__extend(&layer->groups, table->contexts.len * group_depth);
	layer->frames = NEW_ARRAY(uint32_t, functions);
	memset(layer->frames, 0xff, functions * sizeof(*layer->frames));
	for (uint32_t i = table->tally_contexts.len; i--;) {
		const struct tally *tally = &table__tallies(table)->items[i];
		uint32_t context = table->tally_contexts.items[i];

		if (context != NO_HANDLE && table->contexts.items[context].last_tally == i)
			add_groups(merger, tally, &layer->groups.items[context * group_depth]);
		if (context == NO_HANDLE || is_seen[tally->key.stack])
			continue;
		is_seen[tally->key.stack] = true;

		struct call_path path = table__path(table, i);

		call_path__for_each(at, path) {
			const struct site *site = profile__site(profile, call_path__site(path, at));

			if (layer->frames[site->function] == NO_HANDLE)
				layer->frames[site->function] = new_function_frame(merger, site);
		}
	}
}

void flame__init(struct flame *flame, const struct export_job *job, bool groups,
		 const bool *by_line)
{
	*flame = (struct flame){ 0 };
	add_group(flame, "all");
	for (size_t i = 0; groups && i < job->view.order.count; i++)
		flame->group_depth += !sort_key__is_of_site(job->view.order.keys[i]);
	for (uint32_t i = 0; i < job->events.len; i++) {
		uint32_t event = job->events.items[i];

		vec__push(&flame->layers, (struct flame_layer){ export_job__table(job, event),
								.by_line = by_line, .event = i });
		if (job->baseline)
			vec__push(&flame->layers,
				  (struct flame_layer){ export_job__baseline_table(job, event),
							.event = i, .is_baseline = true });
	}
	vec__for_each(layer, &flame->layers)
		add_frames(&(struct merger){ flame, layer->table,
					     layer->is_baseline ? job->profile : job->baseline,
					     layer->is_baseline },
			   layer);
}

void flame__deinit(struct flame *flame)
{
	vec__for_each(layer, &flame->layers) {
		table__free(layer->table);
		vec__free(&layer->groups);
		free(layer->frames);
		vec__free(&layer->leaves);
	}
	vec__free(&flame->layers);
	vec__free(&flame->frames);
	vec__free(&flame->nodes);
	intern_table__deinit(&flame->frame_keys);
}

void flame__read_stack(const struct flame *flame, const struct flame_layer *layer, uint32_t tally,
		       struct flame_nodes *stack)
{
	const uint32_t *groups = flame__groups(flame, layer, tally);
	struct call_path path = table__path(layer->table, tally);

	stack->len = 0;
	for (size_t i = 0; i < flame->group_depth; i++)
		vec__push(stack, (struct flame_node){ NO_HANDLE, groups[i], NO_HANDLE });
	call_path__for_each(at, path) {
		uint32_t site = call_path__site(path, at);
		uint32_t function = profile__site(layer->table->profile, site)->function;
		bool has_line = layer->by_line && layer->by_line[function];

		vec__push(stack, (struct flame_node){ NO_HANDLE, layer->frames[function],
						      has_line ? site : NO_HANDLE });
	}
}
