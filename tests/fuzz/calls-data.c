/* Reads the input as calls.data, and shows every value in it. */
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/calls/summary.h"
#include "util/calls/walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool format_values(void *trace, const struct call_step *step)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	if (step->values && step->kind == STEP_ENTER)
		trace__format_arguments(trace, step->function, step->values, &text);
	else if (step->values)
		trace__format_value(trace, step->function->result, step->values, &text);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("calls.data", MFD_CLOEXEC);
	SCOPED(call_filter) struct call_filter filter = { 0 };
	SCOPED(trace) struct trace trace = { 0 };
	AUTO_VEC struct summary summary = { 0 };

	if (succeeded(file__write_all(fd, "calls.data", bytes, size)) &&
	    succeeded(call_filter__init(&filter, &(struct call_filter_options){ 0 })) &&
	    succeeded(trace__open(&trace, fd, "calls.data", NULL))) {
		error__free(trace__walk(&trace, &filter, format_values, &trace));
		error__free(summary__build(&summary, &trace, &filter, &(struct columns){ 0 }));
	}
	return 0;
}
