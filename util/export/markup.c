#include "util/export/markup.h"

#include "util/base/shorten.h"
#include "util/base/text.h"

enum { LONGEST_LABEL = 160 };

void markup__write(const char *text, size_t length, FILE *out)
{
	for (; length && *text; text++, length--) {
		if (strchr("&<>\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			putc(*text, out);
	}
}

void markup__write_json(const struct strbuf *text, FILE *out)
{
	vec__for_each(byte, text) {
		if (*byte == '<' || *byte == '>' || *byte == '&')
			fprintf(out, "\\u%04x", *byte);
		else
			putc_unlocked(*byte, out);
	}
}

void markup__labels(const char *name, struct words *labels)
{
	SCOPED(strbuf) struct strbuf least = { 0 };

	shorten_to_least(&least, name, "…");
	if (text__starts_with(strbuf__text(&least), "<…")) /* all of "<module>" is in brackets */
		return;
	for (size_t width = text__width(name); width > text__width(strbuf__text(&least));) {
		struct strbuf label = { 0 };

		shorten_to_label(&label, name,
				 MAX(MIN(width - 1, LONGEST_LABEL), text__width(least.items)), "…");
		vec__push(labels, strbuf__take(&label));
		width = text__width(*vec__last(labels));
	}
}

void markup__write_names(const struct flame_frame *frame, struct json *json)
{
	SCOPED(words) struct words labels = { 0 };

	json__string(json, "name", frame->name);
	json__string(json, "binary", frame->dso);
	if (frame->file)
		json__string(json, "file", frame->file);
	markup__labels(frame->name, &labels);
	if (!labels.len)
		return;
	json__begin_array(json, "labels");
	vec__for_each(label, &labels)
		json__string(json, NULL, *label);
	json__end_array(json);
}

void markup__write_tree(const struct flame *flame, const struct u32_vec *order, struct json *json)
{
	AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, order->len);

	json__begin_array(json, "depth");
	vec__for_each(node, order) {
		if (*node)
			depths[*node] = depths[flame->nodes.items[*node].parent] + 1;
		json__integer(json, NULL, depths[*node]);
	}
	json__end_array(json);
	json__begin_array(json, "function");
	vec__for_each(node, order)
		json__integer(json, NULL, flame->nodes.items[*node].frame);
	json__end_array(json);
}
