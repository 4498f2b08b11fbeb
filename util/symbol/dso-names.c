/* From the symbols of a dso to the functions that they stand for, and the names to show. */
#include "util/symbol/deduced.h"
#include "util/symbol/demangle.h"
#include "util/symbol/internal.h"
#include "util/symbol/unnamed.h"

static const char *readable_name(struct dso *dso, const char *mangled, bool with_parameters)
{
	SCOPED(strbuf) struct strbuf name = { 0 };

	if (dso->dsos->config.no_demangle || dso__traits(dso)->is_source)
		return mangled;
	if (!demangle(mangled, with_parameters, &name) &&
	    !(dso__symtab(dso)->has_ada && demangle_ada(mangled, &name))) {
		if (!strstr(mangled, "@@") || dso__traits(dso)->generated)
			return mangled;
		strbuf__puts(&name, mangled);
	}

	/* The default version of a symbol is the one that programmers mean by its name. */
	const char *text = strbuf__text(&name), *version = strstr(text, "@@");

	return intern_table__string(
		&dso->demangled, intern_table__add(&dso->demangled, text,
						   version ? (size_t)(version - text) : name.len));
}

const char *dso__demangle(struct dso *dso, const char *mangled)
{
	return readable_name(dso, mangled, false);
}

const char *dso__signature(struct dso *dso, const char *mangled)
{
	return readable_name(dso, mangled, true);
}

static const char *start_of(struct dso *dso, const char *name, size_t length)
{
	return name[length] ? arena__strndup(&dso->arena, name, length) : name;
}

void dso__elf_identify(struct dso *dso, const struct symbol *symbol,
		       struct function_identity *identity)
{
	const char *name = symbol->name;

	identity->unit = symbol->end ? symtab__unit(dso__symtab(dso), symbol) : NULL;
	if (dso->dsos->config.no_demangle)
		return;
	/* Go's names are whole paths, and may well end in ".cold". */
	identity->is_unique = !identity->unit && dso__go_table(dso);
	if (identity->is_unique)
		return;

	size_t length;
	const char *coroutine = name__coroutine(name, &length);

	name = coroutine ? start_of(dso, coroutine, length) : name;
	identity->whole = start_of(dso, name, name__whole_length(name));
	identity->stem = start_of(dso, name, name__stem_length(name));
	identity->is_part = identity->whole != symbol->name;
	/* Rust's older scheme calls all the closures of a function alike. */
	identity->is_vague = name__is_rust(name) && strstr(name, "$u7b$closure$u7d$$u7d$17h");
	identity->is_unique = name__is_rust(name) && !identity->is_vague;
}

struct function_identity dso__identify(struct dso *dso, const struct symbol *symbol)
{
	struct function_identity identity = { .whole = symbol->name, .stem = symbol->name };

	if (dso__traits(dso)->identify)
		dso__traits(dso)->identify(dso, symbol, &identity);
	return identity;
}

const struct symbol *dso__twins(struct dso *dso, const struct symbol *symbol, size_t *count)
{
	if (dso__traits(dso)->twins)
		return dso__traits(dso)->twins(dso, symbol, count);
	return symtab__twins(dso__symtab(dso), symbol, count);
}

static void load_unnamed(struct dso *dso)
{
	if (dso__traits(dso)->frames == DSO_FRAMES_CFI && dso__found_binary(dso))
		unnamed__read(dso->search.binary, &dso->unnamed);
	symtab__build(&dso->unnamed);
}

const struct symbol *dso__find_unnamed(struct dso *dso, uint64_t address)
{
	dso__reach(dso, &dso->unnamed_stage, load_unnamed);
	return symtab__find(&dso->unnamed, address);
}

static void load_deduced(struct dso *dso)
{
	deduced__read(dso->search.binary, dso__symtab(dso), &dso->unnamed, &dso->deduced);
	symtab__build(&dso->deduced);
}

/* Broken stacks bring addresses that are not code, which are no reason to decode a binary. */
static const struct symbol *find_nameless(struct dso *dso, uint64_t address)
{
	const struct symbol *described = dso__find_unnamed(dso, address);

	if (described || dso__traits(dso)->frames != DSO_FRAMES_CFI || !dso__found_binary(dso))
		return described;

	const struct segment *segment = binary__segment_at_address(dso->search.binary, address);

	if (!segment || !segment->executable)
		return NULL;
	dso__reach(dso, &dso->deduced_stage, load_deduced);
	return symtab__find(&dso->deduced, address);
}

const struct symbol *dso__find_extent(struct dso *dso, uint64_t address)
{
	return dso__find_symbol(dso, address) ?: find_nameless(dso, address);
}

/* A symbol without a size reaches to the next, but not into a function that has lost its own. */
const struct symbol *dso__elf_symbol(struct dso *dso, uint64_t address)
{
	const struct symtab *symtab = dso__symtab(dso);
	const struct symbol *symbol = symtab__find(symtab, address), *extent;

	if (!symbol || !symtab->sizeless.items[symbol - symtab->symbols.items])
		return symbol;
	extent = dso->trouble == DSO_STRIPPED ? find_nameless(dso, address) :
						dso__find_unnamed(dso, address);
	return extent && extent->start > symbol->start ? NULL : symbol;
}
