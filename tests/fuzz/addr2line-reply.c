/* Feeds the input, in two pieces, as an addr2line's replies to two batches. */
#include "util/dwarf/addr2line-reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct srcline_query queries[] = { { .address = 0x1 }, { .address = 0x20 } };
	struct srcline_query *pending[] = { &queries[0], &queries[1] };
	const struct query_list batch = { pending, ARRAY_SIZE(pending), ARRAY_SIZE(pending) };
	struct addr2line_reader reader = { .store = frame_store__new() };
	const char *text = (const char *)bytes;
	size_t half = size / 2;

	addr2line_reader__expect(&reader, &batch);
	if (succeeded(addr2line_reader__feed(&reader, text, half))) {
		if (addr2line_reader__done(&reader))
			addr2line_reader__expect(&reader, &batch);
		error__free(addr2line_reader__feed(&reader, text + half, size - half));
	}
	addr2line_reader__deinit(&reader);
	frame_store__free(reader.store);
	return 0;
}
