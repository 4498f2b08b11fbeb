#include "util/data/branch.h"

#include <string.h>

/* Where the fields lie in an entry's third word. */
enum { CYCLES_AT = 4, TYPE_AT = 20, SPECULATION_AT = 24 };

static const char *const types[16] = {
	"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
	"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", "",
};

static const char *const speculations[4] = { NULL, "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
					     "SPEC_CORRECT_PATH" };

struct branch_record sample__branch(const struct sample *sample, uint32_t index)
{
	uint64_t words[3];

	memcpy(words, &sample->branches[index], sizeof(words));
	return (struct branch_record){
		.from = words[0],
		.to = words[1],
		.mispredicted = words[2] & 1,
		.predicted = words[2] & 2,
		.in_transaction = words[2] & 4,
		.aborted = words[2] & 8,
		.cycles = (uint16_t)(words[2] >> CYCLES_AT),
		.type = types[(words[2] >> TYPE_AT) % ARRAY_SIZE(types)],
		.speculation =
			speculations[(words[2] >> SPECULATION_AT) % ARRAY_SIZE(speculations)],
	};
}
