#include "util/unwind/unwind.h"

#include <sys/uio.h>

#include "util/unwind/go.h"
#include "util/unwind/guess.h"

enum { USUAL_STACK_SIZE = 3072, CACHE_LINE = 64, SMALLEST_PAGE = 4096, COPIED_PAGES = 16 };

/* What we keep for the 64-bit processes of a recording, or for its 32-bit ones. */
struct abi {
	struct rules rules; /* its arch is NULL if we do not know it */
	struct remote *remote;
};

struct unwinder {
	bool live;
	struct runtime_walker *walker; /* for the sample at hand */
	struct abi native, compat;
	struct u64_vec chain, stack_pointers;
};

/* The user part of the chain that the kernel made by following frame pointers. */
struct kernel_walk {
	const uint64_t *next, *end; /* return addresses, one from each frame record */
	uint64_t record; /* the frame record that @next is from */
};

struct unwinder *unwinder__new(const struct arch *arch, bool live)
{
	struct unwinder *unwinder = NEW(struct unwinder);

	unwinder->live = live;
	unwinder->native.rules.checks_all_cfi = unwinder->compat.rules.checks_all_cfi = live;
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
	vec__free(&unwinder->stack_pointers);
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
static bool start_walk(struct walk *walk, struct unwinder *unwinder, struct maps *maps,
		       const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct abi *abi = abi_of(unwinder, sample);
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
		.live_pid = unwinder->live ? record->pid : 0,
		.time = record->time,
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
 * beyond the copy. Fails if the two disagree on the way, and then forgets the kernel's chain.
 */
static bool kernel_walk__leave_copy(struct kernel_walk *kernel, const struct walk *walk)
{
	uint64_t mask = walk->arch->registers->code_address_mask, return_address;

	while (kernel->next < kernel->end &&
	       stack_copy__read(&walk->stack, kernel->record + walk->arch->word_size,
				&return_address)) {
		if ((return_address ^ *kernel->next++) & mask ||
		    !stack_copy__read(&walk->stack, kernel->record, &kernel->record)) {
			*kernel = (struct kernel_walk){ 0 };
			return false;
		}
	}
	return true;
}

static ALWAYS_INLINE void add_entry(struct unwinder *unwinder, uint64_t entry, uint64_t sp)
{
	vec__push(&unwinder->chain, entry);
	vec__push(&unwinder->stack_pointers, sp);
}

static uint64_t known_sp(const struct walk *walk)
{
	return walk->frame.known & register_bit(walk->arch->registers->sp) ? walk__sp(walk) : 0;
}

/* Readers look a byte back from a return address, but some frames follow no call. */
static ALWAYS_INLINE void add_caller(struct unwinder *unwinder, const struct walk *walk)
{
	const struct rule *rule = walk->spot.rule;
	bool ends_fiber = rule->uncalled && rule->kind == RULE_OUTERMOST;

	add_entry(unwinder,
		  walk__pc(walk) + (walk->spot.interrupted || rule->signal_frame || ends_fiber),
		  known_sp(walk));
}

/* Adds the walk's frame, which was reached from @callee. Fails if one between them is unknown. */
static ALWAYS_INLINE bool add_caller_of(struct unwinder *unwinder, const struct walk *walk,
					const struct spot *callee)
{
	uint64_t skipped = 0;

	if (unlikely(callee->rule->kind == RULE_STACK_SWITCH) &&
	    !go__find_skipped(walk, callee, &walk->spot, &skipped))
		return false;
	if (skipped)
		add_entry(unwinder, skipped, 0);
	add_caller(unwinder, walk);
	return true;
}

/*
 * Goes on where the stack copy ends. The kernel's chain is believed only from a record that is
 * the stuck frame's own, and only through functions that keep one. Returns whether it is whole.
 */
static bool continue_by_kernel(struct unwinder *unwinder, struct walk *walk,
			       struct kernel_walk *kernel)
{
	const struct spot *spot = &walk->spot;
	uint64_t cfa;

	if (!guess__keeps_record(walk) || !rule__cfa(spot->rule, walk->arch, &walk->frame, &cfa) ||
	    !kernel_walk__leave_copy(kernel, walk) ||
	    kernel->record + walk->arch->word_size != cfa + spot->rule->return_at)
		return spot->rule->may_be_root;
	walk->frame.known = 0;
	while (kernel->next < kernel->end && guess__keeps_record(walk)) {
		struct spot callee = *spot;

		register_set__put(&walk->frame, walk->arch->registers->pc, *kernel->next++);
		if (!walk__locate(walk, false) ||
		    (spot->rule->uncalled && spot->rule->kind != RULE_OUTERMOST) ||
		    !add_caller_of(unwinder, walk, &callee))
			return callee.rule->may_be_root;
	}
	return spot->rule->kind == RULE_OUTERMOST || spot->rule->may_be_root;
}

/*
 * The kernel stops copying a stack at a page that was never touched, as in a large local buffer.
 * Reading such pages maps them to the page of zeros, so that later samples are copied whole.
 */
static void touch_missing_pages(const struct walk *walk)
{
	uint64_t end = walk->stack.start + walk->stack.size, cfa;
	struct iovec pages[COPIED_PAGES];
	uint8_t bytes[COPIED_PAGES];
	size_t count = 0;

	if (!walk->live_pid || end % SMALLEST_PAGE || walk->spot.rule->kind != RULE_OFFSETS ||
	    !rule__cfa(walk->spot.rule, walk->arch, &walk->frame, &cfa) ||
	    cfa - walk->stack.start > COPIED_PAGES * SMALLEST_PAGE)
		return;
	for (uint64_t page = end; page < cfa; page += SMALLEST_PAGE)
		pages[count++] = (struct iovec){ (void *)page, 1 };
	if (count)
		process_vm_readv((pid_t)walk->live_pid, &(struct iovec){ bytes, count }, 1, pages,
				 count, 0);
}

/* As continue_by_kernel(), for a walk that is stuck where Go left a goroutine for @callee. */
static bool cross_to_goroutine(struct unwinder *unwinder, const struct walk *walk,
			       struct kernel_walk *kernel, const struct spot *callee)
{
	size_t before = unwinder->chain.len;
	struct walk onwards = *walk;
	bool is_whole = continue_by_kernel(unwinder, &onwards, kernel);

	if (is_whole || unwinder->chain.len > before)
		return is_whole;

	const struct go_path *path = go__callers_of_c(walk, callee);
	uint64_t bias = walk->spot.place - spot__address(&walk->spot);

	if (!path)
		return false;
	vec__for_each(address, &path->returns)
		add_entry(unwinder, *address + bias, 0);
	return path->is_whole;
}

static enum runtime_step ask_runtime(struct unwinder *unwinder, struct walk *walk,
				     struct kernel_walk *kernel)
{
	if (walk->spot.rule->kind == RULE_STACK_SWITCH)
		kernel_walk__leave_copy(kernel, walk); /* the walk may go on in another */
	else if (walk->spot.rule->kind != RULE_FRAME_POINTER)
		return RUNTIME_DECLINES;
	return unwinder->walker->step(unwinder->walker, walk, unwinder->stack_pointers.len - 1);
}

/* Appends the callers of the located @walk. Returns whether they reach an outermost frame. */
static bool add_callers(struct unwinder *unwinder, struct walk *walk, struct kernel_walk *kernel)
{
	const struct runtime_walker *walker = unwinder->walker;
	struct spot previous = walk->spot;

	while (unwinder->stack_pointers.len <= UNWIND_MAX_FRAMES) {
		enum runtime_step by_runtime = RUNTIME_DECLINES;
		struct spot callee = walk->spot;
		enum step step;

		if (unlikely(walker))
			by_runtime = ask_runtime(unwinder, walk, kernel);
		if (by_runtime == RUNTIME_STUCK)
			return false;
		step = by_runtime == RUNTIME_CALLER ? STEP_CALLER : walk__step(walk);
		if (step == STEP_STUCK && callee.rule->kind == RULE_STACK_SWITCH)
			return cross_to_goroutine(unwinder, walk, kernel, &previous);
		if (step == STEP_STUCK)
			touch_missing_pages(walk);
		if (step != STEP_CALLER)
			return step == STEP_END || continue_by_kernel(unwinder, walk, kernel);
		if (!add_caller_of(unwinder, walk, &callee))
			return callee.rule->may_be_root;
		previous = callee;
	}
	return false;
}

/* Starts @chain with the kernel's frames. Returns the user part that follows them. */
static struct kernel_walk add_kernel_part(struct u64_vec *chain, const struct record *record)
{
	struct callchain given = callchain__of(record);
	size_t length = 0;

	while (length < given.length && given.entries[length] != PERF_CONTEXT_USER)
		length++;
	vec__append(chain, given.entries, length);
	if (!length && record->cpumode == PERF_RECORD_MISC_KERNEL) {
		vec__push(chain, PERF_CONTEXT_KERNEL);
		vec__push(chain, record->sample.ip);
	}
	/* The marker and the sampled instruction come before the return addresses. */
	if (length + 2 > given.length)
		return (struct kernel_walk){ 0 };
	return (struct kernel_walk){ .next = given.entries + length + 2,
				     .end = given.entries + given.length };
}

static void add_user_part(struct unwinder *unwinder, struct maps *maps, const struct record *record,
			  struct kernel_walk kernel)
{
	bool in_user = record->cpumode == PERF_RECORD_MISC_USER;
	struct walk walk;
	bool started = start_walk(&walk, unwinder, maps, record);
	bool located = started && walk__locate(&walk, true);

	/* During exec the old program is gone, and the registers are not yet the new one's. */
	if (started && !located && !in_user && !record->sample.user_stack_size)
		return;
	vec__push(&unwinder->chain, PERF_CONTEXT_USER);
	if (started)
		add_entry(unwinder, walk__pc(&walk), walk__sp(&walk));
	else if (in_user)
		add_entry(unwinder, record->sample.ip, 0);
	if (located)
		kernel.record = walk__fp(&walk);
	if (!located || !add_callers(unwinder, &walk, &kernel))
		add_entry(unwinder, CALLCHAIN_TRUNCATED, 0);
}

struct callchain unwinder__callchain(struct unwinder *unwinder, struct maps *maps,
				     const struct record *record, struct runtime_walker *walker)
{
	unwinder->walker = walker;
	unwinder->chain.len = unwinder->stack_pointers.len = 0;
	add_user_part(unwinder, maps, record, add_kernel_part(&unwinder->chain, record));
	return (struct callchain){ unwinder->chain.items, unwinder->chain.len,
				   unwinder->stack_pointers.items };
}

bool unwinder__follow_cfi(struct unwinder *unwinder, struct maps *maps, const struct record *record,
			  struct callchain *chain)
{
	struct rules *rules = &abi_of(unwinder, &record->sample)->rules;

	rules->learning = LEARNS_FROM_CFI;
	rules->fell_short = false;
	*chain = unwinder__callchain(unwinder, maps, record, NULL);
	return !rules->fell_short;
}

void chain_room__deinit(struct chain_room *room)
{
	vec__free(&room->entries);
	vec__free(&room->stack_pointers);
}

bool unwinder__try(const struct unwinder *unwinder, const struct maps *maps,
		   const struct record *record, struct chain_room *room)
{
	struct unwinder reader = *unwinder;
	struct rules *rules = &abi_of(&reader, &record->sample)->rules;
	struct maps own_maps = *maps; /* a search leaves notes in them */

	rules->learning = LEARNS_NOTHING;
	reader.chain = room->entries;
	reader.stack_pointers = room->stack_pointers;
	unwinder__callchain(&reader, &own_maps, record, NULL);
	*room = (struct chain_room){ reader.chain, reader.stack_pointers };
	return !rules->fell_short;
}
