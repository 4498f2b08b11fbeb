#include "builtin/hardware-options.h"

#include "arch/arch.h"
#include "arch/registers.h"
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

/* NULL unless this machine can sample a register as @bit. */
static const char *register_name(unsigned int bit)
{
	return arch__host() ? arch_registers__sampled_as(arch__host()->registers, bit) : NULL;
}

static void list_registers(struct strbuf *out)
{
	for (unsigned int bit = 0; bit < 64; bit++)
		if (register_name(bit))
			strbuf__printf(out, "%s%s", out->len ? ", " : "", register_name(bit));
}

/* That of the register @name, or for NULL of them all. */
static uint64_t register_mask(const char *name)
{
	uint64_t mask = 0;

	for (unsigned int bit = 0; bit < 64; bit++)
		if (register_name(bit) && (!name || !strcasecmp(name, register_name(bit))))
			mask |= UINT64_C(1) << bit;
	return mask;
}

static struct error *parse_registers(void *field, const char *value)
{
	SCOPED(strbuf) struct strbuf known = { 0 };
	SCOPED(words) struct words names = { 0 };
	uint64_t *mask = field;

	if (!arch__host())
		return error__new("cannot sample registers on this architecture");
	list_registers(&known);
	words__split(&names, value ?: "", ",");
	*mask = names.len ? 0 : register_mask(NULL);
	vec__for_each(name, &names) {
		if (!register_mask(*name))
			return error__new("'%s' is none of the registers %s", *name,
					  strbuf__text(&known));
		*mask |= register_mask(*name);
	}
	return NULL;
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
	{ 'I', "intr-regs", "[=LIST]", "the registers at each sample, or only these:",
	  ARG(interrupted_registers, parse_registers), .choices = list_registers, .rare = true },
	{ 0, "user-regs", "[=LIST]", "the same, as they last were in user space",
	  ARG(user_registers, parse_registers), .rare = true },
	{ 0 },
};
