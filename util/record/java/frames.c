#include "util/record/java/frames.h"

#include "util/record/java/method.h"
#include "util/record/java/nmethod.h"

enum { WORD = 8 };

/* DWARF's numbers for the registers that the interpreter gives a meaning. */
enum { RAX = 0, RBX = 3, R13 = 13 };

/* From rbp in an interpreted frame. HotSpot exports only the first, but they have not changed. */
enum {
	CALLER_SP_AT = -1 * WORD,
	METHOD_AT = -3 * WORD,
	BYTECODE_AT = -8 * WORD,
	FIXED_FRAME_SIZE = 9 * WORD,
};

enum {
	CHECKED_CALLERS = 3, /* of a caller that was guessed */
	SEARCHED_WORDS = 128,
	LARGEST_ARGUMENTS = 4096,
};

/* For compiled code, @sp is as that code left it, before an interpreted callee made more room. */
struct java_place {
	uint64_t pc, sp, fp;
};

struct java_walk {
	struct jvm *jvm;
	const struct walk *walk;
};

/* 0 outside the copy. */
static uint64_t word_at(struct java_walk context, uint64_t address)
{
	uint64_t word;

	return stack_copy__read(&context.walk->stack, address, &word) ? word : 0;
}

static uint64_t register_value(struct java_walk context, unsigned number)
{
	uint64_t value;

	return register_set__get(&context.walk->frame, number, &value) ? value : 0;
}

static struct java_place caller_by_record(struct java_walk context, uint64_t fp, uint64_t sp)
{
	return (struct java_place){ word_at(context, fp + WORD), sp, word_at(context, fp) };
}

static struct java_place caller_by_size(struct java_walk context, struct java_place frame,
					uint64_t size, bool saves_fp)
{
	uint64_t sp = frame.sp + size;

	return (struct java_place){ word_at(context, sp - WORD), sp,
				    saves_fp ? word_at(context, sp - 2 * WORD) : frame.fp };
}

/* @bytecode is the one that is running, if a register may hold that. */
static bool leave_interpreted(struct java_walk context, struct java_place frame, uint64_t bytecode,
			      struct java_site *site, struct java_place *caller)
{
	uint64_t address = word_at(context, frame.fp + METHOD_AT), index;
	struct java_method method;

	if (frame.fp < frame.sp + FIXED_FRAME_SIZE ||
	    !java_method__read(&method, context.jvm, address))
		return false;
	index = bytecode - method.bytecodes;
	if (index >= method.bytecode_count)
		index = word_at(context, frame.fp + BYTECODE_AT) - method.bytecodes;
	/* A native method has no bytecodes. */
	if (index >= method.bytecode_count && method.bytecode_count)
		return false;
	*caller = caller_by_record(context, frame.fp, word_at(context, frame.fp + CALLER_SP_AT));
	if (!java_method__is_trusted(&method, context.jvm, address)) {
		*site = jvm__gap_site(context.jvm);
		return true;
	}
	return java_method__site(&method, context.jvm, (uint32_t)index, site);
}

static bool leave_compiled(struct java_walk context, const struct java_blob *blob,
			   struct java_place frame, bool interrupted, struct java_site *site,
			   struct java_place *caller)
{
	uint64_t offset;

	if (!interrupted && java_nmethod__is_deoptimized(blob, context.jvm, frame.pc, &offset))
		frame.pc = word_at(context, frame.sp + offset);
	if (frame.pc < blob->code || frame.pc >= blob->end ||
	    !java_nmethod__site(blob, context.jvm, frame.pc, interrupted, site))
		return false;
	*caller = caller_by_size(context, frame, site->frame_size, site->saves_fp);
	return true;
}

/* For a frame that has made a call, and so is complete. Fails if it is no such frame. */
static bool leave(struct java_walk context, struct java_place frame, struct java_site *site,
		  struct java_place *caller)
{
	struct java_blob blob;

	*site = (struct java_site){ 0 };
	if (jvm__interprets_at(context.jvm, frame.pc))
		return leave_interpreted(context, frame, 0, site, caller);
	if (!java_blob__find(&blob, context.jvm, frame.pc))
		return false;
	if (blob.is_nmethod)
		return leave_compiled(context, &blob, frame, false, site, caller);
	*caller = blob.frame_size ? caller_by_size(context, frame, blob.frame_size, true) :
				    caller_by_record(context, frame.fp, frame.fp + 2 * WORD);
	return frame.pc == context.jvm->call_stub_return ||
	       java_blob__has_call_before(&blob, context.jvm, frame.pc);
}

static bool is_native_return(struct java_walk context, uint64_t pc)
{
	struct spot spot;

	return !jvm__heap_at(context.jvm, pc) && walk__find_spot(context.walk, pc, false, &spot) &&
	       spot.rule->kind != RULE_FRAME_POINTER && !spot.rule->uncalled;
}

/* Whether @frame, a caller of the walk's, and the next few callers are frames. */
static bool leads_on(struct java_walk context, struct java_place frame, int depth)
{
	const struct stack_copy *stack = &context.walk->stack;
	uint64_t sp = walk__sp(context.walk) - 1;
	struct java_site site;
	bool from_java = false;

	for (int i = 0; i < depth && frame.sp > sp; i++) {
		if (!jvm__heap_at(context.jvm, frame.pc))
			return i && frame.sp - stack->start > stack->size ?
				       true :
				       !from_java && is_native_return(context, frame.pc);
		sp = frame.sp;
		if (!leave(context, frame, &site, &frame))
			return false;
		from_java = site.count;
	}
	return frame.sp > sp;
}

static bool try_caller(struct java_walk context, struct java_place guess, struct java_place *caller)
{
	*caller = guess;
	return leads_on(context, guess, CHECKED_CALLERS);
}

/* An interpreted method's entry moves the return address and has the caller's sp in a register. */
static bool try_with_sp_in(struct java_walk context, unsigned number, uint64_t pc,
			   struct java_place frame, struct java_place *caller)
{
	uint64_t sp = register_value(context, number);

	return sp - frame.sp < LARGEST_ARGUMENTS && jvm__heap_at(context.jvm, pc) &&
	       try_caller(context, (struct java_place){ pc, sp, frame.fp }, caller);
}

/* For code whose frame nothing describes, the first return address above it that leads on. */
static bool seek_caller(struct java_walk context, struct java_place frame, bool interrupted,
			struct java_place *caller)
{
	bool has_record = frame.fp - frame.sp < SEARCHED_WORDS * WORD;

	if (interrupted &&
	    (try_caller(context, caller_by_size(context, frame, WORD, false), caller) ||
	     try_with_sp_in(context, R13, word_at(context, frame.sp), frame, caller)))
		return true;
	/* An interpreted frame's record is not this one's: its callee is yet to be found. */
	has_record &= word_at(context, frame.fp + CALLER_SP_AT) - frame.fp > LARGEST_ARGUMENTS;
	if (has_record &&
	    try_caller(context, caller_by_record(context, frame.fp, frame.fp + 2 * WORD), caller))
		return true;
	for (uint64_t size = WORD; size <= SEARCHED_WORDS * WORD; size += WORD) {
		struct java_place guess = caller_by_size(context, frame, size, false);

		if (jvm__heap_at(context.jvm, guess.pc) &&
		    (try_caller(context, guess, caller) ||
		     try_caller(context, caller_by_size(context, frame, size, true), caller)))
			return true;
	}
	return false;
}

static bool is_running(struct java_walk context, struct java_place frame, uint64_t bytecode)
{
	struct java_method method;

	return frame.fp >= frame.sp + FIXED_FRAME_SIZE &&
	       java_method__read(&method, context.jvm, word_at(context, frame.fp + METHOD_AT)) &&
	       bytecode - method.bytecodes < method.bytecode_count;
}

/*
 * While the interpreter enters or leaves a method, rbp is not yet or no longer that method's. The
 * sample then goes to the caller, whose return address is on the stack or in one of two registers.
 */
static bool find_caller_in_transit(struct java_walk context, struct java_place frame,
				   struct java_place *caller)
{
	uint64_t top = word_at(context, frame.sp);

	if (frame.fp - frame.sp < FIXED_FRAME_SIZE) {
		uint64_t sp = frame.fp == frame.sp ? register_value(context, R13) :
						     word_at(context, frame.fp + CALLER_SP_AT);

		return try_caller(context, caller_by_record(context, frame.fp, sp), caller);
	}
	if (top == frame.fp)
		top = word_at(context, frame.sp + WORD);

	const struct {
		uint64_t pc;
		unsigned sp_register;
	} ways[] = {
		{ top, R13 },
		{ register_value(context, RAX), R13 },
		{ top, RBX },
		{ register_value(context, R13), RBX },
	};

	array__for_each(way, ways)
		if (!jvm__interprets_at(context.jvm, way->pc) &&
		    try_with_sp_in(context, way->sp_register, way->pc, frame, caller))
			return true;
	return false;
}

static void step_from_interpreter(struct java_walk context, struct java_place frame,
				  struct java_step *step, struct java_place *caller)
{
	uint64_t bytecode = register_value(context, R13);

	step->is_known = step->moved = (!is_running(context, frame, bytecode) &&
					find_caller_in_transit(context, frame, caller)) ||
				       leave_interpreted(context, frame, bytecode, &step->site,
							 caller);
}

/* A virtual thread resumes with only its innermost frames. They return to a stub that gets more. */
static bool is_return_barrier(struct jvm *jvm, uint64_t pc)
{
	struct java_blob blob;

	return !jvm__interprets_at(jvm, pc) && java_blob__find(&blob, jvm, pc) &&
	       !blob.is_nmethod && !blob.frame_size;
}

static void step_from_interrupted(struct java_walk context, struct java_place frame,
				  struct java_step *step, struct java_place *caller)
{
	struct java_blob blob;

	if (jvm__interprets_at(context.jvm, frame.pc)) {
		step_from_interpreter(context, frame, step, caller);
		return;
	}
	if (!java_blob__find(&blob, context.jvm, frame.pc))
		return;
	if (blob.is_nmethod &&
	    java_nmethod__is_in_call_stub(&blob, context.jvm, frame.pc, word_at(context, frame.sp)))
		blob.frame_size = 0;
	/* An nmethod without a frame only passes a method handle's call on. */
	if (blob.is_nmethod && blob.frame_size) {
		if (!leave_compiled(context, &blob, frame, true, &step->site, caller))
			return;
		step->moved = leads_on(context, *caller, 1) || !caller->pc ||
			      is_return_barrier(context.jvm, caller->pc);
	} else if (blob.frame_size) {
		step->moved = try_caller(context,
					 caller_by_size(context, frame, blob.frame_size, true),
					 caller);
	}
	step->is_known = true;
	step->moved = step->moved || seek_caller(context, frame, true, caller);
}

static void step_from_caller(struct java_walk context, struct java_place frame,
			     struct java_step *step, struct java_place *caller)
{
	step->is_known = step->moved = leave(context, frame, &step->site, caller);
	step->is_return_barrier = !step->is_known && is_return_barrier(context.jvm, frame.pc);
	if (step->is_known && !step->site.count && frame.pc != context.jvm->call_stub_return &&
	    !leads_on(context, *caller, 1))
		step->moved = seek_caller(context, frame, false, caller);
}

static bool move(struct walk *walk, struct java_place caller)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct spot spot;

	if (caller.sp < walk__sp(walk) + !walk->spot.interrupted ||
	    !walk__find_spot(walk, caller.pc, false, &spot) || spot.rule->uncalled)
		return false;
	walk->frame.known = 0;
	register_set__put(&walk->frame, registers->pc, caller.pc);
	register_set__put(&walk->frame, registers->sp, caller.sp);
	register_set__put(&walk->frame, registers->fp, caller.fp);
	walk->callee = walk->spot.map;
	walk->spot = spot;
	return true;
}

struct java_step java__step(struct jvm *jvm, struct walk *walk)
{
	struct java_walk context = { jvm, walk };
	struct java_place frame = { walk__pc(walk), walk__sp(walk),
				    register_value(context, walk->arch->registers->fp) };
	struct java_step step = { 0 };
	struct java_place caller = { 0 };

	if (walk->spot.interrupted)
		step_from_interrupted(context, frame, &step, &caller);
	else
		step_from_caller(context, frame, &step, &caller);
	/* Only a stub is called by native code. */
	step.moved = step.moved && (!step.site.count || jvm__heap_at(jvm, caller.pc)) &&
		     move(walk, caller);
	return step;
}
