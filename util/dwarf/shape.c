#include "util/dwarf/shape.h"

#include "util/dwarf/die.h"

enum {
	/* Corrupt DWARF can make a type contain itself. */
	DEEPEST_MEMBER = 32,
	MOST_MEMBERS = 4096,
	WORD = sizeof(uint64_t),
};

struct survey {
	struct shape shape;
	int budget; /* of members */
	bool may_copy_specially;
};

static uint64_t number_of(Dwarf_Die die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
	return number;
}

bool type__is_long_double(const struct type *type)
{
	Dwarf_Die die = type->die;
	const char *name = dwarf_diename(&die) ?: "";

	/* Only the name tells it from a _Float128. clang calls every complex type "complex". */
	return type->size / (type->kind == TYPE_COMPLEX ? 2 : 1) > sizeof(double) &&
	       !strstr(name, "128");
}

/* How many parameters @constructor has, if the first is a reference to @owner; else 0. */
static int count_copying_parameters(Dwarf_Die *constructor, Dwarf_Die *owner)
{
	int written = 0;
	bool takes_class = false;

	die__for_each_child(parameter, constructor) {
		if (dwarf_tag(parameter) != DW_TAG_formal_parameter ||
		    dwarf_hasattr(parameter, DW_AT_artificial) || written++)
			continue;

		struct type type = type__of(parameter);

		takes_class = type.kind == TYPE_REFERENCE &&
			      type__target(&type).die.addr == owner->addr;
	}
	return takes_class ? written : 0;
}

static bool is_constructor(const char *name, Dwarf_Die *owner)
{
	const char *class_name = dwarf_diename(owner) ?: "";
	size_t length = strcspn(class_name, "<");

	return !strncmp(name, class_name, length) && !name[length];
}

/* What the C++ ABI calls non-trivial for the purposes of calls, leaving members aside. */
static bool has_special_copying(Dwarf_Die owner, bool *is_in_doubt)
{
	bool deleted = false, usable = false;

	die__for_each_child(child, &owner) {
		if (number_of(*child, DW_AT_virtuality))
			return true;
		if (dwarf_tag(child) != DW_TAG_subprogram)
			continue;

		const char *name = dwarf_diename(child) ?: "";
		int parameters = is_constructor(name, &owner) ?
					 count_copying_parameters(child, &owner) :
					 0;
		bool is_copier = parameters == 1, is_deleted = dwarf_hasattr(child, DW_AT_deleted);

		/* It copies if its other parameters have defaults, which DWARF does not tell. */
		*is_in_doubt |= parameters > 1;
		if ((is_copier || *name == '~') && !is_deleted &&
		    !dwarf_hasattr(child, DW_AT_artificial) &&
		    number_of(*child, DW_AT_defaulted) != DW_DEFAULTED_in_class)
			return true;
		deleted |= is_copier && is_deleted;
		usable |= is_copier && !is_deleted;
	}
	return deleted && !usable;
}

static void add_scalar(struct shape *shape, enum scalar_kind kind, uint64_t offset, uint64_t size)
{
	if (!size || size > SHAPE_LARGEST_DETAILED)
		return;
	shape->alignment = MAX(shape->alignment, size);
	shape->is_packed |= offset % size;
	if (offset < SHAPE_LARGEST_DETAILED && shape->scalar_count < ARRAY_SIZE(shape->scalars))
		shape->scalars[shape->scalar_count++] = (struct scalar){ kind, offset, size };
}

static void survey_type(struct survey *survey, const struct type *type, uint64_t offset, int depth);

static void survey_members(struct survey *survey, const struct type *type, uint64_t offset,
			   int depth)
{
	AUTO_VEC struct members members = { 0 };

	/* Compilers leave a class undefined if its vtable or a constructor is elsewhere. */
	survey->shape.by_reference |= type->incomplete ||
				      has_special_copying(type->die, &survey->may_copy_specially);
	type__members(type, &members);
	vec__for_each(member, &members) {
		if (member->bit_size)
			add_scalar(&survey->shape, SCALAR_INTEGER, offset + member->offset, 1);
		else
			survey_type(survey, &member->type, offset + member->offset, depth + 1);
	}
}

static void survey_elements(struct survey *survey, const struct type *type, uint64_t offset,
			    int depth)
{
	struct type element = type__target(type);
	uint64_t length = type__length(type);

	for (uint64_t i = 0; i < length && i * MAX(element.size, 1) < SHAPE_LARGEST_DETAILED; i++)
		survey_type(survey, &element, offset + i * element.size, depth + 1);
}

/* DWARF gives a pointer to a member no size. One to a function is two words. */
static uint64_t size_of(const struct type *type)
{
	Dwarf_Die die = type->die;

	if (type->kind != TYPE_OTHER || !die.addr || dwarf_tag(&die) != DW_TAG_ptr_to_member_type)
		return type->size;
	return type__of(&die).kind == TYPE_FUNCTION ? 2 * WORD : WORD;
}

static void survey_type(struct survey *survey, const struct type *type, uint64_t offset, int depth)
{
	struct shape *shape = &survey->shape;
	uint64_t size = size_of(type);

	if (type->kind == TYPE_VOID || depth > DEEPEST_MEMBER || survey->budget-- <= 0)
		return;
	switch (type->kind) {
	case TYPE_STRUCT:
	case TYPE_UNION:
		survey_members(survey, type, offset, depth);
		shape->alignment = MAX(shape->alignment, number_of(type->die, DW_AT_alignment));
		break;
	case TYPE_ARRAY:
		survey_elements(survey, type, offset, depth);
		break;
	case TYPE_FLOAT:
	case TYPE_COMPLEX: {
		enum scalar_kind kind = type__is_long_double(type) ? SCALAR_LONG_DOUBLE :
								     SCALAR_FLOAT;
		int parts = type->kind == TYPE_COMPLEX ? 2 : 1;

		for (int i = 0; i < parts; i++)
			add_scalar(shape, kind, offset + i * size / parts, size / parts);
		break;
	}
	case TYPE_VECTOR:
		/* A larger one goes by -mavx, and over smaller ones gcc and clang differ. */
		shape->is_in_doubt |= size != 2 * WORD && (size != WORD || type__length(type) < 2);
		add_scalar(shape, SCALAR_FLOAT, offset, size);
		break;
	case TYPE_OTHER:
		for (uint64_t at = 0; at < MIN(size, SHAPE_LARGEST_DETAILED); at += WORD)
			add_scalar(shape, SCALAR_INTEGER, offset + at, MIN(size, WORD));
		break;
	default:
		add_scalar(shape, SCALAR_INTEGER, offset, size);
	}
}

/*
 * DWARF omits unnamed bitfields, so they show only as gaps that alignment does not explain. Beside
 * a float, gcc counts one as an integer and clang does not.
 */
static bool may_hide_bitfield(const struct shape *shape)
{
	bool has_float = false, has_gap = false;
	uint64_t end = 0;

	for (const struct scalar *each = shape->scalars;
	     each < shape->scalars + shape->scalar_count; each++) {
		has_float |= each->kind == SCALAR_FLOAT;
		has_gap |= each->offset > roundup(end, each->size);
		end = MAX(end, each->offset + each->size);
	}
	return has_float && shape->size <= 2 * WORD &&
	       (has_gap || shape->size > roundup(end, shape->alignment));
}

/* Rust has a convention of its own, which agrees with C's only on scalars. */
static bool is_of_rust(Dwarf_Die die)
{
	Dwarf_Die unit;

	return dwarf_diecu(&die, &unit, NULL, NULL) && dwarf_srclang(&unit) == DW_LANG_Rust;
}

struct shape shape__of(const struct type *type)
{
	struct survey survey = { .shape.size = size_of(type), .budget = MOST_MEMBERS };
	struct shape *shape = &survey.shape;

	survey_type(&survey, type, 0, 0);
	shape->is_aggregate = type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
	if (!shape->is_aggregate)
		return *shape;

	/* clang says outright how a class is passed. */
	uint64_t stated = number_of(type->die, DW_AT_calling_convention);

	if (stated)
		shape->by_reference = stated == DW_CC_pass_by_reference;
	shape->is_in_doubt |= (survey.may_copy_specially && !stated) || may_hide_bitfield(shape) ||
			      is_of_rust(type->die);
	shape->is_in_doubt &= !shape->by_reference;
	return *shape;
}

struct shape shape__of_scalar(enum scalar_kind kind, uint32_t size)
{
	struct shape shape = { .size = size };

	add_scalar(&shape, kind, 0, size);
	return shape;
}
