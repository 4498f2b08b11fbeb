/* Sort keys: what makes two samples the same row. */
#pragma once

#include "util/base/column.h"
#include "util/profile/naming.h"

/* One example of what a row holds. */
struct sort_subject {
	const struct profile *profile;
	struct tally_key tally;
	uint32_t parent; /* the function that --parent matched, or NO_HANDLE */
	uint32_t site;
};

/* What a key tells apart. Code that treats some keys specially goes by this, never by a name. */
enum key_kind {
	KEY_COMMAND,
	KEY_THREAD,
	KEY_PROCESS,
	KEY_ATTRIBUTE, /* see attribute.h */
	KEY_PARENT,
	/* These depend on the site alone, and those above on anything but the site. */
	KEY_DSO,
	KEY_FUNCTION,
	KEY_LINE,
	KEY_FILE,
};

struct sort_key {
	const char *name;
	const char *heading;
	enum key_kind kind;
	int detail; /* enum profile_detail: what it needs */
	/* Equal exactly for subjects that belong together. */
	uint64_t (*identify)(const struct sort_subject *subject);
	void (*format)(const struct sort_subject *subject, struct strbuf *out);
	/* What programs get; NULL if it is the same text that people do. */
	struct cell (*value)(const struct sort_subject *subject);
};

static inline bool sort_key__is_of_site(const struct sort_key *key)
{
	return key->kind >= KEY_DSO;
}

/* These serve every key, also an attribute's that has no functions of its own. */
uint64_t sort_key__identify(const struct sort_key *key, const struct sort_subject *subject);
void sort_key__format(const struct sort_key *key, const struct sort_subject *subject,
		      struct strbuf *out);

/* The cell's texts replace what @scratch held. */
struct cell sort_key__cell(const struct sort_key *key, const struct sort_subject *subject,
			   struct strbuf *scratch);

struct sort_keys VEC_MEMBERS(const struct sort_key *);

/* The keys that every recording has, for the caller to free. */
struct sort_keys sort_keys__all(void);

/* Appends their names, with commas between. */
void sort_keys__describe(struct strbuf *out);

struct trace_fields;

/* Appends the key whose name starts with @typed; or those of @fields (or NULL) that it names. */
struct error *sort_keys__find(const char *typed, const struct trace_fields *fields,
			      struct sort_keys *found);

enum { SORT_ORDER_MAX = 32 };

struct sort_order {
	const struct sort_key *keys[SORT_ORDER_MAX];
	size_t count;
};

#define SORT_ORDER_DEFAULT "comm,dso,symbol"

/* Appends the keys in a list such as "dso,symbol". Repeats are dropped. */
struct error *sort_order__parse(struct sort_order *order, const char *text,
				const struct trace_fields *fields);

/* Where @key is in @order; its count if it is not there. */
size_t sort_order__position(const struct sort_order *order, const struct sort_key *key);

bool sort_order__has(const struct sort_order *order, enum key_kind kind);

/* What the keys need, as enum profile_detail. */
int sort_order__detail(const struct sort_order *order);
