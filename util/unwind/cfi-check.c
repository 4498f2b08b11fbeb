#include "util/unwind/cfi-check.h"

/* More where the CFI gives a function no frame, as it does if it marks only its start and end. */
enum { CHECKED_BYTES = 32, CHECKED_FRAMELESS_BYTES = 1024 };

/* How far the CFA is from the stack pointer; 0 if it rests on something else. */
static int32_t frame_size(const struct rule *rule, const struct arch *arch)
{
	bool rests_on_sp = rule->kind == RULE_OFFSETS && rule->cfa_register == arch->registers->sp;

	return rests_on_sp ? rule->cfa_offset : 0;
}

/* The same at @address. Sets @start to that of its row. */
static int32_t frame_size_at(struct cfi *cfi, const struct arch *arch, uint64_t address,
			     Dwarf_Addr *start)
{
	AUTO_FREE Dwarf_Frame *row = cfi__row(cfi, address);

	if (!row || dwarf_frame_info(row, start, NULL, NULL) < 0)
		return 0;

	struct rule rule = rule__from_row(row, arch);

	return frame_size(&rule, arch);
}

/* Adds what @effect does to the @size of a frame. Fails unless that is a constant. */
static bool grow(const struct effect *effect, uint8_t sp, int64_t *size)
{
	for (size_t i = 0; i < effect->transfer_count; i++) {
		const struct transfer *transfer = &effect->transfers[i];

		if (transfer->kind == TRANSFER_STORE || transfer->number != sp)
			continue;
		if (transfer->kind != TRANSFER_SUM || transfer->base != sp)
			return false;
		*size -= transfer->offset;
	}
	return !(effect->clobbered >> sp & 1);
}

/* Whether the row before @start moves the stack pointer, and not to a frame of @size. */
static bool is_miscounted(struct cfi *cfi, const struct code_view *code, uint64_t start,
			  int32_t size)
{
	Dwarf_Addr at = 0;
	int64_t counted = frame_size_at(cfi, code->arch, start - 1, &at), before_last = counted;

	if (!counted || start - at > CHECKED_BYTES)
		return false;
	for (struct effect effect; at < start; at += effect.length) {
		before_last = counted;
		if (!code_view__decode(code, at, &effect) || effect.flow != EFFECT_ONWARD ||
		    !grow(&effect, code->arch->registers->sp, &counted))
			return false;
	}
	return at == start && counted != before_last && counted != size;
}

/* libdw's rows can start too early, so what seems amiss is looked up at its own address. */
static uint64_t find_limit(struct cfi *cfi, const struct code_view *code, uint64_t at, uint64_t end,
			   int32_t size)
{
	const struct arch *arch = code->arch;
	bool is_frameless = size == arch->word_size;
	uint64_t last = MIN(end, at + (is_frameless ? CHECKED_FRAMELESS_BYTES : CHECKED_BYTES));
	Dwarf_Addr start;

	if (!is_frameless && is_miscounted(cfi, code, at, size) &&
	    frame_size_at(cfi, arch, at, &start) == size)
		return at;
	for (struct effect effect; at < last && code_view__decode(code, at, &effect);
	     at += effect.length) {
		int64_t grown = size;

		if ((!grow(&effect, arch->registers->sp, &grown) || grown != size) &&
		    at + effect.length < end && frame_size_at(cfi, arch, at, &start) == size &&
		    frame_size_at(cfi, arch, at + effect.length, &start) == size)
			return at + effect.length;
	}
	return end;
}

bool cfi_check__refutes(struct cfi_check *check, struct cfi *cfi, const struct code_view *code,
			Dwarf_Frame *row, const struct rule *rule, uint64_t address)
{
	int32_t size = frame_size(rule, code->arch);
	Dwarf_Addr start, end;
	uint64_t *limit;

	if (!size || (size != code->arch->word_size && !check->of_all_rows) ||
	    !code->arch->registers->effect || dwarf_frame_info(row, &start, &end, NULL) < 0)
		return false;
	limit = u64_map__at(&check->limits, end);
	if (!*limit)
		*limit = find_limit(cfi, code, start, end, size);
	return address >= *limit;
}
