#include "util/data/stream.h"

#include "util/base/scanner.h"

/* However much a record inflates to, no more than this is held at once. */
enum { INFLATED_SIZE = 1 << 18 };

static bool give_up(struct stream *stream, const char *trouble)
{
	stream->trouble = trouble;
	return false;
}

bool stream__cut_short(struct stream *stream)
{
	return give_up(stream, "is cut short");
}

static bool read_header(struct stream *stream, const uint8_t *bytes, struct framed_record *record)
{
	struct scanner in = { bytes, sizeof(record->header), stream->swapped, false };

	record->header.type = scanner__u32(&in);
	record->header.misc = scanner__u16(&in);
	record->header.size = scanner__u16(&in);
	record->bytes = bytes;
	if (record->header.type >= TYPE_LIMIT || record->header.size < sizeof(record->header))
		return give_up(stream, "goes on with bytes that are no record");
	return true;
}

/* All compressed records together are one zstd stream, and a record may straddle two of them. */
static void start_inflating(struct stream *stream, const struct framed_record *record)
{
	struct scanner in = { record->bytes, record->header.size, stream->swapped, false };

	scanner__take(&in, sizeof(record->header));
	if (record->header.type == TYPE_COMPRESSED2)
		in = scanner__part(&in, scanner__u64(&in));
	if (!stream->zstd)
		stream->zstd = mem__check(ZSTD_createDCtx());
	stream->compressed = (ZSTD_inBuffer){ in.next, in.left, 0 };
	stream->inflating = true;
}

static void inflate_more(struct stream *stream)
{
	struct strbuf *inflated = &stream->inflated;

	vec__reserve(inflated, INFLATED_SIZE);
	inflated->len -= stream->inflated_at;
	memmove(inflated->items, inflated->items + stream->inflated_at, inflated->len);
	stream->inflated_at = 0;

	ZSTD_outBuffer out = { inflated->items, INFLATED_SIZE, inflated->len };

	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->compressed)))
		give_up(stream, "has damaged compressed data");
	inflated->len = out.pos;
	stream->inflating = out.pos == out.size || stream->compressed.pos < stream->compressed.size;
}

static bool next_inflated(struct stream *stream, struct framed_record *record)
{
	for (; !stream->trouble; inflate_more(stream)) {
		size_t left = stream->inflated.len - stream->inflated_at;

		if (left >= sizeof(record->header) &&
		    read_header(stream, (uint8_t *)stream->inflated.items + stream->inflated_at,
				record) &&
		    left >= record->header.size) {
			stream->inflated_at += record->header.size;
			record->lasting = false;
			return true;
		}
		if (!stream->inflating)
			break;
	}
	return false;
}

bool stream__next_slowly(struct stream *stream, struct framed_record *record)
{
	struct input *input = &stream->input;

	if (stream->zstd && next_inflated(stream, record))
		return true;
	if (stream->trouble)
		return false;
	if (!input__want(input, sizeof(record->header))) {
		if (input->next != input->end || stream->inflated_at != stream->inflated.len)
			stream__cut_short(stream);
		return false;
	}
	if (!read_header(stream, input->next, record))
		return false;

	bool whole = input__want(input, record->header.size);
	bool compressed = record->header.type == TYPE_COMPRESSED ||
			  record->header.type == TYPE_COMPRESSED2;

	if (!whole)
		return stream__cut_short(stream);
	record->bytes = input->next;
	record->lasting = input->map;
	input->next += record->header.size;
	if (compressed)
		start_inflating(stream, record);
	return true;
}

void stream__deinit(struct stream *stream)
{
	input__deinit(&stream->input);
	ZSTD_freeDCtx(stream->zstd);
	strbuf__deinit(&stream->inflated);
}
