#include "util/dwarf/die.h"

#include "util/base/text.h"

enum {
	FIRST_VERSION_WITH_FILE_ZERO = 5,
	LONGEST_REFERENCE_CHAIN = 16,
};

static const char *own_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *inherited_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

const char *die__name(Dwarf_Die *die)
{
	return inherited_string(die, DW_AT_name);
}

const char *die__linkage_name(Dwarf_Die *die)
{
	const char *name = inherited_string(die, DW_AT_linkage_name);

	if (!name)
		name = inherited_string(die, DW_AT_MIPS_linkage_name);
	return name ?: die__name(die);
}

const char *die__producer(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;

	if (!dwarf_diecu(die, &unit, NULL, NULL))
		return "";
	return dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute)) ?: "";
}

const char *die__dwo_name(Dwarf_Die *skeleton)
{
	return own_string(skeleton, DW_AT_dwo_name) ?: own_string(skeleton, DW_AT_GNU_dwo_name);
}

/* The DIE that has the line table and directory of @unit: for a split unit, its skeleton. */
static bool line_table_owner(Dwarf_CU *unit, Dwarf_Die *owner, Dwarf_Half *version)
{
	Dwarf_Attribute table;

	/* Inheriting an attribute is libdw's only way from a split unit back to its skeleton. */
	return !dwarf_cu_info(unit, version, NULL, owner, NULL, NULL, NULL, NULL) &&
	       dwarf_attr_integrate(owner, DW_AT_stmt_list, &table) &&
	       !dwarf_cu_info(table.cu, NULL, NULL, owner, NULL, NULL, NULL, NULL);
}

/* The number counts in the unit that holds the attribute, which under LTO or dwz is another. */
static const char *file_named_by(Dwarf_Attribute *attribute)
{
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word number;
	Dwarf_Die owner;

	if (dwarf_formudata(attribute, &number) ||
	    !line_table_owner(attribute->cu, &owner, &version))
		return NULL;
	if (!number && version < FIRST_VERSION_WITH_FILE_ZERO)
		return NULL;
	if (dwarf_getsrcfiles(&owner, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

static uint32_t line_in(Dwarf_Attribute *attribute)
{
	Dwarf_Word line;

	return dwarf_formudata(attribute, &line) ? 0 : line;
}

/* gcc says where a lambda is declared only of the closure, which its first parameter points to. */
static Dwarf_Attribute *declared(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *attribute)
{
	Dwarf_Die link;

	if (dwarf_attr_integrate(die, name, attribute))
		return attribute;
	if (!die__is_function(die) || strcmp(die__name(die) ?: "", "operator()") ||
	    !dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_object_pointer, attribute), &link))
		return NULL;
	for (int step = 0; step < LONGEST_REFERENCE_CHAIN; step++)
		if (!dwarf_formref_die(dwarf_attr_integrate(&link, DW_AT_type, attribute), &link))
			break;
	return dwarf_attr(&link, name, attribute);
}

const char *die__decl_file(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return file_named_by(declared(die, DW_AT_decl_file, &attribute));
}

uint32_t die__decl_line(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return line_in(declared(die, DW_AT_decl_line, &attribute));
}

Dwarf_Die die__declaration(Dwarf_Die *die)
{
	Dwarf_Die declaration = *die;
	Dwarf_Attribute attribute;

	for (int step = 0; step < LONGEST_REFERENCE_CHAIN; step++)
		if (!dwarf_formref_die(
			    dwarf_attr(&declaration, DW_AT_abstract_origin, &attribute) ?:
				    dwarf_attr(&declaration, DW_AT_specification, &attribute),
			    &declaration))
			break;
	return declaration;
}

/* `extern int x;` within a function names a variable outside it. */
static bool is_block_extern(Dwarf_Die *die, Dwarf_Die *scope)
{
	return dwarf_tag(die) == DW_TAG_variable && dwarf_hasattr(die, DW_AT_declaration) &&
	       die__is_function(scope);
}

void die__qualified_name(Dwarf_Die *die, struct strbuf *name)
{
	AUTO_FREE Dwarf_Die *scopes = NULL;
	Dwarf_Die declaration = die__declaration(die);

	/* The first scope is the DIE itself, and the last its unit. */
	for (int i = dwarf_getscopes_die(&declaration, &scopes) - 2; i > 0; i--)
		if (dwarf_diename(&scopes[i]) && !is_block_extern(&declaration, &scopes[i]))
			strbuf__printf(name, "%s::", dwarf_diename(&scopes[i]));
	strbuf__puts(name, die__name(die) ?: "");
}

bool die__is_function(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

/* Address 0 is where linkers leave the functions that they discard. */
bool die__entry(Dwarf_Die *die, uint64_t *address)
{
	Dwarf_Addr base, end;

	return (!dwarf_entrypc(die, address) || dwarf_ranges(die, 0, &base, address, &end) > 0) &&
	       *address;
}

const char *die__call_file(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return file_named_by(dwarf_attr(die, DW_AT_call_file, &attribute));
}

uint32_t die__call_line(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return line_in(dwarf_attr(die, DW_AT_call_line, &attribute));
}

const char *die__full_path(Dwarf_Die *die, const char *file, struct strbuf *scratch)
{
	Dwarf_Die owner;

	if (!file || file[0] == '/' || !line_table_owner(die->cu, &owner, NULL))
		return file;

	const char *directory = own_string(&owner, DW_AT_comp_dir);

	/* Reproducible builds give a relative directory, which libdw may have put in front. */
	if (!directory || !*directory ||
	    (text__starts_with(file, directory) && file[strlen(directory)] == '/'))
		return file;
	strbuf__clear(scratch);
	strbuf__printf(scratch, "%s/%s", directory, file);
	return strbuf__text(scratch);
}

bool die__lists_calls(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_call_all_calls) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_call_sites) ||
	       dwarf_hasattr(function, DW_AT_call_all_tail_calls) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_tail_call_sites);
}
