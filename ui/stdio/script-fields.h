/* Which fields `script` prints, for each kind of event. */
#pragma once

#include "util/profile/profile.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	FIELD_TRACE = 1 << 7,
	FIELD_ADDR = 1 << 8,
	FIELD_WEIGHT = 1 << 9,
	FIELD_IP = 1 << 10,
	FIELD_SYM = 1 << 11,
	FIELD_SYMOFF = 1 << 12,
	FIELD_DSO = 1 << 13,
	FIELD_SRCLINE = 1 << 14,
	FIELD_BRSTACK = 1 << 15,
	FIELD_BRSTACKSYM = 1 << 16,
	FIELD_BRSTACKOFF = 1 << 17,
	FIELD_DATA_SRC = 1 << 18,
	FIELD_DSOFF = 1 << 19,
	FIELD_MISC = 1 << 20,
	FIELD_TOD = 1 << 21,
	FIELD_INS_LAT = 1 << 22,
	FIELD_CGROUP = 1 << 23,
	FIELD_IREGS = 1 << 24,
	FIELD_UREGS = 1 << 25,
	FIELD_INSNLEN = 1 << 26,
	FIELD_INSN = 1 << 27,
	FIELD_PHYS_ADDR = 1 << 28,
	FIELD_DATA_PAGE_SIZE = 1 << 29,
	FIELD_CODE_PAGE_SIZE = 1 << 30,
};

/* Those of script-extras.h. */
#define EXTRA_FIELDS (2U * FIELD_CODE_PAGE_SIZE - FIELD_MISC)

enum event_class { CLASS_HARDWARE, CLASS_SOFTWARE, CLASS_TRACEPOINT, CLASS_RAW, CLASS_COUNT };

/* Zeroed means perf's defaults. */
struct script_fields {
	struct field_choice {
		bool replaces_defaults;
		unsigned int added, removed;
	} by_class[CLASS_COUNT];
};

/* One -F: "comm,tid", "+srcline,-period", or either after "hw:", "sw:", "trace:", "raw:". */
struct error *script_fields__parse(struct script_fields *fields, const char *text);

/* Lists the names. */
void script_fields__describe(struct strbuf *out);

/* What to print for an event. Those that its samples do not hold are left out. */
unsigned int script_fields__of(const struct script_fields *fields,
			       const struct perf_event_attr *attr);

/* Whether the user asked for @any_of those fields, for any kind of event. */
bool script_fields__ask_for(const struct script_fields *fields, unsigned int any_of);
