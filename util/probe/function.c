#include "util/probe/function.h"

#include "util/base/parse.h"
#include "util/probe/name.h"

struct function_search {
	struct image *image;
	struct name_pattern *pattern; /* or NULL */
	const char *file; /* or NULL */
	struct instances *found;
};

char *function__source_path(Dwarf_Die *function)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	const char *path = die__full_path(function, die__decl_file(function), &scratch);

	return path ? mem__strdup(path) : NULL;
}

/* Whether an inlined instance is only a piece that was split off and put back. */
static bool die_is_fragment(Dwarf_Die *function)
{
	const char *called_in = die__call_file(function), *declared_in = die__decl_file(function);
	Dwarf_Attribute attribute;
	Dwarf_Word call_column = 0;
	int column = 0;

	/* gcc gives the function's own declaration as the call. */
	dwarf_formudata(dwarf_attr(function, DW_AT_call_column, &attribute), &call_column);
	dwarf_decl_column(function, &column);
	return called_in && declared_in && die__call_line(function) == die__decl_line(function) &&
	       column && call_column == (Dwarf_Word)column && !strcmp(called_in, declared_in);
}

/* A piece that was split off is entered only from the rest of its function. */
static bool symbol_is_fragment(const struct image_symbol *symbol)
{
	return symbol && (strstr(symbol->name, ".part.") || strstr(symbol->name, ".cold"));
}

static bool declared_in(Dwarf_Die *function, const char *file)
{
	if (!file)
		return true;

	AUTO_FREE char *path = function ? function__source_path(function) : NULL;

	return name__is_file(file, path) || (path && name__is_file(file, die__decl_file(function)));
}

static bool symbol_matches(struct name_pattern *pattern, const char *symbol)
{
	if (!strcmp(pattern->typed, symbol))
		return true;
	if (!name_pattern__might_match(pattern, symbol))
		return false;

	AUTO_FREE char *signature = name__signature(symbol);

	return name_pattern__matches(pattern, signature);
}

static bool name_matches(struct name_pattern *pattern, Dwarf_Die *function)
{
	const char *name = die__name(function), *linkage_name = die__linkage_name(function);
	SCOPED(strbuf) struct strbuf qualified = { 0 };

	if (!pattern || !name)
		return name;
	if (linkage_name != name || !strstr(pattern->typed, "::"))
		return symbol_matches(pattern, linkage_name);
	if (!name_pattern__might_match(pattern, name))
		return false;
	/* Functions that are local to a C++ file have no linkage name. */
	die__qualified_name(function, &qualified);
	return name_pattern__matches(pattern, strbuf__text(&qualified));
}

/* With -fpatchable-function-entry, gcc's debug info begins a function only after its no-ops. */
static const struct image_symbol *symbol_entered_at(const struct image *image, uint64_t entry)
{
	const struct image_symbol *symbol = image__symbol_at(image, entry);
	AUTO_VEC struct die_vec scopes = { 0 };

	if (symbol && symbol->start != entry)
		debuginfo__scopes_at(image->debuginfo, symbol->start, &scopes);
	return scopes.len ? NULL : symbol;
}

static void consider(struct function_search *search, const struct die_vec *path)
{
	Dwarf_Die *function = vec__last(path);
	struct instance instance = { .name = die__name(function) };

	if (!die__entry(function, &instance.entry) || !name_matches(search->pattern, function) ||
	    !declared_in(function, search->file))
		return;
	if (path->len == 1)
		instance.symbol = symbol_entered_at(search->image, instance.entry);
	instance.is_fragment = symbol_is_fragment(instance.symbol) || die_is_fragment(function);
	vec__append(&instance.scopes, path->items, path->len);
	vec__push(search->found, instance);
}

static void visit(struct function_search *search, Dwarf_Die *parent, struct die_vec *path,
		  int depth)
{
	if (depth > DEEPEST_SCOPE)
		return;
	die__for_each_child(child, parent) {
		AUTO_VEC struct die_vec fresh = { 0 };
		struct die_vec *inner = path;

		switch (dwarf_tag(child)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(child, DW_AT_declaration))
				break;
			inner = &fresh;
			/* fallthrough */
		case DW_TAG_inlined_subroutine:
		case DW_TAG_lexical_block:
			vec__push(inner, *child);
			if (die__is_function(child))
				consider(search, inner);
			visit(search, child, inner, depth + 1);
			inner->len--;
			break;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			visit(search, child, &fresh, depth + 1);
			break;
		}
	}
}

static void search_units(struct function_search *search)
{
	struct debuginfo *debuginfo = search->image->debuginfo;
	AUTO_VEC struct die_vec path = { 0 };

	for (uint32_t i = 0; debuginfo && i < debuginfo__unit_count(debuginfo); i++) {
		struct debug_unit unit = debuginfo__unit(debuginfo, i);

		visit(search, &unit.die, &path, 0);
	}
}

/* Symbols add the aliases that debug info lacks, and the code that has none. */
static void search_symbols(struct function_search *search)
{
	SCOPED(u64_map) struct u64_map entries = { 0 };
	struct image *image = search->image;

	vec__for_each(instance, search->found)
		*u64_map__at(&entries,
			     instance__start(instance)) |= !instance__is_inlined(instance);
	vec__for_each(symbol, &image->symbols) {
		struct instance instance = { symbol->name, symbol->start, .symbol = symbol };
		bool asked_for = !strcmp(symbol->name, search->pattern->typed);

		if (!symbol_matches(search->pattern, symbol->name) ||
		    (symbol_is_fragment(symbol) && !asked_for) ||
		    (*u64_map__at(&entries, symbol->start))++)
			continue;
		if (image->debuginfo)
			debuginfo__scopes_at(image->debuginfo, symbol->start, &instance.scopes);
		instance.scopes.len = MIN(instance.scopes.len, 1);
		if (declared_in(instance__die(&instance), search->file))
			vec__push(search->found, instance);
		else
			vec__free(&instance.scopes);
	}
}

static int by_entry(const void *a, const void *b)
{
	const struct instance *left = a, *right = b;

	return COMPARE(left->entry, right->entry) ?: COMPARE(left->scopes.len, right->scopes.len);
}

static void instances__find(struct instances *instances, struct image *image, const char *name,
			    const char *file)
{
	SCOPED(name_pattern) struct name_pattern pattern = { 0 };
	struct function_search search = { image, name ? &pattern : NULL, file, .found = instances };

	if (name)
		name_pattern__init(&pattern, name);
	search_units(&search);
	if (name)
		search_symbols(&search);
	vec__sort(instances, by_entry);
}

static struct error *explain_absence(struct image *image, const char *name, const char *file)
{
	SCOPED(instances) struct instances elsewhere = { 0 };
	struct suggestion suggestion = { .typed = name };

	if (!name)
		return error__new("%s has no code from a file called %s", image->name, file);
	if (file)
		instances__find(&elsewhere, image, name, NULL);
	vec__for_each(instance, &elsewhere)
		if (instance__die(instance) && die__decl_file(instance__die(instance)))
			return error__new("%s is not declared in %s, but in %s", name, file,
					  die__decl_file(instance__die(instance)));
	if (elsewhere.len)
		return error__new("no debug info says in which file %s is declared", name);
	vec__for_each(symbol, &image->symbols)
		suggestion__consider(&suggestion, symbol->name);
	return error__wrap(suggestion__error(&suggestion, "function", "-F lists them"), "%s",
			   image->name);
}

struct error *instances__require(struct instances *instances, struct image *image, const char *name,
				 const char *file)
{
	if (file)
		TRY(image__need_debuginfo(image, "to tell source files apart"));
	instances__find(instances, image, name, file);
	return instances->len ? NULL :
				image__note_missing_dwo(image, explain_absence(image, name, file));
}

void instances__deinit(struct instances *instances)
{
	vec__for_each(instance, instances)
		vec__free(&instance->scopes);
	vec__free(instances);
}
