/* Each function must be found where and when it was loaded, with code inside the file. */
#include "util/symbol/jit.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	SCOPED(jit) struct jit jit = { .timed = true };

	strbuf__add(&jit.dump, bytes, size);
	error__free(jit__parse_dump(&jit));
	symtab__build(&jit.symtab);
	vec__for_each(function, &jit.functions) {
		uint64_t place = jit__place(&jit, function->start, function->time);
		const struct jit_line *line = jit__line(&jit, place);
		size_t length = SIZE_MAX;
		const char *code = (const char *)jit__code(&jit, place, &length);

		if (jit.timed && (!symtab__find(&jit.symtab, place) || !code ||
				  code + length > jit.dump.items + size))
			abort();
		if (line && strlen(line->file) > size)
			abort();
	}
	return 0;
}
