#include "builtin/dump.h"

#include "ui/stdio/console.h"
#include "ui/stdio/script-records.h"

struct error *session__dump(const struct session *session)
{
	if (filter__narrows(&session->filter) || session->selection.time ||
	    session->selection.cpus.len)
		return error__new("-D prints every record, so it takes no filter");
	console__start_pager();
	vec__for_each(reader, &session->readers)
		TRY(records__dump(*reader));
	return NULL;
}
