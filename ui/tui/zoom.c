#include "ui/tui/zoom.h"

void zoom__deinit(struct zoom *zoom)
{
	free(zoom->label);
	free(zoom->text);
}

const struct zoom *zooms__find(const struct zooms *zooms, enum zoom_kind kind)
{
	for (size_t i = zooms->stack.len; i--;)
		if (zooms->stack.items[i].kind == kind)
			return &zooms->stack.items[i];
	return NULL;
}

bool zooms__remove(struct zooms *zooms, enum zoom_kind kind)
{
	struct zoom *zoom = (struct zoom *)zooms__find(zooms, kind);

	if (!zoom)
		return false;
	zoom__deinit(zoom);
	memmove(zoom, zoom + 1, (&zooms->stack.items[--zooms->stack.len] - zoom) * sizeof(*zoom));
	return true;
}

void zooms__push(struct zooms *zooms, struct zoom zoom)
{
	if (zoom.kind != ZOOM_FOCUS && zoom.kind != ZOOM_FOLD)
		zooms__remove(zooms, zoom.kind);
	vec__push(&zooms->stack, zoom);
}

/* The filter borrows all its lists, so it is never freed. */
static void apply(struct zoom *zoom, struct filter *filter, struct reshape_steps *steps)
{
	static const enum reshape_kind reshapings[] = {
		[ZOOM_OWN_CODE] = RESHAPE_OWN_CODE,
		[ZOOM_RECURSION] = RESHAPE_COLLAPSE_RECURSION,
		[ZOOM_FOCUS] = RESHAPE_FOCUS,
		[ZOOM_FOLD] = RESHAPE_FOLD,
	};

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
		filter->functions = zoom->functions;
		break;
	case ZOOM_TIME:
		break; /* it changes the tallies themselves */
	default:
		vec__push(steps, (struct reshape_step){ reshapings[zoom->kind], zoom->of_dso,
							zoom->text, NULL });
	}
}

void zooms__apply(struct zooms *zooms, struct view *view)
{
	const struct filter *base = view->filter;

	zooms->filter = (struct filter){ .within = base,
					 .parent = base->parent,
					 .needs_parent = base->needs_parent };
	zooms->steps.len = 0;
	vec__for_each(zoom, &zooms->stack)
		apply(zoom, &zooms->filter, &zooms->steps);
	view->filter = &zooms->filter;
	view->steps = &zooms->steps;
}

void zooms__deinit(struct zooms *zooms)
{
	vec__for_each(zoom, &zooms->stack)
		zoom__deinit(zoom);
	vec__free(&zooms->stack);
	vec__free(&zooms->steps);
}
