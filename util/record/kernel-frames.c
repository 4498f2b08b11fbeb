#include "util/record/kernel-frames.h"

#include <fnmatch.h>

#include "util/base/parse.h"
#include "util/record/procfs.h"

/* As fnmatch() takes them. Compilers add endings such as .part.0. */
static const struct {
	const char *name;
	enum kernel_role role;
} known[] = {
	{ "schedule", ROLE_SCHEDULER },	     { "__schedule", ROLE_SCHEDULER },
	{ "__*_sys_futex", ROLE_FUTEX },     { "futex_wait_restart", ROLE_FUTEX },
	{ "do_softirq*", ROLE_OWN_SOFTIRQ }, { "__local_bh_enable_ip", ROLE_OWN_SOFTIRQ },
};

void kernel_frames__read(struct kernel_frames *frames)
{
	error__free(kallsyms__read(&frames->symbols, "/proc/kallsyms"));
}

void kernel_frames__deinit(struct kernel_frames *frames)
{
	kallsyms__deinit(&frames->symbols);
	u64_map__deinit(&frames->roles);
	u64_map__deinit(&frames->starts);
}

static unsigned int look_up_role(struct kernel_frames *frames, uint64_t address)
{
	const struct symbol *symbol = kallsyms__find(&frames->symbols, address);

	array__for_each(function, known)
		if (symbol && !fnmatch(function->name, symbol->name, 0))
			return function->role;
	return 0;
}

unsigned int kernel_frames__role(struct kernel_frames *frames, uint64_t address)
{
	const uint64_t *role = u64_map__find(&frames->roles, address);

	if (likely(role))
		return *role;
	return *u64_map__at(&frames->roles, address) = look_up_role(frames, address);
}

unsigned int kernel_frames__roles(struct kernel_frames *frames, struct callchain chain)
{
	unsigned int roles = 0;

	for (uint32_t i = 0; i < chain.length && chain.entries[i] != PERF_CONTEXT_USER; i++)
		roles |= kernel_frames__role(frames, chain.entries[i]);
	return roles;
}

static void index_name(struct kernel_frames *frames, const struct symbol *symbol)
{
	*u64_map__at(&frames->starts,
		     hash__bytes(symbol->name, strlen(symbol->name))) = symbol->start;
}

/* Of a line such as "[<0>] futex_wait+0x6c/0x120"; 0 if its function is unknown. */
static uint64_t address_of(struct kernel_frames *frames, const char *line)
{
	const char *name = line + strcspn(line, " "), *plus = strchr(name, '+');
	const uint64_t *start = plus ? u64_map__find(&frames->starts,
						     hash__bytes(name + 1, plus - name - 1)) :
				       NULL;

	if (!start)
		return 0;

	uint64_t address = *start + strtoull(plus + 1, NULL, 0);
	const struct symbol *symbol = kallsyms__find(&frames->symbols, address - 1);

	/* A namesake in another file may be shorter, and only its name is right. */
	return symbol && symbol->start != *start ? *start + 1 : address;
}

void kernel_frames__add_stack(struct kernel_frames *frames, uint32_t tid, struct u64_vec *chain)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	SCOPED(words) struct words lines = { 0 };
	size_t before = chain->len;

	if (!procfs__kernel_stack(tid, &text) || !text.len)
		return;
	if (!frames->starts.entries.len) {
		for (size_t i = 0; i < frames->symbols.parts.len; i++)
			vec__for_each(symbol, &kallsyms__part(&frames->symbols, i)->symbols)
				index_name(frames, symbol);
		vec__for_each(entry, &frames->symbols.modules)
			index_name(frames, &entry->candidate.symbol);
	}
	words__split(&lines, strbuf__text(&text), "\n");
	vec__push(chain, PERF_CONTEXT_KERNEL);
	vec__for_each(line, &lines) {
		vec__push(chain, address_of(frames, *line));
		if (!*vec__last(chain)) {
			chain->len = before;
			return;
		}
	}
}
