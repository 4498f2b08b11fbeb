#include "util/profile/hierarchy.h"

struct group {
	struct weight weight;
	uint64_t longest;
	struct u32_vec rows;
};

static int heaviest_first(const void *a, const void *b, void *table)
{
	const struct group *left = a, *right = b;

	return COMPARE(table__value(table, &right->weight), table__value(table, &left->weight)) ?:
		       COMPARE(left->rows.items[0], right->rows.items[0]);
}

static void nest(struct hierarchy *hierarchy, const struct table *table, const struct u32_vec *rows,
		 uint32_t level)
{
	SCOPED(u64_map) struct u64_map numbers = { 0 };
	AUTO_VEC VEC(struct group) groups = { 0 };

	if (level == table->view.order.count)
		return;
	vec__for_each(handle, rows) {
		const struct row *row = &table->rows.items[*handle];
		struct sort_subject subject = table__subject(table, row);
		uint32_t number = u64_map__number(
			&numbers, sort_key__identify(table->view.order.keys[level], &subject));
		struct group *group = number < groups.len ? &groups.items[number] :
							    vec__extend(&groups, 1);

		weight__add(&group->weight, &row->self);
		group->longest = MAX(group->longest, row->longest);
		vec__push(&group->rows, *handle);
	}
	if (level || !view__is_chronological(&table->view))
		vec__sort_with(&groups, heaviest_first, (void *)table);
	vec__for_each(group, &groups) {
		const struct row *heaviest = &table->rows.items[group->rows.items[0]];

		vec__push(hierarchy, (struct hierarchy_entry){ heaviest, group->weight,
							       group->longest, level });
		nest(hierarchy, table, &group->rows, level + 1);
		vec__free(&group->rows);
	}
}

struct hierarchy table__hierarchy(const struct table *table)
{
	struct hierarchy hierarchy = { 0 };

	nest(&hierarchy, table, &table->ranking, 0);
	return hierarchy;
}
