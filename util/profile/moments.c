/*
 * A packed moment is a byte with a bit for each field that differs from the moment before, and then
 * those differences, as XORs in LEB128. Most differ only in their tally, and take four bytes.
 */
#include "util/profile/moments.h"

enum { LONGEST_LEB128 = 10 };

void moments__add_apart(struct moments *moments, const struct moment *moment)
{
	const struct weight *weight = &moment->weight;
	const uint64_t fields[MOMENT_FIELDS] = {
		moment->tally,
		weight->samples,
		weight->period,
		moment->time,
		weight->second ^ weight->period,
		moment->longest,
	};

	vec__reserve(&moments->packed, moments->packed.len + 1 + MOMENT_FIELDS * LONGEST_LEB128);

	uint8_t *changed = (uint8_t *)moments->packed.items + moments->packed.len;
	uint8_t *next = changed + 1;

	*changed = 0;
	for (int i = 0; i < MOMENT_FIELDS; i++) {
		uint64_t difference = fields[i] ^ moments->last_fields[i];

		*changed |= (difference != 0) << i;
		for (; difference; difference >>= 7)
			*next++ = (difference & 0x7f) | (difference > 0x7f) << 7;
		moments->last_fields[i] = fields[i];
	}
	moments->packed.len += next - changed;
}

void moments__add(struct moments *moments, const struct moment *moment)
{
	if (unlikely(moments->open.len && moments->open.items->time != moment->time)) {
		vec__for_each(closed, &moments->open)
			moments__add_apart(moments, closed);
		moments->open.len = 0;
	}
	if (unlikely(moment->tally >= moments->places.len))
		vec__extend(&moments->places, moment->tally + 1 - moments->places.len);

	uint32_t *place = &moments->places.items[moment->tally];

	if (*place < moments->open.len && moments->open.items[*place].tally == moment->tally) {
		struct moment *sum = &moments->open.items[*place];

		weight__add(&sum->weight, &moment->weight);
		sum->longest = MAX(sum->longest, moment->longest);
	} else {
		*place = moments->open.len;
		vec__push(&moments->open, *moment);
	}
}

void moments__deinit(struct moments *moments)
{
	strbuf__deinit(&moments->packed);
	vec__free(&moments->open);
	vec__free(&moments->places);
}

static void unpack(struct moment_cursor *cursor)
{
	const uint8_t *start = (const uint8_t *)cursor->moments->packed.items + cursor->packed_at;
	const uint8_t *next = start + 1;
	uint64_t *fields = cursor->fields;

	for (unsigned int changed = *start; changed; changed &= changed - 1) {
		uint64_t difference = *next & 0x7f;

		for (int shift = 7; *next++ > 0x7f; shift += 7)
			difference |= (uint64_t)(*next & 0x7f) << shift;
		fields[__builtin_ctz(changed)] ^= difference;
	}
	cursor->packed_at += next - start;
	cursor->moment = (struct moment){
		fields[0], fields[3], { fields[1], fields[2], fields[4] ^ fields[2] }, fields[5]
	};
}

bool moment_cursor__next(struct moment_cursor *cursor)
{
	const struct moments *moments = cursor->moments;

	if (likely(cursor->packed_at < moments->packed.len))
		unpack(cursor);
	else if (cursor->open_at < moments->open.len)
		cursor->moment = moments->open.items[cursor->open_at++];
	else
		return false;
	return true;
}
