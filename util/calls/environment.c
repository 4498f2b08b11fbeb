#include "util/calls/environment.h"

static size_t length_of(const char *text)
{
	size_t length = 0;

	/* The volatile keeps compilers from making this a call of strlen(). */
	while (((const volatile char *)text)[length])
		length++;
	return length;
}

static const char *after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

static char *append(char *out, const char *text, size_t length)
{
	__builtin_memcpy(out, text, length);
	out[length] = '\0';
	return out + length;
}

static size_t count_entries(char *const *entries)
{
	size_t count = 0;

	while (entries && entries[count])
		count++;
	return count;
}

/* The index of @variable's entry, or that of the NULL at the end. */
static size_t find_entry(char *const *entries, const struct agent_variable *variable)
{
	size_t at = 0;

	while (entries && entries[at] && !after(entries[at], variable->prefix))
		at++;
	return at;
}

static const char *old_list(const struct environment_change *change,
			    const struct agent_variable *variable)
{
	const char *entry = change->old ? change->old[find_entry(change->old, variable)] : NULL;

	return entry ? after(entry, variable->prefix) : "";
}

/* Where our part is in @list, or NULL. */
static const char *find_part(const char *list, const struct agent_variable *variable)
{
	for (const char *at = list; *at; at++) {
		const char *rest = at == list || at[-1] == ':' ? after(at, variable->value) : NULL;

		if (rest && (!*rest || *rest == ':'))
			return at;
	}
	return NULL;
}

static bool must_change(const struct environment_change *change,
			const struct agent_variable *variable)
{
	bool has_part = find_part(old_list(change, variable), variable);

	return change->adds ? !has_part : has_part && variable->names_recorder;
}

static size_t pointers_size(const struct environment_change *change)
{
	return (count_entries(change->old) + AGENT_VARIABLES + 1) * sizeof(char *);
}

size_t environment_change__size(const struct environment_change *change)
{
	size_t text = 0;

	for (int i = 0; i < AGENT_VARIABLES; i++)
		if (must_change(change, &change->variables[i]))
			text += sizeof(struct agent_variable) +
				length_of(old_list(change, &change->variables[i]));
	return text ? pointers_size(change) + text : 0;
}

/* Returns the end of the entry. */
static char *write_entry(char *out, const struct agent_variable *variable, const char *list)
{
	const char *part = find_part(list, variable);
	size_t length = length_of(variable->value);

	out = append(out, variable->prefix, length_of(variable->prefix));
	if (part) {
		out = append(out, list, part - list);
		list = part + length + (part[length] == ':');
	} else {
		out = append(out, variable->value, length);
		out = append(out, ":", *list ? 1 : 0);
	}
	return append(out, list, length_of(list));
}

char **environment_change__apply(const struct environment_change *change, void *room)
{
	char **entries = room, *text = (char *)room + pointers_size(change);
	size_t count = count_entries(change->old);

	for (size_t i = 0; i < count + AGENT_VARIABLES + 1; i++)
		entries[i] = i < count ? change->old[i] : NULL;
	for (int i = 0; i < AGENT_VARIABLES; i++) {
		const struct agent_variable *variable = &change->variables[i];

		if (!must_change(change, variable))
			continue;

		char *end = write_entry(text, variable, old_list(change, variable));

		entries[find_entry(entries, variable)] = text;
		text = end + 1;
	}
	return entries;
}
