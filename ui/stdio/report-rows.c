/*
 * The ranking is cut into pieces: one for each row that has a call graph, and one for each stretch
 * of the others. A batch of pieces is worked on at once, and then printed in order.
 */
#include "ui/stdio/report-rows.h"

#include "util/base/pool.h"
#include "util/profile/stack-tree.h"

enum { MOST_ROWS_IN_A_PIECE = 512, MOST_PIECES = 128 };

struct report_piece {
	size_t first, end; /* ranks */
	struct grid grid; /* what came of it: the widths, or in its line the text */
};

struct report_batch {
	const struct table *table;
	const struct report_style *style;
	const struct grid *grid;
	size_t graphs_end; /* no row from this rank on has one */
	size_t count;
	struct report_piece pieces[MOST_PIECES];
};

static bool shows(const struct report_batch *batch, const struct row *row)
{
	return table__percent(batch->table, table__rank_weight(batch->table, row)) >=
	       batch->style->percent_limit;
}

static size_t find_graphs_end(const struct report_batch *batch)
{
	const struct table *table = batch->table;
	size_t end = 0;

	for (size_t rank = 0; rank < table->ranking.len; rank++) {
		const struct row *row = &table->rows.items[table->ranking.items[rank]];

		if (shows(batch, row) && call_graph__is_shown(table, row, &batch->style->graph))
			end = rank + 1;
		else if (!view__is_chronological(&table->view))
			break;
	}
	return end;
}

/* Fills @batch with pieces from @rank on, before @end. Returns the rank after them. */
static size_t cut_pieces(struct report_batch *batch, size_t rank, size_t end)
{
	for (batch->count = 0; batch->count < MOST_PIECES && rank < end;) {
		size_t first = rank;

		rank = first < batch->graphs_end ? first + 1 :
						   MIN(first + MOST_ROWS_IN_A_PIECE, end);
		batch->pieces[batch->count++] = (struct report_piece){ first, .end = rank };
	}
	return rank;
}

static bool is_for_one_thread(const struct sort_order *order)
{
	for (size_t i = 0; i < order->count; i++) {
		const struct attribute *attribute = sort_key__attribute(order->keys[i]);

		if (attribute && attribute->adds_names)
			return true;
	}
	return false;
}

static void work_on_pieces(struct report_batch *batch, void (*job)(void *context, size_t index))
{
	if (!is_for_one_thread(&batch->table->view.order)) {
		pool__for_each(batch->count, job, batch);
		return;
	}
	for (size_t i = 0; i < batch->count; i++)
		job(batch, i);
}

/* Calls @visit for each row of the piece that is shown, with the piece's own copy of the grid. */
static void visit_rows(struct report_batch *batch, size_t index,
		       void (*visit)(const struct report_batch *batch, size_t rank,
				     const struct table_line *line, struct grid *grid))
{
	struct report_piece *piece = &batch->pieces[index];
	struct grid grid = grid__copy(batch->grid);

	for (size_t rank = piece->first; rank < piece->end; rank++) {
		struct table_line line = table__line(batch->table,
						     table__ranked_row(batch->table, rank));

		if (shows(batch, line.row))
			visit(batch, rank, &line, &grid);
	}
	piece->grid = grid;
}

static void fit_row(UNUSED const struct report_batch *batch, UNUSED size_t rank,
		    const struct table_line *line, struct grid *grid)
{
	grid__fit(grid, line);
}

static void fit_piece(void *batch, size_t index)
{
	visit_rows(batch, index, fit_row);
}

void report_rows__fit(const struct table *table, const struct report_style *style,
		      struct grid *grid)
{
	struct report_batch batch = { table, style, .grid = grid };

	for (size_t rank = 0; rank < table->ranking.len;) {
		rank = cut_pieces(&batch, rank, table->ranking.len);
		work_on_pieces(&batch, fit_piece);
		for (size_t i = 0; i < batch.count; i++) {
			grid__fit_grid(grid, &batch.pieces[i].grid);
			grid__deinit(&batch.pieces[i].grid);
		}
	}
}

static void format_row(const struct report_batch *batch, size_t rank, const struct table_line *line,
		       struct grid *grid)
{
	grid__format_row(grid, line);
	if (rank < batch->graphs_end)
		call_graph__format(batch->table, line->row, &batch->style->graph, &grid->line);
}

static void format_piece(void *batch, size_t index)
{
	visit_rows(batch, index, format_row);
}

static void print_ranks(struct report_batch *batch, size_t rank, size_t end)
{
	while (rank < end) {
		rank = cut_pieces(batch, rank, end);
		work_on_pieces(batch, format_piece);
		for (size_t i = 0; i < batch->count; i++) {
			struct grid *done = &batch->pieces[i].grid;

			fwrite(strbuf__text(&done->line), 1, done->line.len, stdout);
			grid__deinit(done);
		}
	}
}

void report_rows__print(const struct table *table, const struct report_style *style,
			const struct grid *grid)
{
	struct report_batch batch = { table, style, .grid = grid };
	size_t rank = 0;

	batch.graphs_end = find_graphs_end(&batch);
	while (rank < batch.graphs_end) {
		size_t end = stack_tree__index_rows(table->tree, rank, batch.graphs_end);

		/* The rows after the last graph go with it, and so keep all threads busy. */
		end = end < batch.graphs_end ? end : table->ranking.len;
		print_ranks(&batch, rank, end);
		rank = end;
	}
	print_ranks(&batch, rank, table->ranking.len);
}
