/* Sort keys: what makes two samples the same row. */
#pragma once

#include "util/base/strbuf.h"
#include "util/profile/naming.h"

/* One example of what a row holds. */
struct sort_subject {
	const struct profile *profile;
	struct tally_key tally;
	uint32_t parent; /* the function that --parent matched, or NO_HANDLE */
	uint32_t site;
};

struct sort_key {
	const char *name;
	const char *heading;
	int detail; /* enum profile_detail: what it needs */
	bool of_site; /* it depends on the site alone; else on anything but the site */
	/* Equal exactly for subjects that belong together. */
	uint64_t (*identify)(const struct sort_subject *subject);
	void (*format)(const struct sort_subject *subject, struct strbuf *out);
};

enum { SORT_KEYS_MAX = 12 };

struct sort_order {
	const struct sort_key *keys[SORT_KEYS_MAX];
	size_t count;
};

#define SORT_ORDER_DEFAULT "comm,dso,symbol"

/* Appends the keys in a list such as "dso,symbol". A name may be shortened; repeats are dropped. */
struct error *sort_order__parse(struct sort_order *order, const char *text);

/* Where the key called @name is in @order; its count if it is not there. */
size_t sort_order__position(const struct sort_order *order, const char *name);

/* What the keys need, as enum profile_detail. */
int sort_order__detail(const struct sort_order *order);

/* All the keys that there are, in one array: those about threads, then those about code. */
const struct sort_key *sort_keys(size_t *count);
