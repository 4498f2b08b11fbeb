#include "util/unwind/unwind.h"

#include "util/unwind/walk.h"

enum { USUAL_STACK_SIZE = 3072, CACHE_LINE = 64 };

/* What we keep for the 64-bit processes of a recording, or for its 32-bit ones. */
struct abi {
	struct rules rules; /* its arch is NULL if we do not know it */
	struct remote *remote;
};

struct unwinder {
	struct abi native, compat;
	struct u64_vec chain;
};

/* The user part of the chain that the kernel made by following frame pointers. */
struct kernel_walk {
	const uint64_t *next, *end; /* return addresses, one from each frame record */
	uint64_t record; /* the frame record that @next is from */
};

struct unwinder *unwinder__new(const struct arch *arch)
{
	struct unwinder *unwinder = NEW(struct unwinder);

	if (arch) {
		unwinder->native.rules.arch = arch;
		unwinder->native.remote = remote__new(arch);
		unwinder->compat.rules.arch =
			arch__by_elf_machine(arch->registers->compat_elf_machine);
	}
	return unwinder;
}

static void abi__deinit(struct abi *abi)
{
	rules__deinit(&abi->rules);
	remote__free(abi->remote);
}

void unwinder__free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	abi__deinit(&unwinder->native);
	abi__deinit(&unwinder->compat);
	vec__free(&unwinder->chain);
	free(unwinder);
}

static struct abi *abi_of(struct unwinder *unwinder, const struct sample *sample)
{
	const struct arch *native = unwinder->native.rules.arch;
	bool compat = sample->user_regs_abi == PERF_SAMPLE_REGS_ABI_32 && native &&
		      native->word_size == sizeof(uint64_t);

	return compat ? &unwinder->compat : &unwinder->native;
}

static void load_registers(struct register_set *frame, const struct arch *arch,
			   const struct sample *sample)
{
	uint64_t word_mask = arch->word_size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
	const uint64_t *value = sample->user_regs;
	uint64_t by_bit[64];

	for (uint64_t rest = sample->user_regs_mask; rest; rest &= rest - 1)
		by_bit[__builtin_ctzll(rest)] = *value++;
	for (int number = 0; number < arch->registers->count; number++) {
		unsigned bit = arch->registers->by_number[number].sample_bit;

		if (sample->user_regs_mask >> bit & 1)
			register_set__put(frame, number, by_bit[bit] & word_mask);
	}
}

/* Puts @walk at the sampled instruction. Fails if the sample does not say where that is. */
static bool start_walk(struct walk *walk, struct abi *abi, struct maps *maps,
		       const struct sample *sample)
{
	const struct arch *arch = abi->rules.arch;

	if (!arch)
		return false;
	*walk = (struct walk){
		.arch = arch,
		.rules = &abi->rules,
		.remote = abi->remote,
		.maps = maps,
		.stack = { .bytes = sample->user_stack,
			   .size = sample->user_stack_size,
			   .word_size = arch->word_size },
		.interrupted = true,
	};
	/* Each frame says where the next is, so their cache misses would come one after another. */
	for (size_t at = 0; at < MIN(sample->user_stack_size, USUAL_STACK_SIZE); at += CACHE_LINE)
		__builtin_prefetch(sample->user_stack + at);
	load_registers(&walk->frame, arch, sample);
	return walk->frame.known & register_bit(arch->registers->pc) &&
	       register_set__get(&walk->frame, arch->registers->sp, &walk->stack.start);
}

/*
 * Retraces the kernel's steps through the stack copy, to learn which frame record it read first
 * beyond the copy. Fails if the two disagree on the way.
 */
static bool kernel_walk__leave_copy(struct kernel_walk *kernel, const struct walk *walk)
{
	uint64_t mask = walk->arch->registers->code_address_mask, return_address;

	while (kernel->next < kernel->end &&
	       stack_copy__read(&walk->stack, kernel->record + walk->arch->word_size,
				&return_address)) {
		if ((return_address ^ *kernel->next++) & mask ||
		    !stack_copy__read(&walk->stack, kernel->record, &kernel->record))
			return false;
	}
	return true;
}

/*
 * Goes on where the stack copy ends. The kernel's chain is believed only from a record that is
 * the stuck frame's own, and only through functions that keep one. Returns whether it is whole.
 */
static bool continue_by_kernel(struct walk *walk, struct kernel_walk *kernel, struct u64_vec *chain)
{
	uint64_t cfa;

	if (!walk->rule->has_frame_record ||
	    !rule__cfa(walk->rule, walk->arch, &walk->frame, &cfa) ||
	    !kernel_walk__leave_copy(kernel, walk) ||
	    kernel->record + walk->arch->word_size != cfa + walk->rule->return_at)
		return false;
	walk->interrupted = false;
	while (kernel->next < kernel->end && walk->rule->has_frame_record) {
		register_set__put(&walk->frame, walk->arch->registers->pc, *kernel->next++);
		if (!walk__could_return_to(walk, walk__pc(walk)) || !walk__locate(walk))
			return false;
		vec__push(chain, walk__pc(walk) + walk->rule->signal_frame);
	}
	return walk->rule->kind == RULE_OUTERMOST;
}

/* Appends the callers of the located @walk. Returns whether they reach an outermost frame. */
static bool add_callers(struct walk *walk, struct kernel_walk *kernel, struct u64_vec *chain)
{
	for (size_t depth = 1; walk->rule->kind != RULE_OUTERMOST; depth++) {
		bool by_cfi = walk->rule->kind != RULE_FRAME_POINTER;

		if (depth == UNWIND_MAX_FRAMES)
			return false;
		if (!walk__step(walk))
			return continue_by_kernel(walk, kernel, chain);
		/* Runtimes that make their own stacks end them with a null return address. */
		if (!walk__locate(walk))
			return by_cfi && !walk__pc(walk);
		/* Readers look a byte back, but nothing precedes these two kinds of frame. */
		vec__push(chain, walk__pc(walk) + (walk->interrupted || walk->rule->signal_frame));
	}
	return true;
}

/* Starts @chain with the kernel's frames. Returns the user part that follows them. */
static struct kernel_walk add_kernel_part(struct u64_vec *chain, const struct record *record)
{
	const struct sample *sample = &record->sample;
	size_t length = 0;

	while (length < sample->callchain_length && sample->callchain[length] != PERF_CONTEXT_USER)
		length++;
	vec__append(chain, sample->callchain, length);
	if (!length && record->cpumode == PERF_RECORD_MISC_KERNEL) {
		vec__push(chain, PERF_CONTEXT_KERNEL);
		vec__push(chain, sample->ip);
	}
	/* The marker and the sampled instruction come before the return addresses. */
	if (length + 2 > sample->callchain_length)
		return (struct kernel_walk){ 0 };
	return (struct kernel_walk){ .next = sample->callchain + length + 2,
				     .end = sample->callchain + sample->callchain_length };
}

const struct u64_vec *unwinder__callchain(struct unwinder *unwinder, struct maps *maps,
					  const struct record *record)
{
	const struct sample *sample = &record->sample;
	bool in_user = record->cpumode == PERF_RECORD_MISC_USER;
	struct u64_vec *chain = &unwinder->chain;
	struct kernel_walk kernel;
	struct walk walk;
	bool started, located;

	chain->len = 0;
	kernel = add_kernel_part(chain, record);
	started = start_walk(&walk, abi_of(unwinder, sample), maps, sample);
	located = started && walk__locate(&walk);
	/* During exec the old program is gone, and the registers are not yet the new one's. */
	if (started && !located && !in_user && !sample->user_stack_size)
		return chain;

	vec__push(chain, PERF_CONTEXT_USER);
	if (started || in_user)
		vec__push(chain, started ? walk__pc(&walk) : sample->ip);
	if (located)
		kernel.record = walk.frame.registers[walk.arch->registers->fp];
	if (!located || !add_callers(&walk, &kernel, chain))
		vec__push(chain, CALLCHAIN_TRUNCATED);
	return chain;
}
