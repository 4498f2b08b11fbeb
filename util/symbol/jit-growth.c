#include "util/symbol/jit-growth.h"

#include "util/base/text.h"

static bool take_growth(const char **text, struct jit_growth *growth)
{
	uint64_t *numbers[] = { &growth->size, &growth->earliest, &growth->latest };
	char *end = NULL;

	array__for_each(number, numbers) {
		**number = strtoull(*text, &end, 10);
		if (end == *text)
			return false;
		*text = end;
	}
	return *end == '\n';
}

/*
 * A map that shrank was started afresh. One that was seen to end within a line is written through
 * a buffer, so its lines appear long after their code first ran.
 */
void jit_growths__adopt(struct jit_growths *growths, const struct jit_growths *seen,
			const struct strbuf *map)
{
	vec__for_each(growth, seen) {
		if (growth->size <= (growths->len ? vec__last(growths)->size : 0) ||
		    (growth->size <= map->len && map->items[growth->size - 1] != '\n')) {
			vec__free(growths);
			return;
		}
		vec__push(growths, *growth);
	}
}

void jit_growths__parse(struct jit_growths *growths, const char *text, const struct strbuf *map)
{
	AUTO_VEC struct jit_growths seen = { 0 };
	struct jit_growth growth;

	if (!text__starts_with(text, JIT_GROWTH_HEADING))
		return;
	for (text += strlen(JIT_GROWTH_HEADING); take_growth(&text, &growth);)
		vec__push(&seen, growth);
	jit_growths__adopt(growths, &seen, map);
}
