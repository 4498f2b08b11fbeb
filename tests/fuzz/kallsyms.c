#include "util/symbol/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	SCOPED(kallsyms) struct kallsyms list = { 0 };
	SCOPED(symtab) struct symtab module = { 0 };

	strbuf__add(&list.contents, bytes, size);
	kallsyms__index(&list);
	for (size_t i = 0; i < list.parts.len; i++)
		vec__for_each(symbol, &kallsyms__part(&list, i)->symbols)
			if (symtab__find(kallsyms__part(&list, i), symbol->start) != symbol ||
			    strlen(symbol->name) > size)
				abort();
	if (list.modules.len)
		kallsyms__add_module(&list, list.modules.items->module,
				     kallsyms__module_start(&list, list.modules.items->module, 0),
				     &module);
	symtab__build(&module);
	return 0;
}
