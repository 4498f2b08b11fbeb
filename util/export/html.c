/* One page that needs nothing else: the profile as JSON, beside the files in page/. */
#include "util/base/embed.h"
#include "util/base/gzip.h"
#include "util/export/markup.h"
#include "util/export/page.h"

EMBED(page_style, "util/export/page/page.css");
EMBED(page_body, "util/export/page/body.html");
EMBED(page_script, SCRIPTS "/page.js");

/* Up to this size the data is plain, so that anyone can see what the page holds. */
enum { LARGEST_PLAIN_DATA = 1 << 20 };

static void write_base64(const struct strbuf *bytes, FILE *out)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	unsigned int bits = 0, count = 0;

	vec__for_each(byte, bytes) {
		bits = bits << 8 | (uint8_t)*byte;
		for (count += 8; count >= 6; count -= 6)
			putc_unlocked(digits[bits >> (count - 6) & 63], out);
	}
	if (count)
		fprintf(out, "%c%s", digits[bits << (6 - count) & 63], count == 2 ? "==" : "=");
}

static void write_data(const struct export_job *job, FILE *out)
{
	SCOPED(strbuf) struct strbuf text = { 0 }, packed = { 0 };

	page__make_data(job, &text);
	if (text.len <= LARGEST_PLAIN_DATA) {
		fputs("<script id=\"profile\" type=\"application/json\">", out);
		markup__write_json(&text, out);
	} else {
		gzip__compress(text.items, text.len, &packed);
		fputs("<script id=\"profile\" type=\"application/gzip\">", out);
		write_base64(&packed, out);
	}
	fputs("</script>\n", out);
}

void export__html(const struct export_job *job, FILE *out)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>", out);
	markup__write(job->title, SIZE_MAX, out);
	fprintf(out, "</title>\n<style>\n%s</style>\n%s", page_style, page_body);
	write_data(job, out);
	fprintf(out, "<script type=\"module\">\n%s</script>\n</html>\n", page_script);
}
