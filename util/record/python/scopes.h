/* Before 3.11 a code object knows only its own name. The rest of it is in the source. */
#pragma once

#include "util/base/strbuf.h"

/*
 * Turns "feed" into "Parser.feed", for the code that starts at @line of what thread @tid knows as
 * @path. It stays as it is if that file is missing, or does not define it there.
 */
void python_name__qualify(struct strbuf *name, uint32_t tid, const char *path, uint32_t line);
