/* The parts of the page's data. page-data.c puts them together. */
#pragma once

#include "util/base/json.h"
#include "util/export/flame.h"
#include "util/profile/timeline.h"

/* Appends the JSON that page/model.js reads. */
void page__make_data(const struct export_job *job, struct strbuf *text);

/* page-tallies.c: the weights. */

/* What some tallies have in common. */
struct page_context {
	uint32_t layer;
	uint32_t lane; /* NO_HANDLE if the page has no timeline */
	struct tally_key example;
};

struct page_tally {
	uint32_t context, place, column; /* a place is a position in the order of nodes */
	uint32_t samples;
	uint64_t amount;
};

struct page_tallies {
	VEC(struct page_context) contexts;
	VEC(struct page_tally) list; /* sorted by their first three members */
	struct u32_vec order; /* of the flame's nodes */
	bool are_pooled; /* so the weight of a part of the recording is an estimate */
};

/* Makes @flame's tree, within the page's size. @timeline may have no lanes. */
void page_tallies__init(struct page_tallies *tallies, struct flame *flame,
			const struct timeline *timeline);
void page_tallies__deinit(struct page_tallies *tallies);

/* Writes the array "contexts". */
void page_tallies__write(const struct page_tallies *tallies, const struct flame *flame,
			 struct json *json);

/* page-source.c: the source text. */

/* Marks the functions whose source is worth having. @table's rows are functions. */
void page_sources__choose(const struct table *table, bool *is_chosen);

struct page_sources {
	const struct export_job *job;
	const struct flame *flame;
	struct u64_entries sites; /* each frame's together, as keys with the frame as their value */
	struct u64_map line_numbers; /* by site: its line's place in its frame's source, from 1 */
	size_t line_count, function_count; /* of those written with their text */
};

void page_sources__init(struct page_sources *sources, const struct export_job *job,
			const struct flame *flame);
void page_sources__deinit(struct page_sources *sources);

/* Writes the member "source", if @frame has one. */
void page_sources__write(struct page_sources *sources, uint32_t frame, struct json *json);

/* Once its frame is written: the place of @site's line, or 0 for none. */
uint32_t page_sources__line_number(const struct page_sources *sources, uint32_t site);

/* Once all are written: what the user should know of them, for the caller to free; or NULL. */
char *page_sources__remark(const struct page_sources *sources);
