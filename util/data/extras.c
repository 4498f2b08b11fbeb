#include "util/data/extras.h"

/* After the magic, each extra is a word of tag << 32 | size, and then its bytes in whole words. */

struct extra sample__extra(const struct sample *sample, enum extra_tag tag)
{
	for (size_t at = 1; at < sample->extra_words;) {
		uint64_t head = sample->extras[at++];
		uint32_t size = (uint32_t)head;
		size_t words = howmany((size_t)size, sizeof(uint64_t));

		if (words > sample->extra_words - at)
			break;
		if (head >> 32 == tag)
			return (struct extra){ sample->extras + at, size };
		at += words;
	}
	return (struct extra){ 0 };
}

uint64_t sample__number(const struct sample *sample, enum extra_tag tag, uint64_t otherwise)
{
	struct extra extra = sample__extra(sample, tag);

	return extra.size >= sizeof(uint64_t) ? extra.words[0] : otherwise;
}

void sample__add_extra(struct sample *sample, struct u64_vec *room, enum extra_tag tag,
		       const void *bytes, size_t size)
{
	size_t words = howmany(size, sizeof(uint64_t));

	if ((MAX(sample->extra_words, 1) + 1 + words) * sizeof(uint64_t) > LARGEST_EXTRAS)
		return;
	room->len = 0;
	if (!sample->extra_words)
		vec__push(room, EXTRAS_MAGIC);
	else if (sample->extras != room->items)
		vec__append(room, sample->extras, sample->extra_words);
	else
		room->len = sample->extra_words;
	vec__push(room, (uint64_t)tag << 32 | size);
	if (size)
		memcpy(vec__extend(room, words), bytes, size);
	sample->extras = room->items;
	sample->extra_words = room->len;
}

void sample__add_number(struct sample *sample, struct u64_vec *room, enum extra_tag tag,
			uint64_t number)
{
	sample__add_extra(sample, room, tag, &number, sizeof(number));
}
