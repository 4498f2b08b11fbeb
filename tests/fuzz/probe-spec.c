/* Everything that `probe` parses: definitions, line ranges, filters and the kernel's list. */
#include "util/probe/filter.h"
#include "util/probe/name.h"
#include "util/probe/registry.h"
#include "util/probe/spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void match(const char *function, const char *signature)
{
	SCOPED(name_pattern) struct name_pattern pattern;
	SCOPED(strbuf) struct strbuf identifier = { 0 };

	name_pattern__init(&pattern, function);
	name_pattern__matches(&pattern, signature);
	name__as_identifier(function, PROBE_LONGEST_EVENT_NAME, &identifier);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = mem__strndup((const char *)data, size);
	SCOPED(probe_spec) struct probe_spec probe = { 0 };
	SCOPED(probe_spec) struct probe_spec range = { 0 };
	SCOPED(probes) struct probes listed = { 0 };

	if (succeeded(probe_spec__parse(&probe, text)) && probe.point.function)
		match(probe.point.function, text);
	error__free(probe_spec__parse_range(&range, text));
	if (succeeded(name_filter__check(text)))
		name_filter__accepts_event(text, "group", "event");
	probes__parse(&listed, text, size % 2);
	return 0;
}
