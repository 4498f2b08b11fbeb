#include "util/probe/arrival.h"

#include "util/dwarf/passing.h"
#include "util/dwarf/shape.h"
#include "util/probe/lines.h"

/*
 * Whether each call that enters at @entry passes @body once: nothing before it leaves that stretch,
 * and no jump after it comes back. Code that we cannot decode is taken on trust.
 */
static bool is_passed_once(struct image *image, uint64_t entry, uint64_t body)
{
	const struct image_symbol *symbol = image__symbol_at(image, entry);
	struct effect step;

	for (uint64_t at = entry; symbol && at < symbol->end && image__decode(image, at, &step);
	     at += step.length) {
		if (at < body && step.flow == EFFECT_RETURN)
			return false;
		if (step.flow != EFFECT_JUMP && step.flow != EFFECT_BRANCH)
			continue;
		if (at < body ? step.target > body || step.target < entry : step.target == body)
			return false;
	}
	return true;
}

void probe_site__wait_for(struct probe_site *site, struct image *image, struct variable *variable)
{
	/* AddressSanitizer moves parameters again, after what counts as the prologue. */
	if (!site->at_entry || site->pinned || image->is_sanitised)
		return;

	struct code_point point = probe_site__code_point(site, image);

	if (!location__of(&variable->die, &point, 0, 1).needs_prologue)
		return;

	uint64_t body = function__prologue_end(&point.function, image, site->address);

	if (is_passed_once(image, site->address, body))
		probe_site__move(site, image, body);
	site->at_entry = false;
}

/*
 * Where the convention puts @wanted. A function with any parameter outside its frame was optimised,
 * and may be called in some other way.
 */
static struct value_place place_of(Dwarf_Die *wanted, struct code_point *point,
				   const struct arch_convention *convention)
{
	AUTO_VEC struct variables parameters = { 0 };
	struct argument_cursor cursor = { 0 };
	struct value_place found = { .kind = PLACE_NOWHERE };
	struct type type = type__of(&point->function);
	struct shape shape = shape__of(&type);

	if (code_point__has_other_convention(point, convention))
		return found;
	convention->place_result(&cursor, &shape);
	variables__add_parameters(&parameters, &point->function);
	vec__for_each(parameter, &parameters) {
		if (!location__of(&parameter->die, point, 0, 1).load_count)
			return (struct value_place){ .kind = PLACE_NOWHERE };
		type = parameter__passed_type(&parameter->die, &point->function);
		shape = shape__of(&type);

		struct value_place place = convention->place_argument(&cursor, &shape);

		if (parameter->die.addr == wanted->addr && !shape.by_reference)
			found = place;
	}
	return found;
}

struct location probe_site__locate(const struct probe_site *site, struct image *image,
				   Dwarf_Die *variable, uint64_t offset, uint64_t size)
{
	struct code_point point = probe_site__code_point(site, image);
	struct location location = location__of(variable, &point, offset, size);

	if (!location.needs_prologue || !point.at_entry || !image->arch || !image->arch->convention)
		return location;

	struct value_place place = place_of(variable, &point, image->arch->convention);
	uint64_t piece = offset / PLACE_PIECE_SIZE;

	if (place.kind == PLACE_STACK) {
		location = location__frame_address(&point);
		location__load(&location, place.stack_offset + (int64_t)offset);
	} else if (place.kind == PLACE_REGISTERS && piece < PLACE_PIECES &&
		   offset % PLACE_PIECE_SIZE == 0) {
		location = (struct location){ LOCATION_REGISTER, .base = place.pieces[piece].reg };
	}
	return location;
}
