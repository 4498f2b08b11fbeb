#include "util/dwarf/type.h"

#include <inttypes.h>
#include <limits.h>

#include "util/dwarf/die.h"

/* Corrupt DWARF can make a type contain itself, so every walk is bounded. */
enum {
	DEEPEST_TYPE = 32,
	LONGEST_SPELLING = 4096,
	MOST_MEMBERS = 1 << 16,
};

static bool follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static bool number_of(Dwarf_Die *die, unsigned int name, uint64_t *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

static void classify_base(struct type *type)
{
	uint64_t encoding = 0;

	number_of(&type->die, DW_AT_encoding, &encoding);
	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	switch (encoding) {
	case DW_ATE_signed:
	case DW_ATE_unsigned:
	case DW_ATE_UTF:
		type->kind = TYPE_INTEGER;
		break;
	case DW_ATE_signed_char:
	case DW_ATE_unsigned_char:
		type->kind = TYPE_CHAR;
		break;
	case DW_ATE_boolean:
		type->kind = TYPE_BOOL;
		break;
	case DW_ATE_float:
		type->kind = TYPE_FLOAT;
		break;
	case DW_ATE_complex_float:
		type->kind = TYPE_COMPLEX;
		break;
	default:
		type->kind = TYPE_OTHER;
	}
}

/* The type of @owner without typedefs and qualifiers, looking no deeper than its tag. */
static struct type peel(Dwarf_Die *owner)
{
	struct type type = { 0 };

	if (!follow(owner, DW_AT_type, &type.written))
		return type;

	int outcome = dwarf_peel_type(&type.written, &type.die);

	if (outcome > 0)
		return type;
	type.kind = TYPE_OTHER;
	if (outcome < 0)
		return type;
	/* With -fdebug-types-section, the definition is in a unit of its own. */
	follow(&type.die, DW_AT_signature, &type.die);
	if (dwarf_tag(&type.die) == DW_TAG_base_type)
		classify_base(&type);
	else if (dwarf_tag(&type.die) == DW_TAG_subroutine_type)
		type.kind = TYPE_FUNCTION;
	return type;
}

static enum type_kind pointer_kind(Dwarf_Die *pointer)
{
	struct type target = peel(pointer);

	if (target.kind == TYPE_FUNCTION)
		return TYPE_FUNCTION_POINTER;
	/* Pointers to signed and unsigned char are for bytes, which need not end in a zero. */
	if (target.kind == TYPE_CHAR && !strcmp(dwarf_diename(&target.die) ?: "", "char"))
		return TYPE_STRING;
	return TYPE_POINTER;
}

static uint64_t address_size(Dwarf_Die *die)
{
	Dwarf_Die unit;
	uint8_t size = 0;

	dwarf_diecu(die, &unit, &size, NULL);
	return size;
}

static void classify(struct type *type)
{
	switch (dwarf_tag(&type->die)) {
	case DW_TAG_pointer_type:
		type->kind = pointer_kind(&type->die);
		break;
	case DW_TAG_unspecified_type: /* decltype(nullptr) */
		type->kind = TYPE_POINTER;
		break;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type->kind = TYPE_REFERENCE;
		break;
	case DW_TAG_enumeration_type: {
		struct type underlying = peel(&type->die);

		type->kind = TYPE_ENUM;
		type->is_signed = underlying.kind == TYPE_VOID || underlying.is_signed;
		break;
	}
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		type->kind = TYPE_STRUCT;
		break;
	case DW_TAG_union_type:
		type->kind = TYPE_UNION;
		break;
	case DW_TAG_array_type:
		type->kind = dwarf_hasattr(&type->die, DW_AT_GNU_vector) ? TYPE_VECTOR : TYPE_ARRAY;
		break;
	}
}

struct type type__of(Dwarf_Die *owner)
{
	struct type type = peel(owner);

	if (type.kind == TYPE_VOID)
		return type;
	classify(&type);
	type.incomplete = dwarf_hasattr(&type.die, DW_AT_declaration);
	if (type__is_pointer(&type))
		type.size = address_size(&type.die);
	else if (dwarf_aggregate_size(&type.die, &type.size))
		type.size = 0;
	return type;
}

bool type__is_pointer(const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_STRING ||
	       type->kind == TYPE_FUNCTION_POINTER || type->kind == TYPE_REFERENCE;
}

/* Returns false if @array has no dimension numbered @index. */
static bool dimension(Dwarf_Die array, uint32_t index, uint64_t *length)
{
	die__for_each_child(range, &array) {
		if (dwarf_tag(range) != DW_TAG_subrange_type || index--)
			continue;
		if (number_of(range, DW_AT_upper_bound, length))
			++*length;
		else if (!number_of(range, DW_AT_count, length))
			*length = 0;
		return true;
	}
	return false;
}

uint64_t type__length(const struct type *type)
{
	uint64_t length = 0;

	dimension(type->die, type->indexed, &length);
	return length;
}

struct type type__target(const struct type *type)
{
	struct type row = *type, element = type__of(&row.die);
	uint64_t length;

	if (type->kind != TYPE_ARRAY || !dimension(row.die, ++row.indexed, &length))
		return element;
	row.written = row.die;
	row.size = element.size;
	for (uint32_t i = row.indexed; dimension(row.die, i, &length); i++)
		row.size *= length;
	return row;
}

/* What a tag adds to the spelling of the type that it names or wraps. */
static const struct tag_spelling {
	int tag;
	enum { KEYWORD, QUALIFIER, DECLARATOR } role;
	const char *text;
} tag_spellings[] = {
	{ DW_TAG_structure_type, KEYWORD, "struct" },
	{ DW_TAG_class_type, KEYWORD, "class" },
	{ DW_TAG_union_type, KEYWORD, "union" },
	{ DW_TAG_enumeration_type, KEYWORD, "enum" },
	{ DW_TAG_const_type, QUALIFIER, "const" },
	{ DW_TAG_volatile_type, QUALIFIER, "volatile" },
	{ DW_TAG_restrict_type, QUALIFIER, "restrict" },
	{ DW_TAG_atomic_type, QUALIFIER, "_Atomic" },
	{ DW_TAG_pointer_type, DECLARATOR, "*" },
	{ DW_TAG_ptr_to_member_type, DECLARATOR, "::*" },
	{ DW_TAG_reference_type, DECLARATOR, "&" },
	{ DW_TAG_rvalue_reference_type, DECLARATOR, "&&" },
};

static const struct tag_spelling *tag_spelling(Dwarf_Die *die)
{
	array__for_each(spelling, tag_spellings)
		if (spelling->tag == dwarf_tag(die))
			return spelling;
	return NULL;
}

static void spell(Dwarf_Die *die, uint32_t indexed, const char *declarator, int depth,
		  struct strbuf *out);

/* Spells the type of @owner, followed by @declarator, which C reads from the inside out. */
static void spell_type_of(Dwarf_Die *owner, const char *declarator, int depth, struct strbuf *out)
{
	Dwarf_Die die;

	if (depth > DEEPEST_TYPE || out->len > LONGEST_SPELLING)
		strbuf__puts(out, "...");
	else if (follow(owner, DW_AT_type, &die))
		spell(&die, 0, declarator, depth + 1, out);
	else
		strbuf__printf(out, "void%s", declarator);
}

static void spell_parameters(Dwarf_Die *function, int depth, struct strbuf *out)
{
	const char *separator = "";

	strbuf__putc(out, '(');
	die__for_each_child(parameter, function) {
		strbuf__puts(out, separator);
		if (dwarf_tag(parameter) == DW_TAG_formal_parameter)
			spell_type_of(parameter, "", depth + DEEPEST_TYPE / 4, out);
		else
			strbuf__puts(out, "...");
		separator = ", ";
	}
	strbuf__putc(out, ')');
}

static void spell(Dwarf_Die *die, uint32_t indexed, const char *declarator, int depth,
		  struct strbuf *out)
{
	const struct tag_spelling *spelling = tag_spelling(die);
	SCOPED(strbuf) struct strbuf inner = { 0 };
	int tag = dwarf_tag(die);
	Dwarf_Die target;
	uint64_t length;

	if (tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) {
		if (*declarator && *declarator != '[')
			strbuf__printf(&inner, " (%s)", declarator);
		else
			strbuf__puts(&inner, declarator);
		if (tag == DW_TAG_subroutine_type)
			spell_parameters(die, depth, &inner);
		while (dimension(*die, indexed++, &length))
			strbuf__printf(&inner, "[%.0" PRIu64 "]", length);
	} else if (!spelling || spelling->role == KEYWORD) {
		follow(die, DW_AT_signature, die);
		if (spelling)
			strbuf__printf(out, "%s ", spelling->text);
		strbuf__printf(out, "%s%s", dwarf_diename(die) ?: "{...}", declarator);
		return;
	} else if (spelling->role == DECLARATOR) {
		strbuf__printf(&inner, "%s%s", spelling->text, declarator);
	} else if (follow(die, DW_AT_type, &target) && dwarf_tag(&target) == DW_TAG_pointer_type) {
		strbuf__printf(&inner, " %s%s", spelling->text, declarator);
	} else {
		/* An array's elements repeat its qualifiers. */
		if (!follow(die, DW_AT_type, &target) || dwarf_tag(&target) != DW_TAG_array_type)
			strbuf__printf(out, "%s ", spelling->text);
		strbuf__puts(&inner, declarator);
	}
	spell_type_of(die, strbuf__text(&inner), depth, out);
}

void type__spell(const struct type *type, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	Dwarf_Die written = type->written;

	if (written.addr)
		spell(&written, type->indexed, "", 0, &text);
	strbuf__puts(out, written.addr ? strbuf__text(&text) : "void");
}

/* Returns false for an offset that only the running program can work out. */
static bool member_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
		return true;
	/* libdw presents a plain number as this one-operation expression too. */
	if (dwarf_getlocation(&attribute, &ops, &count) || count != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return false;
	*offset = ops->number;
	return true;
}

/* Little-endian, like every architecture that we know. */
static void place_bitfield(Dwarf_Die *die, struct member *member)
{
	uint64_t first_bit, from_top = 0, word_size = member->type.size ?: 1;

	if (!number_of(die, DW_AT_data_bit_offset, &first_bit)) {
		/* Before DWARF 4, bits count from the top of the word, and may start above it. */
		number_of(die, DW_AT_bit_offset, &from_top);
		first_bit = (member->offset + word_size) * CHAR_BIT - from_top - member->bit_size;
	}
	member->offset = first_bit / CHAR_BIT / word_size * word_size;
	if (first_bit + member->bit_size > (member->offset + word_size) * CHAR_BIT) {
		/* In a packed struct, it can straddle two words of its own type. */
		member->offset = first_bit / CHAR_BIT;
		word_size = sizeof(uint64_t);
	}
	member->word_size = word_size;
	member->bit_offset = first_bit - member->offset * CHAR_BIT;
}

void type__members(const struct type *type, struct members *members)
{
	Dwarf_Die parent = type->die;

	if (type->kind != TYPE_STRUCT && type->kind != TYPE_UNION)
		return;
	die__for_each_child(die, &parent) {
		struct member member = { .is_base = dwarf_tag(die) == DW_TAG_inheritance };

		if ((dwarf_tag(die) != DW_TAG_member && !member.is_base) ||
		    dwarf_hasattr(die, DW_AT_declaration) || !member_offset(die, &member.offset))
			continue;
		member.name = dwarf_diename(die);
		member.type = type__of(die);
		member.bit_size = MAX(dwarf_bitsize(die), 0);
		if (member.bit_size)
			place_bitfield(die, &member);
		vec__push(members, member);
	}
}

static void flatten(const struct type *type, uint64_t offset, int depth, size_t *budget,
		    struct members *members)
{
	AUTO_VEC struct members own = { 0 };

	type__members(type, &own);
	/* A class's own members come first, because they hide those of its bases. */
	vec__for_each(member, &own) {
		member->offset += offset;
		if (member->name && members->len < MOST_MEMBERS)
			vec__push(members, *member);
	}
	vec__for_each(member, &own) {
		if (member->name || depth == DEEPEST_TYPE || !*budget)
			continue;
		--*budget;
		flatten(&member->type, member->offset, depth + 1, budget, members);
	}
}

void type__named_members(const struct type *type, struct members *members)
{
	size_t budget = MOST_MEMBERS;

	flatten(type, 0, 0, &budget, members);
}

void type__enumerators(const struct type *type, struct enumerators *enumerators)
{
	Dwarf_Die parent = type->die;

	if (type->kind != TYPE_ENUM)
		return;
	die__for_each_child(die, &parent) {
		struct enumerator each = { .name = dwarf_diename(die) };

		if (each.name && number_of(die, DW_AT_const_value, (uint64_t *)&each.value))
			vec__push(enumerators, each);
	}
}
