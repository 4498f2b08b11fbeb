#include "util/symbol/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	SCOPED(kallsyms) struct kallsyms list = { 0 };
	SCOPED(symtab) struct symtab module = { 0 };

	strbuf__add(&list.contents, bytes, size);
	kallsyms__parse(&list);
	vec__for_each(symbol, &list.kernel.symbols)
		if (symtab__find(&list.kernel, symbol->start) != symbol ||
		    strlen(symbol->name) > size)
			abort();
	if (list.modules.len)
		kallsyms__add_module(&list, list.modules.items->module,
				     kallsyms__module_start(&list, list.modules.items->module, 0),
				     &module);
	symtab__build(&module);
	return 0;
}
