/*
 * A stack as a view sees it: a list of sites, from the outermost inwards. It is read in place from
 * the stack's frames, each of which stands for one site or, with inlines, for several.
 */
#pragma once

#include "util/profile/naming.h"

/* What each frame stands for. */
struct frame_names {
	const uint32_t
		*lone_sites; /* NO_HANDLE if it has several; these spare a miss of the cache */
	const struct frame_sites *all; /* needed only for those that have */
};

struct call_path {
	const struct frame_names *names;
	const char *outermost; /* the other frames lie before it */
	uint32_t frames; /* at least 1 */
	uint32_t width; /* as in struct stack */
};

/* Where a site is in a path. Both count from the outside, so a zeroed one is the path's start. */
struct call_depth {
	uint32_t frame;
	uint32_t level; /* of inlining */
};

static inline int call_depth__compare(struct call_depth a, struct call_depth b)
{
	return COMPARE(a.frame, b.frame) ?: COMPARE(a.level, b.level);
}

static inline struct call_path call_path__of(const struct frame_names *names, struct stack stack)
{
	return (struct call_path){ names, stack.bytes + (size_t)(stack.depth - 1) * stack.width,
				   stack.depth, stack.width };
}

static inline uint32_t call_path__frame(struct call_path path, uint32_t frame)
{
	return packed_handle(path.outermost - (size_t)frame * path.width, path.width);
}

/* How many sites the frame of this number has. */
static inline uint32_t call_path__levels(struct call_path path, uint32_t frame)
{
	uint32_t handle = call_path__frame(path, frame);

	return path.names->lone_sites[handle] != NO_HANDLE ? 1 : path.names->all[handle].count;
}

static inline bool call_path__reaches(struct call_path path, struct call_depth at)
{
	return at.frame < path.frames;
}

static inline uint32_t call_path__site(struct call_path path, struct call_depth at)
{
	uint32_t handle = call_path__frame(path, at.frame);

	if (path.names->lone_sites[handle] != NO_HANDLE)
		return path.names->lone_sites[handle];

	const struct frame_sites *frame = &path.names->all[handle];

	return frame->sites[frame->count - 1 - at.level];
}

/* Where the callee of the site @at is, if the path reaches that far. */
static inline struct call_depth call_path__inner(struct call_path path, struct call_depth at)
{
	if (at.level + 1 < call_path__levels(path, at.frame))
		return (struct call_depth){ at.frame, at.level + 1 };
	return (struct call_depth){ at.frame + 1, 0 };
}

/* Where the caller of the site @at is, which must not be the outermost. */
static inline struct call_depth call_path__outer(struct call_path path, struct call_depth at)
{
	if (at.level)
		return (struct call_depth){ at.frame, at.level - 1 };
	return (struct call_depth){ at.frame - 1, call_path__levels(path, at.frame - 1) - 1 };
}

static inline struct call_depth call_path__innermost(struct call_path path)
{
	return call_path__outer(path, (struct call_depth){ path.frames, 0 });
}

/* @at is the depth of each site in turn, from the frame number @first inwards. */
#define call_path__for_each_from(at, path, first)                               \
	for (struct call_depth at = { first, 0 }; call_path__reaches(path, at); \
	     at = call_path__inner(path, at))

#define call_path__for_each(at, path) call_path__for_each_from(at, path, 0)
