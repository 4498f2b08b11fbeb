/* The unwinder on this program's own code and stack, where the right answers are known. */
#include "util/unwind/unwind.h"

#include <execinfo.h>
#include <link.h>
#include <ucontext.h>

#include "tests/unit/support/test.h"
#include "util/unwind/walk.h"

#if defined(__x86_64__)

enum { MOST_FRAMES = 128, STACK_ROOM = 1 << 16, RSP = 7, RIP = 16 };

struct process {
	struct symbol_config config;
	struct feedback feedback;
	struct dsos *dsos;
	struct maps maps;
	struct unwinder *unwinder;
};

static struct process self;
static const char *stack_top;

static int map_object(struct dl_phdr_info *object, UNUSED size_t size, UNUSED void *context)
{
	struct dso *dso;

	if (!succeeded(dsos__open_file(
		    self.dsos, *object->dlpi_name ? object->dlpi_name : "/proc/self/exe", &dso)))
		return 0;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];
		uint64_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			maps__insert(&self.maps, (struct map){ start, start + segment->p_memsz,
							       start - segment->p_offset, dso });
	}
	return 0;
}

static int set_up(UNUSED void **state)
{
	self.dsos = dsos__new(&self.config, &self.feedback);
	self.unwinder = unwinder__new(arch__host(), false);
	return dl_iterate_phdr(map_object, NULL);
}

static int tear_down(UNUSED void **state)
{
	unwinder__free(self.unwinder);
	maps__deinit(&self.maps);
	dsos__free(self.dsos);
	return 0;
}

/* A sample of this thread, and its callers according to the C library. */
static struct snapshot {
	struct record record;
	uint64_t registers[ARCH_MAX_REGISTERS];
	uint8_t stack[STACK_ROOM];
	void *callers[MOST_FRAMES];
	size_t depth;
} snapshot;

__attribute__((noinline, no_sanitize("address"))) static void take_snapshot(void)
{
	/* In the order of their bits in a sample. */
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_RIP, REG_R8,	 REG_R9,  REG_R10,
				     REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	static ucontext_t context;

	getcontext(&context);

	const volatile char *sp = (const char *)context.uc_mcontext.gregs[REG_RSP];
	size_t size = MIN((size_t)(stack_top - sp), sizeof(snapshot.stack));

	for (size_t i = 0; i < size; i++)
		snapshot.stack[i] = sp[i];
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		snapshot.registers[i] = context.uc_mcontext.gregs[order[i]];
	snapshot.depth = backtrace(snapshot.callers, MOST_FRAMES);
	snapshot.record = (struct record){
		.cpumode = PERF_RECORD_MISC_USER,
		.sample = { .user_regs_abi = PERF_SAMPLE_REGS_ABI_64,
			    .user_regs_mask = arch_registers__sample_mask(arch__host()->registers),
			    .user_regs = snapshot.registers,
			    .user_stack = snapshot.stack,
			    .user_stack_size = size },
	};
}

/* Frames of each kind, which call their first argument with their second. None has CFI. */
typedef void frame_maker(void (*next)(unsigned *), unsigned *seed);
frame_maker with_pushes, with_record, with_loop, with_tail_call;

__asm__(".text\n"
	".macro function name; .type \\name, @function; \\name: mov %rdi, %rax; mov %rsi, %rdi\n"
	".endm\n"
	"function with_pushes; push %rbx; push %rbp; push %r15; xor %ebp, %ebp; call *%rax\n"
	"	pop %r15; pop %rbp; pop %rbx; ret; .size with_pushes, . - with_pushes\n"
	"function with_record; push %rbp; mov %rsp, %rbp; and $-64, %rsp; call *%rax\n"
	"	leave; ret; .size with_record, . - with_record\n"
	"function with_loop; push %r12; mov %rsp, %r12; mov $4, %ecx; 1: push %rcx; loop 1b\n"
	"	call *%rax; mov %r12, %rsp; pop %r12; ret; .size with_loop, . - with_loop\n"
	"function with_tail_call; sub $24, %rsp; call *%rax; add $24, %rsp; jmp 1f\n"
	"	.size with_tail_call, . - with_tail_call; 1: ret\n");

static size_t descents_left, descent_count;
static void *descents[MOST_FRAMES]; /* where each descend() returns to */

__attribute__((noinline)) static void descend(unsigned *seed)
{
	static frame_maker *const makers[] = { with_pushes, with_record, with_loop,
					       with_tail_call };

	descents[descent_count++] = __builtin_return_address(0);
	if (descents_left--)
		makers[rand_r(seed) % ARRAY_SIZE(makers)](descend, seed);
	else
		take_snapshot();
	__asm__ volatile("");
}

static struct callchain unwind_snapshot(void)
{
	return unwinder__callchain(self.unwinder, &self.maps, &snapshot.record, NULL);
}

static bool is_whole(struct callchain chain)
{
	return chain.entries[chain.length - 1] != CALLCHAIN_TRUNCATED;
}

static struct callchain sample_random_frames(unsigned *seed)
{
	descents_left = rand_r(seed) % 20;
	descent_count = 0;
	descend(seed);
	return unwind_snapshot();
}

TEST(compiled_frames_are_those_that_the_c_library_finds)
{
	take_snapshot();

	struct callchain chain = unwind_snapshot();

	/* The innermost frames differ, and a sanitizer adds one of its own to them. */
	assert_true(is_whole(chain) && chain.length >= snapshot.depth);
	for (size_t back = 1; back + 2 <= chain.length; back++)
		assert_int_equal(chain.entries[chain.length - back],
				 (uintptr_t)snapshot.callers[snapshot.depth - back]);
}

TEST(any_mixture_of_frames_without_cfi_is_whole)
{
	for (unsigned round = 1; round <= 200; round++) {
		unsigned seed = round;
		struct callchain chain = sample_random_frames(&seed);

		assert_true(is_whole(chain));
		/* After the marker and take_snapshot(), descend() and its caller take turns. */
		for (size_t i = 0; i < descent_count; i++)
			assert_int_equal(chain.entries[3 + 2 * i],
					 (uintptr_t)descents[descent_count - 1 - i]);
		for (size_t i = 2; i < chain.length; i++)
			assert_true(chain.stack_pointers[i - 1] > chain.stack_pointers[i - 2]);
	}
}

TEST(a_shorter_copy_gives_the_same_frames_and_a_mark)
{
	for (unsigned round = 1; round <= 200; round++) {
		unsigned seed = round;
		struct callchain chain = sample_random_frames(&seed);
		AUTO_VEC struct u64_vec whole = { 0 };

		vec__append(&whole, chain.entries, chain.length);
		snapshot.record.sample.user_stack_size =
			rand_r(&seed) %
			(chain.stack_pointers[chain.length - 2] - chain.stack_pointers[0]);
		chain = unwind_snapshot();
		assert_false(is_whole(chain));
		assert_in_range(chain.length, 3, whole.len);
		assert_memory_equal(chain.entries, whole.items,
				    (chain.length - 1) * sizeof(uint64_t));
	}
}

TEST(a_damaged_stack_gives_only_addresses_of_code)
{
	for (unsigned round = 1; round <= 500; round++) {
		unsigned seed = round;
		uint64_t *words = (uint64_t *)snapshot.stack;
		struct callchain chain;

		sample_random_frames(&seed);
		for (int i = 0; i < 30; i++)
			words[rand_r(&seed) % 200] = words[rand_r(&seed) % 200] + rand_r(&seed) % 2;
		chain = unwind_snapshot();
		for (size_t i = 1; i < chain.length - !is_whole(chain); i++)
			assert_non_null(maps__find(&self.maps, chain.entries[i] - 1));
	}
}

struct score {
	size_t right, wrong, unknown;
};

static void score_function(struct score *score, struct rules *rules, struct dso *dso,
			   const struct symbol *function)
{
	struct code_view code = rules__code(rules, dso);
	struct effect effect;

	for (uint64_t at = function->start;
	     at < function->end && code_view__decode(&code, at, &effect); at += effect.length) {
		bool interrupted = effect.flow != EFFECT_CALL;
		uint64_t offset;

		assert_true(dso__offset(dso, interrupted ? at : at + effect.length - 1, &offset));

		const struct rule *given = rules__find(rules, dso, offset, interrupted);
		struct rule inferred = rules__infer(rules, dso, offset, interrupted);

		if (effect.flow == EFFECT_PADDING || given->kind != RULE_OFFSETS ||
		    given->inferred ||
		    (inferred.kind == RULE_OFFSETS && inferred.cfa_register != given->cfa_register))
			continue;
		if (inferred.kind != RULE_OFFSETS)
			score->unknown++;
		else if (inferred.cfa_offset == given->cfa_offset)
			score->right++;
		else
			score->wrong++;
	}
}

TEST(the_instructions_give_the_frames_that_the_compiler_describes)
{
	struct dso *dso = maps__find(&self.maps, (uintptr_t)unwinder__new)->dso;
	SCOPED(rules) struct rules rules = { .arch = arch__host() };
	struct score score = { 0 };
	unsigned seed = 1;
	size_t count;
	const struct symbol *symbols = dso__symbols(dso, &count);

	while (score.right < 15000) {
		const struct symbol *function = &symbols[rand_r(&seed) % count];

		if (strstr(function->name, "__") && *function->name != '_' &&
		    !strchr(function->name, '@'))
			score_function(&score, &rules, dso, function);
	}
	assert_int_equal(score.wrong, 0);
	assert_in_range(score.unknown, 0, score.right / 50);
}

/* Made of the instructions that matter, in any order, with jumps to anywhere. */
TEST(any_code_at_all_gets_an_answer)
{
	static const uint8_t opcodes[] = { 0x55, 0x5d, 0x53, 0x5b, 0x5c, 0xc3, 0xc9, 0x74, 0xeb,
					   0xe8, 0xff, 0x48, 0x89, 0xe5, 0x83, 0xec, 0x90, 0x00 };
	size_t answers = 0;

	for (unsigned round = 1; round <= 2000; round++) {
		SCOPED(inference) struct inference inference = { 0 };
		uint8_t bytes[256];
		struct code_view code = { arch__host(), NULL, bytes, 0x1000, sizeof(bytes) };
		unsigned seed = round;

		array__for_each(byte, bytes)
			*byte = rand_r(&seed) % 8 ? opcodes[rand_r(&seed) % sizeof(opcodes)] :
						    rand_r(&seed);

		struct rule rule = inference__rule(&inference, &code, code.start + round % 256,
						   round % 3);

		assert_in_range(rule.saved_count, 0, RULE_MAX_SAVED);
		assert_in_range(rule.cfa_register, 0, RIP - 1);
		answers += rule.kind == RULE_OFFSETS;
	}
	assert_in_range(answers, 100, 1900);
}

/* Its CFA is DW_OP_breg7 8; DW_OP_lit1; DW_OP_bra +1; DW_OP_neg. */
void branching(void);
__asm__(".text; branching: .cfi_startproc\n"
	".cfi_escape 0x0f, 7, 0x77, 8, 0x31, 0x28, 1, 0, 0x1f; nop; ret; .cfi_endproc\n");

TEST(only_libunwind_follows_an_expression_that_branches)
{
	uint64_t words[] = { (uintptr_t)__builtin_return_address(0) };
	SCOPED(rules) struct rules rules = { .arch = arch__host() };
	struct walk walk = { .arch = rules.arch,
			     .rules = &rules,
			     .maps = &self.maps,
			     .stack = { (uint8_t *)words, 0x1000, sizeof(words), sizeof(*words) } };

	register_set__put(&walk.frame, RSP, walk.stack.start);
	register_set__put(&walk.frame, RIP, (uintptr_t)branching);
	assert_true(walk__locate(&walk, true));
	assert_int_equal(walk__step(&walk), STEP_STUCK);
	walk.remote = remote__new(rules.arch);
	assert_int_equal(walk__step(&walk), STEP_CALLER);
	assert_int_equal(walk__pc(&walk), words[0]);
	remote__free(walk.remote);
}

#endif

TEST(only_a_chain_at_the_limit_is_marked)
{
	uint64_t entries[] = { PERF_CONTEXT_KERNEL, 10, PERF_CONTEXT_USER, 20, 30 };
	struct record record = { .cpumode = PERF_RECORD_MISC_KERNEL,
				 .sample = { .callchain = entries, .callchain_length = 5 } };
	AUTO_VEC struct u64_vec room = { 0 };

	assert_int_equal(callchain__limited(&record, 4, &room).length, 5);
	assert_int_equal(callchain__limited(&record, 3, &room).entries[5], CALLCHAIN_TRUNCATED);
	record.cpumode = PERF_RECORD_MISC_USER;
	assert_int_equal(callchain__limited(&record, 3, &room).entries[0], PERF_CONTEXT_USER);
}

int main(UNUSED int argc, UNUSED char **argv)
{
	const struct CMUnitTest portable[] = { cmocka_unit_test(
		only_a_chain_at_the_limit_is_marked) };
	int failures = cmocka_run_group_tests(portable, NULL, NULL);

#if defined(__x86_64__)
	const struct CMUnitTest native[] = {
		cmocka_unit_test(compiled_frames_are_those_that_the_c_library_finds),
		cmocka_unit_test(any_mixture_of_frames_without_cfi_is_whole),
		cmocka_unit_test(a_shorter_copy_gives_the_same_frames_and_a_mark),
		cmocka_unit_test(a_damaged_stack_gives_only_addresses_of_code),
		cmocka_unit_test(the_instructions_give_the_frames_that_the_compiler_describes),
		cmocka_unit_test(any_code_at_all_gets_an_answer),
		cmocka_unit_test(only_libunwind_follows_an_expression_that_branches),
	};

	stack_top = (const char *)argv;
	failures += cmocka_run_group_tests(native, set_up, tear_down);
#endif
	return failures;
}
