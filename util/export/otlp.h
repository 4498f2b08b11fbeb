#pragma once

#include "util/export/export.h"

/* Says whose profile it is. */
struct profile_label {
	char *key, *value;
};

struct profile_labels VEC_MEMBERS(struct profile_label);

/* The label that names the service, as Prometheus spells it. */
#define SERVICE_LABEL "service_name"

/* Appends an ExportProfilesServiceRequest, gzipped, with one profile for each of @job's events. */
void otlp__encode(const struct export_job *job, const struct profile_labels *labels,
		  struct strbuf *out);
