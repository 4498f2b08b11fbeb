/* The listings of `probe`, in the layouts of perf probe. */
#pragma once

#include "util/probe/describer.h"
#include "util/probe/survey.h"

/* One line, with anything unprintable escaped. */
void probes__print_line(const char *format, ...) PRINTF_LIKE(1, 2);

void probe__print(const struct probe *probe, struct describer *describer);

/* What was added, and how to record it. */
void probes__print_added(const struct probes *probes, struct describer *describer, bool dry_run);

/* The source is sought under @source_directory, unless that is NULL, and then at its own path. */
struct error *excerpt__print(const struct excerpt *excerpt, const char *source_directory);

void site_listings__print(const struct site_listings *site_listings, const char *point);
