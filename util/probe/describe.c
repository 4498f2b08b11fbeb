#include "util/probe/describe.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/probe/lines.h"
#include "util/probe/name.h"

static bool is_entered_at(Dwarf_Die *function, uint64_t address)
{
	uint64_t entry;

	return die__entry(function, &entry) && entry == address;
}

/* gcc may enter an inlined function at an instruction that lies outside all of its ranges. */
static bool add_entered(struct die_vec *functions, Dwarf_Die scope, uint64_t address, int depth)
{
	if (depth > DEEPEST_SCOPE)
		return false;
	die__for_each_child(child, &scope) {
		if (dwarf_tag(child) == DW_TAG_inlined_subroutine &&
		    is_entered_at(child, address)) {
			vec__push(functions, *child);
			add_entered(functions, *child, address, depth + 1);
			return true;
		}
		if (dwarf_tag(child) == DW_TAG_lexical_block &&
		    add_entered(functions, *child, address, depth + 1))
			return true;
	}
	return false;
}

/* The functions that hold @address, outermost first. At the entry of that one, it alone. */
static void find_functions(struct image *image, uint64_t address, struct die_vec *functions)
{
	AUTO_VEC struct die_vec scopes = { 0 };

	if (image->debuginfo)
		debuginfo__scopes_at(image->debuginfo, address, &scopes);
	vec__for_each(scope, &scopes)
		if (die__is_function(scope))
			vec__push(functions, *scope);
	if (functions->len && is_entered_at(functions->items, address))
		functions->len = 1;
	else if (functions->len)
		add_entered(functions, *vec__last(functions), address, 0);
}

/* Fails if the debug info is too poor to say where @line is. */
static bool add_line(struct strbuf *out, Dwarf_Die *function, uint32_t line)
{
	const char *file = die__decl_file(function), *name = die__linkage_name(function);
	uint32_t first = die__decl_line(function);

	if (!file || !name || !first || line < first)
		return false;
	name__add_readable(name, out);
	strbuf__printf(out, ":%u@%s", line - first, text__basename(file));
	return true;
}

static bool describe_by_line(struct image *image, const struct die_vec *functions, uint64_t address,
			     struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf call = { 0 };
	Dwarf_Die *innermost = vec__last(functions);

	if (!is_entered_at(innermost, address))
		return add_line(out, innermost, function__line_at(innermost, image, address));
	if (!add_line(out, innermost, die__decl_line(innermost)))
		return false;
	if (functions->len > 1 && add_line(&call, innermost - 1, die__call_line(innermost)))
		strbuf__printf(out, " inlined at %s", strbuf__text(&call));
	return true;
}

void image__describe(struct image *image, uint64_t address, bool is_return, struct strbuf *out)
{
	const struct image_symbol *symbol = image__symbol_at(image, address);
	AUTO_VEC struct die_vec functions = { 0 };
	const char *name = symbol ? symbol->name : NULL, *file = NULL;
	uint64_t start = symbol ? symbol->start : 0, entry;

	find_functions(image, address, &functions);
	if (functions.len && !is_return && describe_by_line(image, &functions, address, out))
		return;
	vec__for_each(function, &functions) {
		if (die__name(function) && die__entry(function, &entry) && entry <= address) {
			name = die__linkage_name(function);
			file = die__decl_file(function);
			start = entry;
		}
	}
	if (!name) {
		strbuf__printf(out, "%#" PRIx64, address);
		return;
	}
	name__add_readable(name, out);
	if (!is_return || address > start)
		strbuf__printf(out, "+%" PRIu64, address - start);
	if (is_return)
		strbuf__puts(out, "%return");
	if (is_return && file)
		strbuf__printf(out, "@%s", text__basename(file));
}
