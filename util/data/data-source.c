#include "util/data/data-source.h"

#include <linux/perf_event.h>

/* Where the fields lie that older systems' headers lack. */
enum { LEVEL_NUMBER_AT = 33, REMOTE_AT = 37, MORE_SNOOP_AT = 38, BLOCK_AT = 40, HOPS_AT = 43 };

/* The level and the TLB both start with these three bits. */
enum { UNKNOWN = 1 << 0, HIT = 1 << 1, MISS = 1 << 2, PLACES_AT = 3 };

/* Each list names bits from the lowest up, and ends with NULL. */
static const char *const operations[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC", NULL };
static const char *const snoops[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer", NULL };
static const char *const tlbs[] = { "L1", "L2", "Walker", "Fault", NULL };
static const char *const levels[] = {
	"L1",
	"LFB/MAB",
	"L2",
	"L3",
	"Local RAM",
	"Remote RAM (1 hop)",
	"Remote RAM (2 hops)",
	"Remote Cache (1 hop)",
	"Remote Cache (2 hops)",
	"I/O",
	"Uncached",
	NULL,
};

/* Newer kernels give the level as a number instead. */
static const char *const numbered_levels[16] = {
	[1] = "L1",   [2] = "L2",	  [3] = "L3",
	[4] = "L4",   [5] = "L2 MHB",	  [6] = "Memory-side Cache",
	[7] = "L0",   [8] = "Uncached",	  [9] = "CXL",
	[10] = "I/O", [11] = "Any cache", [12] = "LFB/MAB",
	[13] = "RAM", [14] = "PMEM",
};
static const char *const hops[8] = { NULL, "core, same node", "node, same socket",
				     "socket, same board", "board" };

static uint64_t field(uint64_t source, unsigned int at, unsigned int width)
{
	return source >> at & ((UINT64_C(1) << width) - 1);
}

/* Appends the names of the @bits that are set, and returns whether there were any. */
static bool put_names(uint64_t bits, const char *const *names, const char *between,
		      struct strbuf *out)
{
	size_t start = out->len;

	for (; *names; names++, bits >>= 1) {
		if (bits & 1) {
			strbuf__puts(out, out->len > start ? between : "");
			strbuf__puts(out, *names);
		}
	}
	return out->len > start;
}

static void put_outcome(uint64_t bits, struct strbuf *out)
{
	strbuf__puts(out, bits & HIT ? " hit" : bits & MISS ? " miss" : "");
}

static bool put_level(uint64_t source, struct strbuf *out)
{
	uint64_t bits = field(source, PERF_MEM_LVL_SHIFT, 14);
	const char *numbered = numbered_levels[field(source, LEVEL_NUMBER_AT, 4)];
	const char *distance = hops[field(source, HOPS_AT, 3)];

	if (numbered) {
		strbuf__puts(out, field(source, REMOTE_AT, 1) ? "Remote " : "");
		if (distance)
			strbuf__printf(out, "%s ", distance);
		strbuf__puts(out, numbered);
	} else if (!put_names(bits >> PLACES_AT, levels, " or ", out)) {
		return false;
	}
	put_outcome(bits, out);
	return true;
}

static bool put_tlb(uint64_t bits, struct strbuf *out)
{
	if (bits & UNKNOWN || !put_names(bits >> PLACES_AT, tlbs, " or ", out))
		return false;
	put_outcome(bits, out);
	return true;
}

static bool put_aspect(uint64_t source, enum access_aspect aspect, struct strbuf *out)
{
	uint64_t lock = field(source, PERF_MEM_LOCK_SHIFT, 2), block = field(source, BLOCK_AT, 3);

	switch (aspect) {
	case ACCESS_OPERATION:
		return put_names(field(source, PERF_MEM_OP_SHIFT, 5), operations, "/", out);
	case ACCESS_LEVEL:
		return put_level(source, out);
	case ACCESS_SNOOP:
		return put_names(field(source, PERF_MEM_SNOOP_SHIFT, 5) |
					 field(source, MORE_SNOOP_AT, 2) << 5,
				 snoops, " or ", out);
	case ACCESS_TLB:
		return put_tlb(field(source, PERF_MEM_TLB_SHIFT, 7), out);
	case ACCESS_LOCK:
		strbuf__puts(out, lock & UNKNOWN ? "N/A" : lock ? "Yes" : "No");
		return true;
	default:
		strbuf__putc(out, ' ');
		return !(block & UNKNOWN) &&
		       put_names(block >> 1, (const char *const[]){ "Data", "Addr", NULL }, " ",
				 out);
	}
}

void data_source__describe(uint64_t source, enum access_aspect aspect, struct strbuf *out)
{
	if (!put_aspect(source, aspect, out))
		strbuf__puts(out, "N/A");
}

void data_source__describe_all(uint64_t source, struct strbuf *out)
{
	static const char *const labels[] = { "|OP ", "|LVL ", "|SNP ", "|TLB ", "|LCK ", "|BLK " };

	for (size_t aspect = 0; aspect < ARRAY_SIZE(labels); aspect++) {
		strbuf__puts(out, labels[aspect]);
		data_source__describe(source, aspect, out);
	}
}
