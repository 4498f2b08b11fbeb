#include "util/probe/value.h"

#include <inttypes.h>

#include "util/base/parse.h"
#include "util/probe/arrival.h"
#include "util/probe/lookup.h"

/*
 * Until a pointer is followed, the value is a part of the variable. That part is located only at
 * the end, because a struct may be spread over registers.
 */
struct path {
	struct image *image;
	struct value *value;
	Dwarf_Die *variable; /* NULL once @base has taken over */
	const struct probe_site *site;
	struct location base; /* an address, if @in_memory; else the value itself */
	bool in_memory;
	int64_t offset;
};

/* An executable that uses a library's variable has the loader move it, and leaves a dead copy. */
static struct location through_got(const struct image *image, struct location direct)
{
	bool is_global = direct.kind == LOCATION_ADDRESS && direct.load_count == 1;
	struct location slot = { LOCATION_ADDRESS,
				 .base = is_global ? image__got_slot(image, direct.base) : 0 };

	if (!slot.base)
		return direct;
	location__load(&slot, 0);
	location__load(&slot, direct.loads[0]);
	return slot;
}

static struct location path__locate(const struct path *path)
{
	const struct value *value = path->value;
	struct location location = path->base;

	if (path->variable)
		return through_got(path->image,
				   probe_site__locate(path->site, path->image, path->variable,
						      path->offset,
						      value->word_size ?: value->type.size));
	if (path->in_memory)
		location__load(&location, path->offset);
	else if (path->offset)
		location.kind = LOCATION_COMPUTED;
	return location;
}

static void path__follow_pointer(struct path *path)
{
	path->base = path__locate(path);
	path->variable = NULL;
	path->in_memory = path->value->is_behind_pointer = true;
	path->offset = 0;
	path->value->type = type__target(&path->value->type);
}

static struct error *wrong_type(const struct type *type, const char *complaint)
{
	SCOPED(strbuf) struct strbuf spelling = { 0 };

	type__spell(type, &spelling);
	return error__new("%s %s", strbuf__text(&spelling), complaint);
}

static struct error *step_to_element(struct path *path, int64_t index)
{
	struct type *type = &path->value->type;

	if (type__is_pointer(type)) {
		path__follow_pointer(path);
	} else if (type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR) {
		/* A last member of length 1 is the old way to write one of any length. */
		if (index < 0 || (type__length(type) > 1 && (uint64_t)index >= type__length(type)))
			return wrong_type(type, "has no element with that index");
		*type = type__target(type);
	} else {
		return wrong_type(type, "is neither an array nor a pointer");
	}
	if (!type->size && index)
		return wrong_type(type, "has no size that we know");
	path->offset += (int64_t)((uint64_t)index * type->size);
	return NULL;
}

static struct error *step_to_member(struct path *path, const char *name)
{
	struct value *value = path->value;
	struct type *type = &value->type;
	struct suggestion suggestion = { .typed = name };
	AUTO_VEC struct members members = { 0 };

	if (type->kind != TYPE_STRUCT && type->kind != TYPE_UNION)
		return wrong_type(type, "has no members");
	if (type->incomplete && !image__find_definition(path->image, &type->die))
		return wrong_type(
			type, "is only declared here, and has no one definition in the debug info");
	type__named_members(type, &members);
	vec__for_each(member, &members) {
		suggestion__consider(&suggestion, member->name);
		if (strcmp(member->name, name) != 0)
			continue;
		path->offset += (int64_t)member->offset;
		value->type = member->type;
		value->word_size = member->word_size;
		value->bit_offset = member->bit_offset;
		value->bit_size = member->bit_size;
		return NULL;
	}
	return suggestion__error(&suggestion, "member", "its type has none like it");
}

static struct error *path__step(struct path *path, const struct probe_step *step)
{
	const struct type *type = &path->value->type;
	bool was_reference = type->kind == TYPE_REFERENCE;

	if (was_reference)
		path__follow_pointer(path);
	if (step->kind == STEP_INDEX)
		return step_to_element(path, step->index);
	if (step->kind == STEP_MEMBER && type__is_pointer(type))
		return wrong_type(type, "is a pointer; use '->'");
	if (step->kind == STEP_ARROW && type__is_pointer(type))
		path__follow_pointer(path);
	else if (step->kind == STEP_ARROW && !was_reference)
		return wrong_type(type, "is not a pointer; use '.'");
	return step_to_member(path, step->name);
}

/* A reference to anything larger is shown as its address. */
static bool refers_to_word(const struct type *type)
{
	if (type->kind != TYPE_REFERENCE)
		return false;

	struct type target = type__target(type);

	return target.kind >= TYPE_INTEGER && target.kind <= TYPE_FUNCTION_POINTER &&
	       target.size <= sizeof(uint64_t);
}

static struct error *path__walk(struct path *path, const struct probe_argument *argument)
{
	for (uint32_t i = 0; i < argument->step_count; i++)
		TRY(path__step(path, &argument->steps[i]));
	if (refers_to_word(&path->value->type))
		path__follow_pointer(path);
	path->value->location = path__locate(path);
	return NULL;
}

struct error *value__of_variable(struct value *value, const struct probe_site *site,
				 struct image *image, struct variable *variable,
				 const struct probe_argument *argument)
{
	struct path path = { image, value, &variable->die, .site = site };

	*value = (struct value){ .type = type__of(&variable->die),
				 .symbol = die__linkage_name(&variable->die) };
	return path__walk(&path, argument);
}

struct error *value__of_return(struct value *value, const struct probe_site *site,
			       struct image *image, const struct probe_argument *argument)
{
	struct path path = { image, value, .base = { LOCATION_REGISTER, .base = RETURN_REGISTER } };

	*value = (struct value){ .type = type__of(probe_site__function(site)) };
	switch (value->type.kind) {
	case TYPE_VOID:
		return error__new("%s returns nothing", site->function);
	case TYPE_FLOAT:
	case TYPE_COMPLEX:
	case TYPE_VECTOR:
	case TYPE_STRUCT:
	case TYPE_UNION:
		return wrong_type(&value->type,
				  "is not returned in the one register that probes read");
	default:
		return path__walk(&path, argument);
	}
}
