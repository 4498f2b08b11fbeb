#include "util/base/suggestion.h"

#include "util/base/text.h"

enum { LONGEST_SUGGESTION = 64 };

/* Insertions, deletions, substitutions and swaps of neighbours cost one each. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}

			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best,
				   cost[i - 1][j - 1] + !!strncasecmp(a + i - 1, b + j - 1, 1));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion__consider(struct suggestion *suggestion, const char *known)
{
	size_t typed_length = strlen(suggestion->typed), known_length = strlen(known);

	if (MAX(typed_length, known_length) > LONGEST_SUGGESTION)
		return;

	size_t distance = edit_distance(suggestion->typed, typed_length, known, known_length);
	bool close = distance <= MAX(typed_length / 3, 1) ||
		     (typed_length > 2 && text__starts_with(known, suggestion->typed));

	if (close && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = known;
		suggestion->distance = distance;
	}
}

struct error *suggestion__error(const struct suggestion *suggestion, const char *what,
				const char *otherwise)
{
	struct error *error = error__new("unknown %s '%s'", what, suggestion->typed);

	if (suggestion->best)
		return error__advise(error, "did you mean '%s'?", suggestion->best);
	return error__advise(error, "%s", otherwise);
}
