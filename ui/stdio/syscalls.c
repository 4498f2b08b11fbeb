#include "ui/stdio/syscalls.h"

#include <inttypes.h>

#include "ui/stdio/grid.h"
#include "util/base/text.h"

enum { CALL_WIDTH = 70 };

void syscall_printer__print(struct syscall_printer *printer, const struct syscall *call)
{
	struct strbuf *line = &printer->line;

	if (!printer->origin && !printer->absolute_times)
		printer->origin = call->time;
	strbuf__clear(line);
	if (call->has_start)
		strbuf__printf(line, "%10.3f",
			       (double)(int64_t)(call->time - printer->origin) / NSEC_PER_MSEC);
	else
		strbuf__printf(line, "%10s", "?");
	if (call->has_start && call->has_end)
		strbuf__printf(line, " (%6.3f ms): ", (double)call->duration / NSEC_PER_MSEC);
	else
		strbuf__puts(line, " (         ): ");

	size_t start = line->len;

	text__escape(line, call->comm);
	strbuf__printf(line, "/%" PRIu32 " %s%s(", call->tid,
		       call->has_start ? "" : " ... [continued]: ",
		       syscall_id__name(call->id).text);
	if (call->has_start)
		syscall_signatures__format_arguments(&printer->signatures, call, line);
	strbuf__putc(line, ')');
	strbuf__repeat(line, ' ', CALL_WIDTH - MIN(line->len - start, CALL_WIDTH));
	strbuf__puts(line, " = ");
	syscall__format_result(call, line);
	strbuf__putc(line, '\n');
	fwrite(line->items, 1, line->len, printer->out);
}

void syscall_printer__deinit(struct syscall_printer *printer)
{
	syscall_signatures__deinit(&printer->signatures);
	strbuf__deinit(&printer->line);
}

static void print_errors(const struct syscall_row *row, FILE *out)
{
	vec__for_each(error, &row->by_error.entries) {
		const char *name = errno__name((int64_t)error->key);

		if (name)
			fprintf(out, "      %s: %" PRIu64 "\n", name, error->value);
		else
			fprintf(out, "      error %" PRIu64 ": %" PRIu64 "\n", error->key,
				error->value);
	}
}

void syscall_summary__print(const struct syscall_summary *summary, bool with_errors, FILE *out)
{
	SCOPED(grid) struct grid grid = { .margin = "  ", .rule = '-', .out = out };
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	AUTO_VEC struct columns columns = { 0 };
	size_t next = 0;

	syscall_row__add_columns(&columns);
	vec__for_each(column, &columns)
		grid__add(&grid, *column);
	vec__for_each(row, &summary->rows)
		grid__fit(&grid, row);
	fputs("\n Summary of events:\n (times in milliseconds)\n", out);
	vec__for_each(thread, &summary->threads) {
		fprintf(out, "\n %s (%" PRIu32 "), %" PRIu64 " calls, %.1f%%\n\n",
			text__printable(&scratch, thread->comm), thread->tid, thread->calls,
			100.0 * (double)thread->calls / (double)summary->calls);
		grid__print_headings(&grid);
		for (; next < summary->rows.len && summary->rows.items[next].tid == thread->tid;
		     next++) {
			grid__print_row(&grid, &summary->rows.items[next], COLOUR_NONE);
			if (with_errors)
				print_errors(&summary->rows.items[next], out);
		}
	}
}
