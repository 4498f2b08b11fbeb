#include "util/dwarf/scoped-names.h"

#include "util/base/text.h"
#include "util/dwarf/type.h"
#include "util/symbol/demangle.h"

enum { MOST_NESTING = 64 };

#define RUST_CLOSURE "{{closure}}"

/* Only those that have children themselves. The result lasts until the next call. */
static const struct die_vec *children_of(struct scoped_names *names, Dwarf_Die *parent)
{
	uint32_t index = u64_map__number(&names->parents, (uintptr_t)parent->addr);

	if (index == names->children.len) {
		struct die_vec *children = vec__extend(&names->children, 1);

		die__for_each_child(child, parent)
			if (dwarf_haschildren(child) > 0 || dwarf_tag(child) == DW_TAG_subprogram)
				vec__push(children, *child);
	}
	return &names->children.items[index];
}

/*
 * The DIEs around @die, outermost first and without its unit. A DIE does not know its parent, but
 * it lies after its ancestors and before their next siblings. dwarf_getscopes_die() would read the
 * whole unit for each.
 */
static void find_ancestors(struct scoped_names *names, Dwarf_Die *die, struct die_vec *ancestors)
{
	Dwarf_Die scope;

	if (!dwarf_diecu(die, &scope, NULL, NULL))
		return;
	while (ancestors->len < MOST_NESTING) {
		const struct die_vec *children = children_of(names, &scope);
		size_t before = vec__upper_bound(children, addr, die->addr);

		if (!before || children->items[before - 1].addr == die->addr)
			return;
		scope = children->items[before - 1];
		vec__push(ancestors, scope);
	}
}

static bool is_unnamed_class(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && !die__name(die);
}

static bool is_closure(Dwarf_Die *class)
{
	die__for_each_child(member, class)
		if (text__starts_with(die__name(member) ?: "", "operator()"))
			return true;
	return false;
}

static uint64_t position_in_source(Dwarf_Die *die)
{
	int column = 0;

	dwarf_decl_column(die, &column);
	return (uint64_t)die__decl_line(die) << 32 | (uint32_t)column;
}

/* How many classes like @class come before it in the source of @scope and of its blocks. */
static uint32_t count_earlier(Dwarf_Die *scope, Dwarf_Die *class, unsigned int depth)
{
	uint32_t count = 0;

	die__for_each_child(child, scope) {
		if (dwarf_tag(child) == DW_TAG_lexical_block && depth < MOST_NESTING)
			count += count_earlier(child, class, depth + 1);
		else if (is_unnamed_class(child) && is_closure(child) == is_closure(class))
			count += (COMPARE(position_in_source(child), position_in_source(class)) ?:
					  COMPARE(child->addr, class->addr)) < 0;
	}
	return count;
}

/* Unnamed classes are numbered as a demangler has them, so that an edit elsewhere renames none. */
static void write_scope(Dwarf_Die *scope, Dwarf_Die *around, struct strbuf *out)
{
	if (is_unnamed_class(scope))
		strbuf__printf(out, "{%s#%u}::", is_closure(scope) ? "lambda" : "unnamed type",
			       count_earlier(around, scope, 0) + 1);
	else if (dwarf_tag(scope) == DW_TAG_namespace || die__name(scope))
		strbuf__printf(out, "%s::", die__name(scope) ?: "(anonymous namespace)");
}

static bool is_const_method(Dwarf_Die *self)
{
	struct type pointer = type__of(self), object = type__target(&pointer);

	return object.written.addr && dwarf_tag(&object.written) == DW_TAG_const_type;
}

static void write_parameters(Dwarf_Die *declaration, struct strbuf *out)
{
	const char *separator = "";
	bool is_const = false;

	strbuf__putc(out, '(');
	die__for_each_child(child, declaration) {
		if (dwarf_tag(child) != DW_TAG_formal_parameter)
			continue;
		if (dwarf_hasattr(child, DW_AT_artificial)) {
			is_const |= is_const_method(child);
			continue;
		}

		struct type type = type__of(child);

		strbuf__puts(out, separator);
		type__spell(&type, out);
		separator = ", ";
	}
	strbuf__puts(out, is_const ? ") const" : ")");
}

/* A method that is defined outside its class lies outside it, so each function starts afresh. */
static void write_name(struct scoped_names *names, Dwarf_Die *function, bool with_parameters,
		       unsigned int depth, struct strbuf *out)
{
	Dwarf_Die declaration = die__declaration(function), around;
	AUTO_VEC struct die_vec ancestors = { 0 };
	size_t first;

	find_ancestors(names, &declaration, &ancestors);
	for (first = ancestors.len; first && !die__is_function(&ancestors.items[first - 1]);)
		first--;
	dwarf_diecu(&declaration, &around, NULL, NULL);
	if (first && depth < MOST_NESTING) {
		around = ancestors.items[first - 1];
		write_name(names, &around, with_parameters, depth + 1, out);
		strbuf__puts(out, "::");
	}
	for (Dwarf_Die *scope = ancestors.items + first; scope < ancestors.items + ancestors.len;
	     scope++) {
		write_scope(scope, &around, out);
		if (dwarf_tag(scope) != DW_TAG_lexical_block)
			around = *scope;
	}
	strbuf__puts(out, die__name(function) ?: "");
	if (with_parameters)
		write_parameters(&declaration, out);
}

/* A unit that dwz made names no language. */
static bool may_be_cplusplus(Dwarf_Die *function)
{
	Dwarf_Die declaration = die__declaration(function), unit;

	if (!dwarf_diecu(&declaration, &unit, NULL, NULL))
		return false;

	int language = dwarf_srclang(&unit);

	return language < 0 || language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

/* Rust's older linkage names end in "{{closure}}", where the DIE has "{closure#1}<u8>". */
static bool write_rust_closure(const char *linkage_name, const char *name, struct strbuf *out)
{
	size_t start = out->len;

	if (name[0] == '{' && demangle(linkage_name, false, out) &&
	    text__ends_with(strbuf__text(out) + start, RUST_CLOSURE)) {
		out->len -= strlen(RUST_CLOSURE);
		strbuf__add(out, name, strcspn(name, "<"));
		return true;
	}
	out->len = start;
	return false;
}

bool scoped_names__write(struct scoped_names *names, Dwarf_Die *function, bool with_parameters,
			 struct strbuf *out)
{
	const char *name = die__name(function), *linkage_name = die__linkage_name(function);
	size_t start = out->len;

	if (!name)
		return false;
	if (linkage_name != name)
		return !with_parameters && write_rust_closure(linkage_name, name, out);
	if (!may_be_cplusplus(function))
		return false;
	write_name(names, function, with_parameters, 0, out);
	if (out->len - start > strlen(name))
		return true;
	out->len = start;
	return false;
}

void scoped_names__deinit(struct scoped_names *names)
{
	vec__for_each(children, &names->children)
		vec__free(children);
	vec__free(&names->children);
	u64_map__deinit(&names->parents);
}
