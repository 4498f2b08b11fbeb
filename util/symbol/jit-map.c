/* perf-PID.map: one "START SIZE NAME" a line, in hexadecimal. */
#include "util/base/text.h"
#include "util/symbol/jit.h"

struct lines VEC_MEMBERS(struct symbol);

/* The lines' starts and ends cut the addresses into pieces. One runs from each edge to the next. */
struct edge {
	uint64_t address;
	uint32_t free; /* leads towards the first piece from here on that no line has claimed */
	const char *name; /* of the line that has claimed this piece */
};

struct edges VEC_MEMBERS(struct edge);

static void parse_line(struct lines *lines, char *line)
{
	char *size_at, *name;
	uint64_t start = strtoull(line, &size_at, 16);
	uint64_t size = strtoull(size_at, &name, 16);
	size_t blanks = strspn(name, " \t");

	name[strcspn(name, "\r")] = '\0';
	if (size_at != line && name != size_at && blanks && name[blanks] && start + size > start &&
	    start + size <= JIT_ADDRESS_MASK)
		vec__push(lines, (struct symbol){ start, start + size, name + blanks });
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct edge *)a)->address, ((const struct edge *)b)->address);
}

static uint32_t first_free(struct edges *edges, uint32_t piece)
{
	struct edge *all = edges->items;

	while (all[piece].free != piece)
		piece = all[piece].free = all[all[piece].free].free;
	return piece;
}

static void claim(struct edges *edges, const struct symbol *line)
{
	uint32_t piece = vec__upper_bound(edges, address, line->start) - 1;

	while (edges->items[piece = first_free(edges, piece)].address < line->end) {
		edges->items[piece].name = line->name;
		edges->items[piece].free = piece + 1;
	}
}

static void add_pieces(struct symtab *symtab, const struct edges *edges, bool may_join)
{
	struct symbol *last = NULL;

	for (size_t i = 0; i + 1 < edges->len; i++) {
		const struct edge *edge = &edges->items[i];
		struct symbol piece = { edge[0].address, edge[1].address, edge->name };

		if (!piece.name || piece.start == piece.end)
			continue;
		if (may_join && last && last->name == piece.name) {
			last->end = piece.end;
		} else {
			symtab__add(symtab, (struct candidate){ .symbol = piece });
			last = &vec__last(&symtab->candidates)->symbol;
		}
	}
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct symbol *)a)->start, ((const struct symbol *)b)->start);
}

static void add_function(struct jit *jit, const struct symbol *line)
{
	size_t index = vec__upper_bound(&jit->growths, size, (size_t)(line->name - jit->map.items));
	struct jit_growth growth = { .latest = UINT64_MAX };

	if (index < jit->growths.len)
		growth = jit->growths.items[index];
	else if (index)
		growth.earliest = vec__last(&jit->growths)->latest;
	vec__push(&jit->functions,
		  (struct jit_function){ line->start, line->end - line->start, growth.latest,
					 growth.earliest, .name = line->name });
}

/* Makes functions of each run of lines that overlap, unless they all have one name. */
static void find_overlaps(struct jit *jit, const struct symbol *first, size_t count)
{
	AUTO_VEC struct lines lines = { 0 };

	vec__append(&lines, first, count);
	vec__sort(&lines, by_start);
	for (size_t start = 0, end = 0; start < count; start = end) {
		uint64_t reach = lines.items[start].end;
		bool differ = false;

		for (; end < count && lines.items[end].start < reach; end++) {
			reach = MAX(reach, lines.items[end].end);
			differ |= !!strcmp(lines.items[end].name, lines.items[start].name);
		}
		for (size_t i = start; differ && i < end; i++)
			add_function(jit, &lines.items[i]);
	}
}

static void add_functions(struct jit *jit, const struct symbol *lines, size_t count)
{
	if (!jit->is_running)
		find_overlaps(jit, lines, count);
	for (size_t i = 0; jit->is_running && i < count; i++)
		add_function(jit, &lines[i]);
	jit->from_map = jit->functions.len;
}

struct error *jit__parse_map(struct jit *jit)
{
	AUTO_VEC struct lines lines = { 0 };
	AUTO_VEC struct edges edges = { 0 };
	char *rest = (char *)text__after_bom(strbuf__text(&jit->map));

	for (char *line; (line = strsep(&rest, "\n"));)
		parse_line(&lines, line);
	vec__reserve(&edges, 2 * lines.len);
	vec__for_each(line, &lines) {
		vec__push(&edges, (struct edge){ .address = line->start });
		vec__push(&edges, (struct edge){ .address = line->end });
	}
	vec__sort(&edges, by_address);
	for (uint32_t i = 0; i < edges.len; i++)
		edges.items[i].free = i;

	size_t early_count = jit->late_lines ? vec__upper_bound(&lines, name,
								jit->map.items + jit->late_lines) :
					       lines.len;

	for (size_t i = early_count; i--;)
		claim(&edges, &lines.items[i]);
	for (size_t i = early_count; i < lines.len; i++)
		claim(&edges, &lines.items[i]);
	if (!jit->functions.len)
		add_functions(jit, lines.items, early_count);
	add_pieces(&jit->symtab, &edges, !jit->from_map);
	return jit->from_map ? jit__assign_layers(jit) : NULL;
}
