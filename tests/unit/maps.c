#include "util/symbol/maps.h"

#include "tests/unit/support/test.h"

/* Small, so that maps often meet; spread out, so that finds use all their slots. */
enum { PAGE_COUNT = 96, PAGE_SIZE = 1 << 16 };

/* The model: for each page, the bias of the map on it, or 0. */
static void assert_matches(struct maps *maps, const uint64_t *model)
{
	for (uint64_t page = 0; page < PAGE_COUNT; page++) {
		const struct map *first = maps__find(maps, page * PAGE_SIZE);
		const struct map *last = maps__find(maps, (page + 1) * PAGE_SIZE - 1);

		assert_ptr_equal(first, last);
		assert_int_equal(first ? first->bias : 0, model[page]);
	}
}

static void change_at_random(struct maps *maps, uint64_t *model, uint64_t bias, unsigned *seed)
{
	uint64_t longest = rand_r(seed) % 8 ? 6 : PAGE_COUNT;
	uint64_t start = rand_r(seed) % PAGE_COUNT, length = rand_r(seed) % longest;
	uint64_t end = MIN(start + length, (uint64_t)PAGE_COUNT);
	bool removing = rand_r(seed) % 5 == 0;

	if (removing)
		maps__remove(maps, start * PAGE_SIZE, end * PAGE_SIZE);
	else
		maps__insert(maps, (struct map){ start * PAGE_SIZE, end * PAGE_SIZE, bias, NULL });
	for (uint64_t page = start; page < end; page++)
		model[page] = removing ? 0 : bias;
}

TEST(random_changes_agree_with_a_page_table)
{
	for (unsigned round = 1; round <= 200; round++) {
		SCOPED(maps) struct maps maps = { 0 };
		uint64_t model[PAGE_COUNT] = { 0 };
		unsigned seed = round;

		for (uint64_t bias = 1; bias <= 200; bias++) {
			change_at_random(&maps, model, bias, &seed);
			assert_matches(&maps, model);
			if (rand_r(&seed) % 16 == 0) {
				struct maps copy = { 0 };

				maps__copy(&copy, &maps);
				maps__deinit(&maps);
				maps = copy;
			}
		}
	}
}

TEST(ten_thousand_maps_in_either_order)
{
	enum { COUNT = 10000 };
	SCOPED(maps) struct maps maps = { 0 };

	for (uint64_t i = 0; i < COUNT; i++) {
		uint64_t page = i < COUNT / 2 ? i : COUNT + COUNT / 2 - 1 - i;

		maps__insert(&maps, (struct map){ page * 32, page * 32 + 16, page, NULL });
	}
	for (uint64_t page = 0; page < COUNT; page++) {
		assert_int_equal(maps__find(&maps, page * 32 + 15)->bias, page);
		assert_null(maps__find(&maps, page * 32 + 16));
	}
}

TEST(a_map_that_wraps_around_is_ignored)
{
	SCOPED(maps) struct maps maps = { 0 };

	maps__insert(&maps, (struct map){ 0, UINT64_MAX, 1, NULL });
	maps__insert(&maps, (struct map){ UINT64_MAX - 8, 8, 2, NULL });
	assert_int_equal(maps__find(&maps, 0)->bias, 1);
	assert_int_equal(maps__find(&maps, UINT64_MAX - 1)->bias, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_changes_agree_with_a_page_table),
		cmocka_unit_test(ten_thousand_maps_in_either_order),
		cmocka_unit_test(a_map_that_wraps_around_is_ignored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
