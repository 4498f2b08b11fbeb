/* What -e takes. PMUs are this machine's; there are no tracepoints, which would need root. */
#include "util/event/name.h"
#include "util/event/spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = mem__strndup((const char *)data, size);
	SCOPED(evlist) struct evlist evlist = { .tracing_directory = "/nonexistent" };

	error__free(evlist__parse(&evlist, text));
	vec__for_each(evsel, &evlist.events)
		free(event_attr__name(&evsel->attr));
	return 0;
}
