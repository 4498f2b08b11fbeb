/* Whatever the lines, the symbols must not overlap. */
#include "util/symbol/jit.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	SCOPED(jit) struct jit jit = { 0 };
	uint64_t covered = 0;

	strbuf__add(&jit.map, bytes, size);
	error__free(jit__parse_map(&jit));
	symtab__build(&jit.symtab);
	vec__for_each(symbol, &jit.symtab.symbols) {
		if (symbol->start < covered || !symbol->name[0])
			abort();
		covered = symbol->end;
	}
	return 0;
}
