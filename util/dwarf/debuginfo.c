#include "util/dwarf/debuginfo.h"

#include <errno.h>

#include "util/dwarf/debug-image.h"
#include "util/dwarf/scope-tree.h"
#include "util/dwarf/split-units.h"

/* What all handles on a dso have in common. It does not change after the first has opened. */
struct common {
	struct debug_image *image;
	struct debug_image *alt_image; /* or NULL */
	struct u64_vec unit_offsets;
	struct address_index unit_ranges;
	bool damaged;
};

struct debuginfo {
	struct common *common;
	bool owns_common;
	Dwarf *dwarf;
	Dwarf *alt;
	struct split_units split_units;
	struct debug_unit *units; /* each zeroed until it is first used */
	struct line_rows **lines; /* by unit; each NULL until it is first used */
	struct scope_tree scopes;
};

static struct error *common__load(struct common *common, struct dso *dso, int parts)
{
	TRY(debug_image__new(dso__debug_file(dso), parts, &common->image));

	const struct elf_file *alt = dso__alt_debug_file(dso);

	if (!alt)
		return NULL;
	return error__wrap(debug_image__new(alt, parts, &common->alt_image), "dwz's file");
}

/* .debug_aranges will not do: clang writes none, and a mixed binary has it for only some units. */
static void common__index_units(struct common *common, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;
	int status;

	while (!(status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL))) {
		if (type != DW_UT_compile && type != DW_UT_partial && type != DW_UT_skeleton)
			continue;
		if (!die.addr || dwarf_tag(&die) == DW_TAG_invalid) {
			common->damaged = true;
			continue;
		}
		address_index__add(&common->unit_ranges, &die, common->unit_offsets.len);
		vec__push(&common->unit_offsets, dwarf_dieoffset(&die));
	}
	common->damaged |= status < 0 || !common->unit_offsets.len;
	address_index__sort(&common->unit_ranges);
}

static void common__free(struct common *common)
{
	debug_image__free(common->image);
	debug_image__free(common->alt_image);
	vec__free(&common->unit_offsets);
	vec__free(&common->unit_ranges);
	free(common);
}

static struct error *debuginfo__begin(struct debuginfo *debuginfo)
{
	const struct common *common = debuginfo->common;

	TRY(debug_image__begin(common->image, &debuginfo->dwarf));
	if (!common->alt_image)
		return NULL;
	TRY(debug_image__begin(common->alt_image, &debuginfo->alt));
	dwarf_setalt(debuginfo->dwarf, debuginfo->alt);
	return NULL;
}

struct error *debuginfo__open(struct dso *dso, int parts, struct debuginfo **debuginfo)
{
	if (!dso__debug_file(dso))
		return error__system(ENODATA, "%s has no debug info", dso__path(dso));

	AUTO(debuginfo) struct debuginfo *new = NEW(struct debuginfo);

	new->common = NEW(struct common);
	new->owns_common = true;

	struct error *error = common__load(new->common, dso, parts) ?: debuginfo__begin(new);

	if (error)
		return error__wrap(error, "cannot read the debug info of %s", dso__path(dso));
	common__index_units(new->common, new->dwarf);
	split_units__init(&new->split_units, dso);
	*debuginfo = TAKE(new);
	return NULL;
}

struct debuginfo *debuginfo__borrow(Dwarf *dwarf)
{
	struct debuginfo *debuginfo = NEW(struct debuginfo);

	debuginfo->common = NEW(struct common);
	debuginfo->owns_common = true;
	debuginfo->dwarf = dwarf;
	common__index_units(debuginfo->common, dwarf);
	return debuginfo;
}

struct error *debuginfo__share(const struct debuginfo *original, struct debuginfo **debuginfo)
{
	AUTO(debuginfo) struct debuginfo *new = NEW(struct debuginfo);

	new->common = original->common;
	split_units__init_like(&new->split_units, &original->split_units);
	TRY(debuginfo__begin(new));
	*debuginfo = TAKE(new);
	return NULL;
}

void debuginfo__free(struct debuginfo *debuginfo)
{
	if (!debuginfo)
		return;
	scope_tree__deinit(&debuginfo->scopes);
	for (uint32_t i = 0; debuginfo->lines && i < debuginfo__unit_count(debuginfo); i++)
		line_rows__free(debuginfo->lines[i]);
	free(debuginfo->lines);
	free(debuginfo->units);
	split_units__deinit(&debuginfo->split_units);
	if (debuginfo->common->image)
		debug_image__end(debuginfo->dwarf);
	debug_image__end(debuginfo->alt);
	if (debuginfo->owns_common)
		common__free(debuginfo->common);
	free(debuginfo);
}

bool debuginfo__is_damaged(const struct debuginfo *debuginfo)
{
	return debuginfo->common->damaged;
}

bool debuginfo__lacks_alt(const struct debuginfo *debuginfo)
{
	const struct debug_image *image = debuginfo->common->image;

	return image && debug_image__needs_alt(image) && !debuginfo->alt;
}

uint32_t debuginfo__unit_count(const struct debuginfo *debuginfo)
{
	return debuginfo->common->unit_offsets.len;
}

static void debuginfo__load_unit(struct debuginfo *debuginfo, uint32_t number)
{
	struct debug_unit *unit = &debuginfo->units[number];
	uint8_t type = 0;

	dwarf_offdie(debuginfo->dwarf, debuginfo->common->unit_offsets.items[number],
		     &unit->skeleton);
	dwarf_cu_info(unit->skeleton.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	unit->incomplete = type == DW_UT_skeleton &&
			   !split_units__find(&debuginfo->split_units, &unit->skeleton, &unit->die);
	if (type != DW_UT_skeleton || unit->incomplete)
		unit->die = unit->skeleton;
}

struct debug_unit debuginfo__unit(struct debuginfo *debuginfo, uint32_t number)
{
	if (!debuginfo->units)
		debuginfo->units = NEW_ARRAY(struct debug_unit, debuginfo__unit_count(debuginfo));
	if (!debuginfo->units[number].die.addr)
		debuginfo__load_unit(debuginfo, number);
	return debuginfo->units[number];
}

uint32_t debuginfo__unit_at(const struct debuginfo *debuginfo, uint64_t address)
{
	return address_index__find(&debuginfo->common->unit_ranges, address);
}

static const struct line_rows *lines_of(struct debuginfo *debuginfo, uint32_t number,
					Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (!debuginfo->lines)
		debuginfo->lines = NEW_ARRAY(struct line_rows *, debuginfo__unit_count(debuginfo));
	if (debuginfo->lines[number])
		return debuginfo->lines[number];

	struct line_rows *rows = debuginfo->lines[number] = NEW(struct line_rows);

	if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute))
		return rows;
	if (dwarf_formudata(&attribute, &offset))
		rows->is_damaged = true;
	else
		debug_image__read_lines(debuginfo->common->image, offset, rows);
	return rows;
}

bool debuginfo__line_at(struct debuginfo *debuginfo, uint32_t number, uint64_t address,
			const char **file, uint32_t *line)
{
	Dwarf_Die unit = debuginfo__unit(debuginfo, number).skeleton;
	const struct line_rows *rows = lines_of(debuginfo, number, &unit);
	const struct line_row *row = rows->is_damaged ? NULL : line_rows__find(rows, address);
	Dwarf_Files *files;

	if (!row)
		return !rows->is_damaged;
	if (dwarf_getsrcfiles(&unit, &files, NULL) ||
	    !(*file = dwarf_filesrc(files, row->file, NULL, NULL)))
		return false;
	*line = row->line;
	return true;
}

bool debuginfo__scopes_at(struct debuginfo *debuginfo, uint64_t address, struct die_vec *scopes)
{
	uint32_t number = debuginfo__unit_at(debuginfo, address);

	scopes->len = 0;
	if (number == NO_HANDLE)
		return !debuginfo__is_damaged(debuginfo);

	struct debug_unit unit = debuginfo__unit(debuginfo, number);

	return scope_tree__find(&debuginfo->scopes, &unit.die, address, scopes);
}
