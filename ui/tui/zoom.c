#include "ui/tui/zoom.h"

void zoom__deinit(struct zoom *zoom)
{
	free(zoom->label);
	free(zoom->text);
}

const struct zoom *zooms__find(const struct zooms *zooms, enum zoom_kind kind)
{
	for (size_t i = 0; i < zooms->count; i++)
		if (zooms->stack[i].kind == kind)
			return &zooms->stack[i];
	return NULL;
}

bool zooms__remove(struct zooms *zooms, enum zoom_kind kind)
{
	struct zoom *zoom = (struct zoom *)zooms__find(zooms, kind);

	if (!zoom)
		return false;
	zoom__deinit(zoom);
	memmove(zoom, zoom + 1, (&zooms->stack[--zooms->count] - zoom) * sizeof(*zoom));
	return true;
}

void zooms__push(struct zooms *zooms, struct zoom zoom)
{
	zooms__remove(zooms, zoom.kind);
	zooms->stack[zooms->count++] = zoom;
}

/* The filter borrows all its lists, so it is never freed. */
static void apply(struct zoom *zoom, struct filter *filter)
{
	switch (zoom->kind) {
	case ZOOM_DSO:
		filter->dsos = (struct words){ &zoom->text, 1, 1 };
		break;
	case ZOOM_THREAD:
		if (zoom->text)
			filter->comms = (struct words){ &zoom->text, 1, 1 };
		else if (zoom->pid)
			filter->pids = (struct u32_vec){ &zoom->pid, 1, 1 };
		else
			filter->tids = (struct u32_vec){ &zoom->tid, 1, 1 };
		break;
	case ZOOM_NAME:
		filter->symbol_part = zoom->text;
		break;
	default:
		filter->start_time = zoom->start_time;
		filter->end_time = zoom->end_time;
	}
}

const struct filter *zooms__filter(struct zooms *zooms, const struct filter *base)
{
	zooms->filter = (struct filter){ .within = base,
					 .parent = base->parent,
					 .needs_parent = base->needs_parent };
	for (size_t i = 0; i < zooms->count; i++)
		apply(&zooms->stack[i], &zooms->filter);
	return &zooms->filter;
}

void zooms__deinit(struct zooms *zooms)
{
	while (zooms->count)
		zooms__remove(zooms, zooms->stack[0].kind);
}
