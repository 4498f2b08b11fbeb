#include "builtin/hardware-options.h"

#include "util/record/sampling.h"

#define BRANCH_LEVELS (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)

/* In the order of their bits in branch_sample_type. */
static const char *const branch_filters[] = {
	"u",	    "k",	 "hv",	      "any",	  "any_call", "any_ret", "ind_call",
	"abort_tx", "in_tx",	 "no_tx",     "cond",	  "stack",    "ind_jmp", "call",
	"no_flags", "no_cycles", "save_type", "hw_index", "priv",
};

static struct error *parse_branch_filter(void *field, const char *value)
{
	SCOPED(words) struct words names = { 0 };
	uint64_t *type = field;
	size_t bit;

	words__split(&names, value ?: "any", ",");
	vec__for_each(name, &names) {
		TRY(parse__choice(*name, branch_filters, ARRAY_SIZE(branch_filters),
				  "kind of branch", &bit));
		*type |= UINT64_C(1) << bit;
	}
	if (!(*type & ~BRANCH_LEVELS))
		*type |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

static void list_branch_filters(struct strbuf *out)
{
	array__for_each(name, branch_filters)
		strbuf__printf(out, "%s%s", out->len ? ", " : "", *name);
}

#define ARG(...) OPTION_FIELD(struct sampling, __VA_ARGS__)

const struct option_spec hardware_options[] = {
	{ 'b', "branch-any", NULL, "the last branches that were taken before each sample",
	  ARG(branch_type, parse_branch_filter) },
	{ 'j', "branch-filter", "LIST", "the same, but only branches of these kinds:",
	  ARG(branch_type, parse_branch_filter), .choices = list_branch_filters, .rare = true },
	{ 'd', "data", NULL, "each sample's data address and source, where the event has them",
	  ARG(sample_address) },
	{ 0, "sample-mem-info", NULL, "the same as -d", ARG(sample_address), .rare = true },
	{ 0, "data-mmap", NULL, "the same as -d, which records the maps of data",
	  ARG(sample_address), .rare = true },
	{ 'W', "weight", NULL, "each sample's latency, likewise", ARG(sample_weight),
	  .rare = true },
	{ 0, "phys-data", NULL, "the physical address of the data", ARG(sample_physical_address),
	  .rare = true },
	{ 0, "data-page-size", NULL, "the size of the data's page", ARG(sample_data_page_size),
	  .rare = true },
	{ 0, "code-page-size", NULL, "the size of the code's page", ARG(sample_code_page_size),
	  .rare = true },
	{ 0 },
};
