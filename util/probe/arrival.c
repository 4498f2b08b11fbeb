#include "util/probe/arrival.h"

#include "util/dwarf/passing.h"
#include "util/probe/exits.h"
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
	site->pinned = true;
}

static struct callee callee_at(const struct probe_site *site, struct image *image)
{
	struct callee callee = { probe_site__code_point(site, image), .symbol = "" };
	uint64_t entry = site->address;

	/* The site may be in a cold part, which has a symbol of its own. */
	die__entry(&callee.entry.function, &entry);

	const struct image_symbol *symbol = image__symbol_at(image, entry);

	if (symbol) {
		callee.symbol = symbol->name;
		callee.is_global = symbol->is_global;
	}
	return callee;
}

/*
 * Where the convention puts @wanted. A function with any parameter outside its frame was optimised,
 * and may be called in some other way.
 */
static struct value_place place_of(Dwarf_Die *wanted, const struct probe_site *site,
				   struct image *image)
{
	SCOPED(passing) struct passing passing = { 0 };
	struct callee callee = callee_at(site, image);
	struct value_place found = { .kind = PLACE_NOWHERE };

	passing__find(&passing, &callee, image->arch->convention);
	vec__for_each(passed, &passing.parameters) {
		if (!location__of(&passed->variable.die, &callee.entry, 0, 1).load_count)
			return (struct value_place){ .kind = PLACE_NOWHERE };
		if (passed->variable.die.addr == wanted->addr)
			found = passed->place;
	}
	return found;
}

/* A local variable has its stack slot throughout its block, with whatever was there before. */
static bool is_unset(const struct probe_site *site, Dwarf_Die *variable,
		     const struct location *location)
{
	return location->kind == LOCATION_REGISTER && location->load_count && site->line &&
	       !site->is_return && dwarf_tag(variable) == DW_TAG_variable &&
	       die__decl_line(variable) >= site->line;
}

struct location probe_site__locate(const struct probe_site *site, struct image *image,
				   Dwarf_Die *variable, uint64_t offset, uint64_t size)
{
	struct code_point point = probe_site__code_point(site, image);
	struct location location = location__of(variable, &point, offset, size);

	if (is_unset(site, variable, &location))
		return (struct location){ .kind = LOCATION_UNSET };
	if (!location.needs_prologue || !point.at_entry || !image->arch || !image->arch->convention)
		return location;

	struct value_place place = place_of(variable, site, image);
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

bool probe_site__has_result(const struct probe_site *site, struct image *image)
{
	enum { LOOKAHEAD = 64 }; /* in bytes */
	AUTO_VEC struct u64_vec return_sites = { 0 };
	struct callee callee = callee_at(site, image);
	uint64_t entry;

	if (callee__result_fate(&callee) == RESULT_KEPT)
		return true;
	if (!image->dso || !image->arch || !image->arch->convention ||
	    !die__entry(&callee.entry.function, &entry))
		return false;
	/* gcc's callers keep values of their own in the registers that a callee leaves alone. */
	if (!image__changes_register(image, entry, image->arch->convention->result_register))
		return false;
	image__find_return_sites(image, entry, &return_sites);
	vec__for_each(address, &return_sites) {
		size_t size = LOOKAHEAD;
		const uint8_t *code = dso__code(image->dso, *address, &size);

		if (code && image->arch->convention->reads_result(code, size))
			return true;
	}
	return false;
}
