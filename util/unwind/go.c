#include "util/unwind/go.h"

#include "util/symbol/go-table.h"

enum { ARM64_INJECTED_FRAME = 16, LARGEST_SEARCHED_FUNCTION = 64 << 10 };

static bool is_one_of(const struct go_function *function, const char *const *names)
{
	while (*names && strcmp(*names, function->symbol.name))
		names++;
	return *names;
}

/* The scheduler runs on behalf of no goroutine. A signal handler's callers we can find. */
static bool is_root(const struct go_function *function)
{
	static const char *const schedulers[] = { "runtime.mcall", "runtime.morestack",
						  "runtime.gogo", "gogo", NULL };

	if (function->is_outermost)
		return strcmp(function->symbol.name, "runtime.sigtramp");
	return is_one_of(function, schedulers);
}

/* A signal handler makes it seem that the interrupted instruction has called these. */
static bool is_injected(const struct go_function *function)
{
	static const char *const names[] = { "runtime.asyncPreempt", "runtime.sigpanic",
					     "runtime.sigpanic0", NULL };

	return is_one_of(function, names);
}

/* On x86 the frame record is at the top of a frame. On arm64 it starts a word below the frame. */
static struct rule rule_of_frame(const struct arch *arch, int32_t size)
{
	struct rule rule = rule__on_entry(arch);

	rule.cfa_offset += size;
	if (!size)
		return rule;
	if (arch->registers->link != ARCH_NO_REGISTER) {
		rule.return_register = ARCH_NO_REGISTER;
		rule.return_at = -size;
	}
	if (arch->word_size == sizeof(uint64_t)) {
		rule.has_frame_record = true;
		rule.saved[rule.saved_count++] = (struct saved_register){
			rule.return_at - arch->word_size, arch->registers->fp
		};
	}
	return rule;
}

bool go__rule(struct dso *dso, const struct arch *arch, uint64_t address, bool interrupted,
	      struct rule *rule)
{
	const struct go_table *table = dso__go_table(dso);
	struct go_function function;
	int32_t size;

	if (!table || !go_table__find(table, address, &function))
		return false;
	size = go_table__frame_size(table, &function, address);
	if (size < 0 || size > INT32_MAX / 2)
		return false;
	if (is_root(&function)) {
		*rule = (struct rule){ .kind = RULE_OUTERMOST };
	} else if (function.switches_stack) {
		*rule = rule__by_frame_pointer(arch);
		rule->kind = RULE_STACK_SWITCH;
		rule->may_lack_record = !size || interrupted;
		rule->may_be_root = !strcmp(function.symbol.name, "runtime.systemstack");
	} else {
		*rule = rule_of_frame(arch, size);
		rule->signal_frame = is_injected(&function);
		if (rule->signal_frame && size && arch->registers->link != ARCH_NO_REGISTER) {
			rule->cfa_offset += ARM64_INJECTED_FRAME;
			rule->return_at -= ARM64_INJECTED_FRAME;
			rule->saved[0].at -= ARM64_INJECTED_FRAME;
		}
	}
	return true;
}

/* The end of the call of @callee in @caller; just its start if it has several, and 0 if none. */
static uint64_t find_call(const struct walk *walk, struct dso *dso, const struct symbol *caller,
			  const struct symbol *callee)
{
	const struct arch_registers *registers = walk->arch->registers;
	size_t size = MIN(caller->end - caller->start, LARGEST_SEARCHED_FUNCTION);
	const uint8_t *code = dso__code(dso, caller->start, &size);
	uint64_t found = 0, target;

	for (size_t at = 0; code && at + registers->call_size <= size; at++)
		if (registers->call_target(code + at, caller->start + at, &target) &&
		    target == callee->start)
			found = caller->start + (found ? 1 : at + registers->call_size);
	return found;
}

bool go__find_skipped(const struct walk *walk, const struct spot *callee, const struct spot *next,
		      uint64_t *skipped)
{
	struct dso *dso = callee->map->dso;
	const struct go_table *table = dso__go_table(dso);
	uint64_t address = spot__address(callee), target;
	struct go_function own, called;

	*skipped = 0;
	if (!callee->rule->may_lack_record)
		return true;
	if (next->map->dso != dso || !walk__direct_call(walk, next, &target) ||
	    !go_table__find(table, address, &own) || !go_table__find(table, target, &called))
		return false;
	if (target == own.symbol.start)
		return true;

	uint64_t call = find_call(walk, dso, &called.symbol, &own.symbol);

	*skipped = call + (callee->place - address);
	return call;
}

/*
 * A goroutine's stack ends at a multiple of its smallest size. The depth was measured at the frame
 * pointer; or where asmcgocall has no record, as before Go 1.21, one small frame below it. Releases
 * differ in where they keep it.
 */
static bool find_depth(const struct walk *walk, uint64_t *depth)
{
	enum { SMALLEST_STACK = 2048, LARGEST_STACK = 1 << 30, CGOCALL_FRAME = 128 };
	static const uint8_t slots[] = { 0, 40 };
	bool is_old = walk->spot.rule->may_lack_record;

	for (size_t i = is_old; i < ARRAY_SIZE(slots); i++)
		if (stack_copy__read(&walk->stack, walk__sp(walk) + slots[i], depth) && *depth &&
		    *depth < LARGEST_STACK &&
		    (walk__fp(walk) + *depth) % SMALLEST_STACK <= (is_old ? CGOCALL_FRAME : 0))
			return true;
	return false;
}

const struct go_path *go__callers_of_c(const struct walk *walk, const struct spot *callee)
{
	const struct spot *spot = &walk->spot;
	struct dso *dso = spot->map->dso;
	uint64_t address = spot__address(spot), depth;
	struct go_function function;

	if (walk->arch->elf_machine != EM_X86_64 || spot->interrupted ||
	    !go_table__find(dso__go_table(dso), address, &function) ||
	    strcmp(function.symbol.name, "runtime.asmcgocall") || !find_depth(walk, &depth) ||
	    !rules__may_learn(walk->rules))
		return NULL;
	return go_callers__find(&rules__of(walk->rules, dso)->go_callers, dso, address, depth,
				dso__find_symbol(callee->map->dso, spot__address(callee)));
}
