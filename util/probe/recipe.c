#include "util/probe/recipe.h"

#include <gelf.h>
#include <inttypes.h>
#include <limits.h>

const char *location__obstacle(const struct location *location, const struct probe_site *site,
			       struct image *image)
{
	if (location->kind == LOCATION_OPTIMISED_OUT)
		return "is optimised out here";
	if (location->kind == LOCATION_UNSET)
		return "has no value yet here";
	if (location->kind == LOCATION_THREAD_LOCAL)
		return "is thread-local, which probes cannot read";
	if (location->kind == LOCATION_COMPUTED)
		return "is not stored anywhere here, and probes cannot work it out";
	if (location->kind == LOCATION_REGISTER && location->base != RETURN_REGISTER) {
		if (!image->arch)
			return "needs registers of an architecture that we do not know";
		if (location->base >= image->arch->registers->count)
			return "is in a floating-point register, which probes cannot read";
	}
	if (location->load_count > 1 && image->kind == IMAGE_USER &&
	    gelf_getclass(image->elf) == ELFCLASS32 && sizeof(void *) > sizeof(uint32_t))
		return "lies behind a 32-bit pointer in memory, which a 64-bit kernel cannot follow";
	if (location->needs_prologue && probe_site__is_in_prologue(site, image))
		return "is not yet stored here, within the prologue";
	return NULL;
}

/* At a return instruction, the result is still in its register, which DWARF numbers 0. */
void probe_site__add_result(const struct probe_site *site, struct image *image, struct strbuf *out)
{
	if (site->exit)
		strbuf__printf(out, "%%%s", image->arch->registers->by_number[0].name);
	else
		strbuf__puts(out, RESULT);
}

/* Appends the innermost part of a recipe. Returns how many of its loads that includes. */
static uint32_t add_base(const struct probe_site *site, struct image *image,
			 const struct value *value, struct strbuf *out)
{
	const struct location *location = &value->location;
	uint64_t probed = site->address, offset = 0;

	if (location->kind == LOCATION_CONSTANT) {
		strbuf__printf(out, "\\%" PRId64, (int64_t)location->base);
		return 0;
	}
	if (location->kind == LOCATION_REGISTER) {
		if (location->base == RETURN_REGISTER)
			probe_site__add_result(site, image, out);
		else
			strbuf__printf(out, "%%%s",
				       image->arch->registers->by_number[location->base].name);
		return 0;
	}
	if (image->kind != IMAGE_USER) {
		strbuf__printf(out, "@%s%+" PRId64, value->symbol, location->loads[0]);
		return 1;
	}
	/* The kernel counts from where the file would start if it were mapped as the code is. */
	dso__offset(image->dso, probed, &offset);
	strbuf__printf(out, "@+%#" PRIx64, location->base + location->loads[0] - (probed - offset));
	return 1;
}

static void add_recipe(const struct probe_site *site, struct image *image,
		       const struct value *value, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf base = { 0 };
	const struct location *location = &value->location;
	uint32_t done = add_base(site, image, value, &base);

	for (uint32_t i = location->load_count; i-- > done;)
		strbuf__printf(out, "%+" PRId64 "(", location->loads[i]);
	strbuf__puts(out, strbuf__text(&base));
	strbuf__repeat(out, ')', location->load_count - done);
}

bool cast__is_string(const char *cast)
{
	return !strcmp(cast, "string") || !strcmp(cast, "ustring");
}

/* The kernel takes a string from the place that a recipe's last load would read. */
static struct error *aim_at_string(struct value *value)
{
	struct type target = type__target(&value->type);
	bool is_pointer = type__is_pointer(&value->type);

	if ((!is_pointer && value->type.kind != TYPE_ARRAY) ||
	    (target.kind != TYPE_CHAR && target.kind != TYPE_VOID))
		return error__new("is no pointer to characters, nor an array of them");
	if (is_pointer)
		location__load(&value->location, 0);
	else if (location__is_known(&value->location) && !value->location.load_count)
		value->location.kind = LOCATION_COMPUTED;
	return NULL;
}

static struct error *check_cast(const char *cast, const struct type *type)
{
	static const char *const known[] = { "u8",  "u16", "u32",  "u64",    "s8",
					     "s16", "s32", "s64",  "x8",     "x16",
					     "x32", "x64", "char", "symbol", "symstr" };
	size_t length = strcspn(cast, "[");

	/* The kernel would take in whatever lies beside the value. */
	if (type->size && !cast[length] && strtoul(cast + 1, NULL, 10) > type->size * CHAR_BIT)
		return error__new("has only %" PRIu64 " bits", type->size * CHAR_BIT);
	array__for_each(name, known)
		if (strlen(*name) == length && !strncmp(*name, cast, length))
			return NULL;
	return error__new("cannot be shown as '%s'; we have string, and u, s or x with an optional "
			  "8, 16, 32 or 64",
			  cast);
}

static struct error *add_type(const struct value *value, const char *cast, struct strbuf *out)
{
	const struct type *type = &value->type;
	bool only_a_style = !cast[0] || (strchr("usx", cast[0]) && !cast[1]);

	if (!only_a_style && !cast__is_string(cast))
		TRY(check_cast(cast, type));
	if (value->bit_size && type->is_signed && cast[0] != 'u' && cast[0] != 'x')
		return error__new(
			"is a signed bitfield, and probes drop the sign; add :u for its bits");
	if (value->bit_size) {
		strbuf__printf(out, ":b%u@%u/%u", value->bit_size, value->bit_offset,
			       value->word_size * CHAR_BIT);
		return NULL;
	}
	if (!only_a_style) {
		strbuf__printf(out, ":%s", cast);
		return NULL;
	}
	if (type->kind == TYPE_ARRAY)
		return error__new("is an array; give an index");
	if (!type->size || type->size > sizeof(uint64_t) || !powerof2(type->size))
		return error__new("does not fit a probe's 64 bits%s",
				  type->kind == TYPE_STRUCT || type->kind == TYPE_UNION ?
					  "; name a member" :
					  "");
	strbuf__printf(out, ":%c%" PRIu64,
		       cast[0]		       ?:
			       type->is_signed ? 's' :
						 'x',
		       type->size * CHAR_BIT);
	return NULL;
}

/* A recipe for the kernel ends in a load or a plain base; it has no sums and no bare addresses. */
static void fit_to_kernel(struct location *location)
{
	if (location->kind == LOCATION_CONSTANT && !location->load_count)
		location->base += location->addend;
	else if (location__is_known(location) &&
		 (location->addend ||
		  (location->kind == LOCATION_ADDRESS && !location->load_count)))
		location->kind = LOCATION_COMPUTED;
}

struct error *value__encode(struct value *value, const struct probe_site *site, struct image *image,
			    const char *cast, struct strbuf *out)
{
	struct location *location = &value->location;
	SCOPED(strbuf) struct strbuf type = { 0 };

	if (!*cast && value->type.kind == TYPE_ARRAY &&
	    type__target(&value->type).kind == TYPE_CHAR)
		cast = "string";
	if (!*cast && site->for_people && value->type.kind == TYPE_STRING)
		cast = "string";
	if (!*cast && site->for_people && !value->type.is_signed &&
	    value->type.kind >= TYPE_INTEGER && value->type.kind <= TYPE_ENUM)
		cast = "u";
	if (cast__is_string(cast))
		TRY(aim_at_string(value));
	TRY(add_type(value, cast, &type));
	fit_to_kernel(location);

	const char *obstacle = location__obstacle(location, site, image);

	if (obstacle)
		return error__new("%s", obstacle);
	if (site->is_return && location->kind == LOCATION_REGISTER &&
	    location->base != RETURN_REGISTER)
		return error__new("is gone when the function has returned");
	add_recipe(site, image, value, out);
	strbuf__puts(out, strbuf__text(&type));
	return NULL;
}
