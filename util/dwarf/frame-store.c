#include "util/dwarf/frame-store.h"

#include <pthread.h>

#include "util/base/intern.h"

struct frame_store {
	pthread_mutex_t lock;
	struct intern_table table;
};

struct frame_store *frame_store__new(void)
{
	struct frame_store *store = NEW(struct frame_store);

	pthread_mutex_init(&store->lock, NULL);
	return store;
}

void frame_store__free(struct frame_store *store)
{
	if (!store)
		return;
	intern_table__deinit(&store->table);
	pthread_mutex_destroy(&store->lock);
	free(store);
}

static const void *frame_store__keep(struct frame_store *store, const void *bytes, size_t size)
{
	pthread_mutex_lock(&store->lock);

	uint32_t handle = intern_table__add(&store->table, bytes, size);
	const void *copy = store->table.items.items[handle].bytes;

	pthread_mutex_unlock(&store->lock);
	return copy;
}

const char *frame_store__string(struct frame_store *store, const char *text)
{
	return text ? frame_store__keep(store, text, strlen(text)) : NULL;
}

const struct declaration *frame_store__declaration(struct frame_store *store,
						   struct declaration declaration)
{
	return frame_store__keep(store, &declaration, sizeof(declaration));
}

void frame_store__answer(struct frame_store *store, struct srcline_query *query,
			 const struct source_frames *frames)
{
	/* An answer that says nothing must not replace an earlier resolver's partial one. */
	if (!frames->len ||
	    (frames->len == 1 && !frames->items[0].function && !frames->items[0].file))
		return;
	query->frames = frame_store__keep(store, frames->items,
					  frames->len * sizeof(*frames->items));
	query->frame_count = frames->len;
}
