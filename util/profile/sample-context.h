/* What metrics and attributes are read from: one sample, and the machine as it then was. */
#pragma once

#include "util/base/feedback.h"
#include "util/data/branch.h"
#include "util/event/trace-format.h"
#include "util/machine/machine.h"
#include "util/profile/span-index.h"
#include "util/profile/waits.h"
#include "util/symbol/variables.h"

struct profile;
struct selection;

struct sample_context {
	struct profile *profile;
	const struct selection *selection;
	const struct header *header;
	struct machine *machine;
	struct kernel_maps *kernel_maps; /* the machine's */
	struct span_index spans; /* empty unless the selection needs it */

	const struct record *record;
	const struct thread *thread;
	const struct frame *frames; /* as in struct profile_sample */
	uint32_t depth;
	const struct branch_record *branch; /* NULL unless it is a branch that is counted */
	struct frame branch_target; /* its source is the only frame */
	uint64_t time; /* the record's; for a duration, when the piece that is counted began */
	uint64_t parallelism; /* threads on a CPU; 0 if the recording has no context switches */

	struct trace_formats *trace_formats; /* loaded for the first tracepoint */
	bool tried_trace_formats;
	struct wait_names waits;
	struct variable_index variables;
	struct strbuf text, printable_text;
};

/* For an address that does not say whose it is, as a branch's. Sets @cpumode if not NULL. */
const struct map *sample_context__map_in_any_mode(const struct sample_context *context,
						  uint64_t address, uint8_t *cpumode);

/* A tracepoint's fields as printable text, valid until the next call; NULL for other samples. */
const char *sample_context__trace(struct sample_context *context);

/* One field of a tracepoint. Its text is valid until the next call. False if there is none. */
bool sample_context__field(struct sample_context *context, const char *name,
			   struct trace_value *value);

void sample_context__deinit(struct sample_context *context);
