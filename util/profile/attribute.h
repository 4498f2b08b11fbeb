/*
 * An attribute is something that is true of a sample beside its thread and its stack: its CPU, say,
 * or a field of its tracepoint. One row makes it a sort key, a filter and a label in exports.
 *
 * Only the attributes that a view asks for are read. A sample's values are interned together, so
 * however many there are, they take one handle in the key of its tally.
 */
#pragma once

#include "util/data/header.h"
#include "util/profile/sort.h"

struct attribute_value {
	const struct attribute *attribute;
	const char *text; /* NULL for a number */
	int64_t number;
};

struct sample_context;

struct attribute {
	/* Its kind is KEY_ATTRIBUTE. Without functions, it tells apart and shows the values. */
	struct sort_key key;
	/* It needs no stack and has few values, so the browser and exports keep it unasked. */
	bool usual;
	bool needs_spans; /* it reads the context's index of them */
	/* It changes with each quantum of time. As the first sort key, it orders the rows. */
	bool steps_in_time;
	bool adds_names; /* to the profile when it is formatted, so no other thread may be reading
			  */

	int variant; /* tells a @read that serves several rows which one is meant */
	/* Its number is a frame's handle, and it names that frame as the key called so would. */
	const char *shown_as;

	uint64_t sample_type; /* samples must have one of these fields; 0 if they need none */
	/* Whether @event's samples can have it; NULL for all. */
	bool (*applies)(const struct attribute *attribute, const struct recorded_event *event);
	/* Sets @value's text, which is copied, or its number. False if this sample has none. */
	bool (*read)(struct sample_context *context, struct attribute_value *value);
	/* If not NULL, a number that with the thread's maps decides the value, which is then
	 * cached.
	 */
	uint64_t (*basis)(const struct sample_context *context);
	/* How a number is shown; NULL for decimal. */
	void (*format)(int64_t number, struct strbuf *out);
	/* What is wrong when no sample has it, and the way out; or NULL. */
	const char *remedy;
};

/* Those that every recording may have, in one array. Tracepoints bring more: see trace-fields.h. */
const struct attribute *attribute__all(size_t *count);

/* For a name that is in that array. */
const struct attribute *attribute__named(const char *name);

static inline bool attribute__applies(const struct attribute *attribute,
				      const struct recorded_event *event)
{
	if (attribute->sample_type && !(attribute->sample_type & event->attr.sample_type))
		return false;
	return !attribute->applies || attribute->applies(attribute, event);
}

/* NULL unless @key is an attribute's. */
static inline const struct attribute *sort_key__attribute(const struct sort_key *key)
{
	return key->kind == KEY_ATTRIBUTE ? (const struct attribute *)key : NULL;
}

/* Appends @attribute, unless it is there already. */
void attribute_list__add(struct attribute_list *list, const struct attribute *attribute);
bool attribute_list__has(const struct attribute_list *list, const struct attribute *attribute);

/* The values that the samples of one tally share. */
struct attribute_values {
	const struct attribute_value *items;
	size_t len;
};

/* The handle for a tally's key. Texts must be the profile's own. */
uint32_t profile__add_values(struct profile *profile, struct attribute_values values);

static inline struct attribute_values profile__values(const struct profile *profile,
						      uint32_t handle)
{
	const struct interned *set = &profile->value_sets.items.items[handle];

	return (struct attribute_values){ set->bytes, set->size / sizeof(struct attribute_value) };
}

/* NULL if the samples of @tally lack @attribute, or it was not read. */
const struct attribute_value *profile__value(const struct profile *profile,
					     const struct tally_key *tally,
					     const struct attribute *attribute);

/* Appends @value as people read it; "N/A" for NULL. */
void attribute_value__format(const struct attribute_value *value, struct strbuf *out);
