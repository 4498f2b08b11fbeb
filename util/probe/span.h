/* From what --span is given to probes, and to what the recorder makes of them. */
#pragma once

#include "util/probe/target-search.h"
#include "util/probe/temporary.h"
#include "util/record/span-definition.h"

/* @text is "FUNCTION [ARGUMENT...]", or "START,END", where each is a probe or a tracepoint. */
struct error *span_definition__parse(struct span_definition *definition, const char *text,
				     struct target_search *search,
				     struct temporary_probes *temporary);
