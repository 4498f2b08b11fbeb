#include "util/dwarf/undeclared.h"

#include "util/base/text.h"

enum { MOST_NESTING = 1024 };

static uintptr_t origin_of(Dwarf_Die *instance)
{
	return (uintptr_t)die__declaration(instance).addr;
}

static void list_instances(struct undeclared *undeclared, Dwarf_Die *scope, unsigned int depth)
{
	die__for_each_child(child, scope) {
		if (dwarf_tag(child) == DW_TAG_inlined_subroutine &&
		    u64_map__number(&undeclared->origins, origin_of(child)) ==
			    undeclared->instances.len)
			vec__push(&undeclared->instances, *child);
		if (depth < MOST_NESTING)
			list_instances(undeclared, child, depth + 1);
	}
}

/* Its first instruction may be that of a function which is inlined into it in turn. */
static bool find_first_call(Dwarf_Die *scope, unsigned int depth, Dwarf_Die *call)
{
	die__for_each_child(child, scope) {
		*call = *child;
		if (dwarf_tag(child) == DW_TAG_inlined_subroutine ||
		    (depth < MOST_NESTING && find_first_call(child, depth + 1, call)))
			return true;
	}
	return false;
}

static void find_body(struct debuginfo *debuginfo, uint32_t unit, Dwarf_Die *instance,
		      const char **file, uint32_t *line)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die call;

	if (find_first_call(instance, 0, &call)) {
		*file = die__call_file(&call);
		*line = die__call_line(&call);
		return;
	}
	for (ptrdiff_t at = 0; (at = dwarf_ranges(instance, at, &base, &start, &end)) > 0;) {
		if (start < end) {
			debuginfo__line_at(debuginfo, unit, start, file, line);
			return;
		}
	}
}

/*
 * A header's function has other first instances in other units, so a line would split it. Rust's
 * "{closure#0}" has more need of one than that.
 */
static bool takes_line(Dwarf_Die *unit, Dwarf_Die *instance, const char *file)
{
	return text__starts_with(die__name(instance) ?: "", "{") ||
	       !strcmp(text__basename(file), text__basename(die__name(unit) ?: ""));
}

void undeclared__place(struct undeclared *undeclared, struct debuginfo *debuginfo, uint32_t unit,
		       Dwarf_Die *instance, const char **file, uint32_t *line)
{
	Dwarf_Die root = debuginfo__unit(debuginfo, unit).die;

	find_body(debuginfo, unit, instance, file, line);
	*line = 0;
	if (!*file || !takes_line(&root, instance, *file))
		return;
	if (!(*u64_map__at(&undeclared->units, unit))++)
		list_instances(undeclared, &root, 0);

	uint32_t index = u64_map__number(&undeclared->origins, origin_of(instance));

	if (index == undeclared->instances.len)
		vec__push(&undeclared->instances, *instance);
	find_body(debuginfo, unit, &undeclared->instances.items[index], file, line);
}

void undeclared__deinit(struct undeclared *undeclared)
{
	u64_map__deinit(&undeclared->units);
	u64_map__deinit(&undeclared->origins);
	vec__free(&undeclared->instances);
}
