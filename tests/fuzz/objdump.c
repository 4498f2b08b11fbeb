/* What an objdump prints, and the shortening of the names in it. */
#include "util/annotate/disassemble.h"
#include "util/base/shorten.h"
#include "util/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = mem__strndup((const char *)bytes, size);
	AUTO_VEC struct instructions instructions = { 0 };
	SCOPED(strbuf) struct strbuf scratch = { 0 }, shortened = { 0 };
	size_t columns = size % 40;

	text__init();
	shorten(&shortened, text__printable(&scratch, text), columns, "..");
	if (text__width(strbuf__text(&shortened)) > columns)
		abort();
	objdump__parse(size % 2 ? &arm64_disassembly : &x86_64_disassembly, text, &instructions);
	return 0;
}
