#include "util/base/shorten.h"

#include "util/base/text.h"

enum { DEEPEST_KEPT = 4 };

/* The brackets in "operator<<" and "operator()" open nothing. */
static size_t operator_length(const char *at)
{
	size_t word = strlen("operator");

	if (*at != 'o' || !text__starts_with(at, "operator"))
		return 0;
	return word + (text__starts_with(at + word, "()") ? 2 : strspn(at + word, "<>=-"));
}

/* Appends @name without what lies inside more than @kept pairs of brackets. */
static void fold(struct strbuf *out, const char *name, int kept, const char *ellipsis)
{
	int depth = 0;

	for (const char *at = name; *at;) {
		size_t length = operator_length(at) ?: text__starts_with(at, "->") ? 2 : 1;
		bool opens = length == 1 && (*at == '<' || *at == '(');
		bool closes = length == 1 && (*at == '>' || *at == ')') && depth;

		depth -= closes;
		if (depth <= kept)
			strbuf__add(out, at, length);
		if (opens && depth++ == kept && at[1] != ')' && at[1] != '>')
			strbuf__puts(out, ellipsis);
		at += length;
	}
}

/* The end of a name says most, so it gets the larger part. */
static void cut_middle(struct strbuf *out, const char *name, size_t columns, const char *ellipsis)
{
	size_t width = text__width(name), mark = text__width(ellipsis);

	if (columns <= mark) {
		strbuf__add(out, name, text__prefix_within(name, columns));
		return;
	}

	size_t head = (columns - mark) / 3, tail = columns - mark - head;
	const char *rest = name + text__prefix_within(name, width - tail);

	if (text__width(rest) > tail) /* the cut fell inside a wide character */
		rest += text__prefix_within(rest, 2);
	strbuf__add(out, name, text__prefix_within(name, head));
	strbuf__puts(out, ellipsis);
	strbuf__puts(out, rest);
}

/* @name, or in @folded as much of its arguments as fits, which may be none. */
static const char *fold_to_fit(struct strbuf *folded, const char *name, size_t columns,
			       const char *ellipsis)
{
	const char *best = name;

	for (int kept = DEEPEST_KEPT; kept >= 0 && text__width(best) > columns; kept--) {
		strbuf__clear(folded);
		fold(folded, name, kept, ellipsis);
		best = strbuf__text(folded);
	}
	return best;
}

void shorten(struct strbuf *out, const char *name, size_t columns, const char *ellipsis)
{
	SCOPED(strbuf) struct strbuf folded = { 0 };

	name = fold_to_fit(&folded, name, columns, ellipsis);
	if (text__width(name) > columns)
		cut_middle(out, name, columns, ellipsis);
	else
		strbuf__puts(out, name);
}

void shorten_to_label(struct strbuf *out, const char *name, size_t columns, const char *ellipsis)
{
	SCOPED(strbuf) struct strbuf folded = { 0 };

	name = fold_to_fit(&folded, name, columns, ellipsis);
	for (const char *scope; text__width(name) > columns && (scope = strstr(name, "::"));)
		name = scope + strlen("::");
	strbuf__add(out, name, text__prefix_within(name, columns));
}

void shorten_to_least(struct strbuf *out, const char *name, const char *ellipsis)
{
	SCOPED(strbuf) struct strbuf folded = { 0 };

	name = fold_to_fit(&folded, name, 0, ellipsis);
	for (const char *scope; (scope = strstr(name, "::"));)
		name = scope + strlen("::");
	strbuf__puts(out, name);
}
