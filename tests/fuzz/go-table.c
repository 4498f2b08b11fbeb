#include "util/symbol/go-table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	enum { MOST_FUNCTIONS = 16 };
	struct scanner all = { bytes, size, false, false };
	struct go_table *table = go_table__from_bytes(all, 0x1000, all);
	struct go_function function;

	for (uint32_t i = 0; table && i < MIN(go_table__count(table), MOST_FUNCTIONS); i++) {
		AUTO_VEC struct source_frames frames = { 0 };

		if (!go_table__function(table, i, &function))
			continue;
		go_table__frame_size(table, &function, function.symbol.end - 1);
		go_table__source(table, function.symbol.start, &frames);
		vec__for_each(frame, &frames)
			if (!frame->function || !*frame->function)
				abort();
	}
	if (table)
		go_table__has_sound_inlines(table);
	go_table__free(table);
	return 0;
}
