/*
 * The walk over a thread's Python frames, while that thread is not running Python. It is compiled
 * into the BPF program, the recorder and the heap agent. For the first, its loops are steps that
 * repeat() calls, and each size is bounded where the kernel's verifier can see it.
 *
 * Nothing that it reads is trusted: it may be corrupt, half written, or not Python's at all.
 */
#pragma once

#include "util/python/protocol.h"

/* Returns whether to stop. */
typedef long python_step(uint32_t index, struct python_walk **walk);

/* The file that includes this one defines these. */
static bool read_memory(struct python_walk *walk, void *to, uint64_t size, uint64_t address);
static bool is_sent(struct python_walk *walk, uint64_t key);
static bool send_definition(struct python_walk *walk, uint64_t size);

enum {
	MOST_THREAD_STATES = 8192,
	LARGEST_PTHREAD = 4096, /* a pthread_t lies at the thread pointer, or this far below it */
	SMALLEST_PAGE_SIZE = 4096,
	DIGESTED_WORDS = 16,
	FIRST_WITH_SUBINTERPRETERS = 13, /* that Python code can start */
	OWNED_BY_C_STACK = 3, /* this owner and those above it mark the end of a group */
	REFERENCE_TAGS = 3, /* from 3.14 on, the low bits of a frame's reference to its code */
	NON_ASCII_HEADER = 16, /* what such a string has before its characters, from 3.12 on */
};

#ifdef __bpf__

/* The barriers keep the compiler from testing one register and then using another. */
static __always_inline uint64_t bounded(uint64_t size, uint64_t limit)
{
	__asm__ volatile("" : "+r"(size));
	size = size > limit ? limit : size;
	__asm__ volatile("" : "+r"(size));
	return size;
}

static __always_inline void repeat(struct python_walk *walk, uint32_t most, python_step *step)
{
	bpf_loop(most, step, &walk, 0);
}

#else

static inline uint64_t bounded(uint64_t size, uint64_t limit)
{
	return size > limit ? limit : size;
}

static inline void repeat(struct python_walk *walk, uint32_t most, python_step *step)
{
	for (uint32_t index = 0; index < most && !step(index, &walk);)
		index++;
}

#endif

static inline bool read_word(struct python_walk *walk, uint64_t *word, uint64_t address)
{
	return read_memory(walk, word, sizeof(*word), address);
}

/* Reads a structure as far as its field at @last, for word_at() and the like. */
static inline bool read_window(struct python_walk *walk, uint64_t address, uint64_t last)
{
	return read_memory(walk, walk->window, bounded(last + sizeof(uint64_t), PYTHON_WINDOW),
			   address);
}

static inline uint64_t word_at(const struct python_walk *walk, uint32_t offset)
{
	return walk->window[offset % PYTHON_WINDOW / sizeof(uint64_t)];
}

static inline uint32_t half_at(const struct python_walk *walk, uint32_t offset)
{
	return (uint32_t)(word_at(walk, offset) >> offset % sizeof(uint64_t) * 8);
}

static inline uint32_t larger(uint32_t a, uint32_t b)
{
	return a > b ? a : b;
}

/* Each call of the evaluator has a _PyCFrame. The thread's own, the outermost, has no frame. */
static inline bool enter_cframe(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;

	return read_word(walk, &walk->frame, walk->cframe + layout->cframe_frame) &&
	       read_word(walk, &walk->outer_cframe, walk->cframe + layout->cframe_previous) &&
	       read_word(walk, &walk->outer_frame, walk->outer_cframe + layout->cframe_frame);
}

/* Moves to the innermost frame of @walk->thread. Fails if it is another thread's, or idle. */
static inline bool enter_thread(struct python_walk *walk, uint64_t *next_thread)
{
	const struct python_layout *layout = &walk->process.layout;
	uint64_t below;

	*next_thread = walk->outer_cframe = 0;
	if (!read_window(walk, walk->thread, layout->thread_id))
		return false;
	*next_thread = word_at(walk, layout->next_thread);
	if (walk->thread_pointer - word_at(walk, layout->thread_id) >= LARGEST_PTHREAD)
		return false;
	walk->cframe = walk->frame = word_at(walk, layout->thread_frame);
	if (layout->cframe_previous)
		return enter_cframe(walk);
	/* From 3.15 on, even an idle thread has one frame. */
	if (walk->process.minor >= 15)
		return read_word(walk, &below, walk->frame + layout->frame_previous) && below;
	return walk->frame;
}

static long try_next_thread(uint32_t index, struct python_walk **context)
{
	struct python_walk *walk = *context;
	const struct python_layout *layout = &walk->process.layout;
	uint64_t interpreter = walk->interpreter, following;

	(void)index;
	if (!walk->thread)
		return !interpreter ||
		       !read_word(walk, &walk->thread, interpreter + layout->first_thread) ||
		       !read_word(walk, &walk->interpreter, interpreter + layout->next_interpreter);
	if (enter_thread(walk, &following))
		return true;
	walk->thread = following;
	walk->frame = walk->outer_cframe = 0;
	return false;
}

/* From @walk->interpreter on. Leaves @walk->frame 0 if the thread runs no Python there. */
static __attribute__((noinline)) void search_threads(struct python_walk *walk)
{
	walk->thread = walk->frame = walk->outer_cframe = 0;
	repeat(walk, MOST_THREAD_STATES, try_next_thread);
}

/* A thread has a state in each interpreter that it runs. The newest of those comes first. */
static inline void find_thread(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;
	uint64_t list = walk->process.runtime + layout->first_interpreter;
	uint64_t newest, second = 0, following;

	if (walk->process.minor >= FIRST_WITH_SUBINTERPRETERS && read_word(walk, &newest, list))
		read_word(walk, &second, newest + layout->next_interpreter);
	walk->interpreter = 0;
	if (!second && walk->thread && enter_thread(walk, &following))
		return;
	read_word(walk, &walk->interpreter, list);
	search_threads(walk);
}

static inline uint64_t mixed(uint64_t key, uint64_t word)
{
	key = (key ^ word) * 0x9e3779b97f4a7c15;
	return key ^ key >> 32;
}

/* Adds a string or bytes to the code's key: the address, the length and the first bytes. */
static __attribute__((noinline)) bool digest(struct python_walk *walk, uint64_t object,
					     uint32_t data)
{
	uint64_t start = object + walk->process.layout.object_length;
	uint64_t size = DIGESTED_WORDS * sizeof(uint64_t), key = mixed(walk->code_key, object);

	if (!read_memory(walk, walk->window, size, start)) {
		size = SMALLEST_PAGE_SIZE - start % SMALLEST_PAGE_SIZE;
		if (!read_memory(walk, walk->window, bounded(size, PYTHON_WINDOW), start))
			return false;
	}

	uint64_t rest = data - walk->process.layout.object_length + walk->window[0];

	for (uint32_t i = 0; i < DIGESTED_WORDS; i++, rest -= sizeof(uint64_t)) {
		if (rest < sizeof(uint64_t)) {
			key = mixed(key, walk->window[i] & ((UINT64_C(1) << rest * 8) - 1));
			break;
		}
		key = mixed(key, walk->window[i]);
	}
	walk->code_key = key;
	return true;
}

static inline bool read_text(struct python_walk *walk, uint64_t string, struct python_text *text,
			     uint8_t *to, uint64_t room)
{
	enum { KIND = 7, COMPACT = 8, ASCII = 16 };
	const struct python_process *process = &walk->process;
	uint64_t data = string + process->layout.string_ascii;

	if (!read_window(walk, string, process->layout.string_state))
		return false;

	uint32_t state = half_at(walk, process->layout.string_state) >> process->string_kind_bit;
	uint64_t size = word_at(walk, process->layout.object_length) * (state & KIND);

	if (!(state & ASCII))
		data += NON_ASCII_HEADER + (process->minor < 12 ? sizeof(uint64_t) : 0);
	size = bounded(size, room);
	*text = (struct python_text){ size, state & KIND };
	return state & COMPACT && read_memory(walk, to, size, data);
}

static inline bool define_code(struct python_walk *walk, uint64_t name, uint64_t file,
			       uint64_t line_table)
{
	const struct python_layout *layout = &walk->process.layout;
	struct python_code *code = &walk->definition;
	uint64_t size;

	if (!read_text(walk, name, &code->name_text, code->name, sizeof(code->name)) ||
	    !read_text(walk, file, &code->file_text, code->file, sizeof(code->file)) ||
	    !read_word(walk, &size, line_table + layout->object_length))
		return false;
	size = bounded(size, sizeof(code->line_table));
	if (!read_memory(walk, code->line_table, size, line_table + layout->bytes_data))
		return false;
	code->head = walk->stack.head;
	code->head.type = PYTHON_CODE;
	code->key = walk->code_key;
	code->line_table_size = size;
	if (send_definition(walk, __builtin_offsetof(struct python_code, line_table) + size))
		return true;
	walk->stack.outcome = PYTHON_NO_ROOM;
	return false;
}

/* Works out the key of the code object at @walk->code, and sends the object if it is new. */
static inline bool identify_code(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;

	if (!read_window(walk, walk->code,
			 larger(layout->code_line_table, layout->code_bytecode_copies)) ||
	    word_at(walk, layout->object_type) != walk->process.code_type)
		return false;

	uint64_t name = word_at(walk, layout->code_name), file = word_at(walk, layout->code_file);
	uint64_t line_table = word_at(walk, layout->code_line_table);

	walk->bytecode_copies = word_at(walk, layout->code_bytecode_copies);
	walk->definition.first_line = half_at(walk, layout->code_first_line);
	walk->code_key = mixed(walk->salt, walk->definition.first_line);
	return digest(walk, name, layout->string_ascii) &&
	       digest(walk, file, layout->string_ascii) &&
	       digest(walk, line_table, layout->bytes_data) &&
	       (is_sent(walk, walk->code_key) || define_code(walk, name, file, line_table));
}

/* Returns whether the stack is full. */
static inline bool push(struct python_walk *walk, struct python_frame frame)
{
	struct python_stack *stack = &walk->stack;

	stack->frames[stack->count++ % PYTHON_MOST_FRAMES] = frame;
	return stack->count >= PYTHON_MOST_FRAMES;
}

/* Returns whether to stop, because the stack is full or the group leads astray. */
static inline bool end_group(struct python_walk *walk, uint64_t anchor)
{
	if (walk->outer_cframe && walk->frame != walk->outer_frame)
		return true;
	walk->outer_cframe = 0;
	return push(walk, (struct python_frame){ anchor, .ends_group = true });
}

/* Without the GIL, each thread runs a @copy of the bytecode; the first is in the code object. */
static inline bool find_offset(struct python_walk *walk, uint64_t instruction, uint32_t copy,
			       int32_t *offset)
{
	uint64_t bytecode = walk->code + walk->process.layout.code_bytecode;

	if (copy &&
	    !read_word(walk, &bytecode, walk->bytecode_copies + (copy + 1) * sizeof(uint64_t)))
		return false;
	if (walk->process.minor >= 11)
		*offset = (int32_t)(instruction - bytecode);
	else
		*offset = (int32_t)(walk->process.minor == 10 ? instruction * 2 : instruction);
	return true;
}

/* Returns whether to stop, because the stack is full or something could not be read. */
static inline bool take_frame(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;
	uint64_t address = walk->frame;

	if (!read_window(walk, address,
			 larger(layout->frame_instruction,
				larger(layout->frame_owner, layout->frame_is_entry))))
		return true;
	walk->frame = word_at(walk, layout->frame_previous);
	if (layout->frame_owner && (uint8_t)half_at(walk, layout->frame_owner) >= OWNED_BY_C_STACK)
		return end_group(walk, address);

	uint64_t code = word_at(walk, layout->frame_code) & ~(uint64_t)REFERENCE_TAGS;
	uint64_t instruction = word_at(walk, layout->frame_instruction);
	uint32_t copy = layout->frame_bytecode_copy ? half_at(walk, layout->frame_bytecode_copy) :
						      0;
	bool is_entry = layout->frame_is_entry && (uint8_t)half_at(walk, layout->frame_is_entry);
	bool recurses = code && code == walk->code;
	struct python_frame frame = { 0 };

	walk->code = code;
	if (!(recurses || identify_code(walk)) ||
	    !find_offset(walk, instruction, copy, &frame.offset))
		return true;
	frame.code = walk->code_key;
	if (push(walk, frame))
		return true;
	return is_entry &&
	       (end_group(walk, walk->cframe) ||
		!read_word(walk, &walk->cframe, walk->cframe + layout->cframe_previous));
}

static long take_next_frame(uint32_t index, struct python_walk **context)
{
	struct python_walk *walk = *context;

	(void)index;
	if (!walk->frame)
		walk->stack.outcome = PYTHON_WHOLE;
	return !walk->frame || take_frame(walk);
}

static __attribute__((noinline)) void take_frames(struct python_walk *walk)
{
	walk->stack.outcome = PYTHON_UNREADABLE;
	repeat(walk, PYTHON_MOST_FRAMES, take_next_frame);
	if (walk->stack.count >= PYTHON_MOST_FRAMES)
		walk->stack.outcome = PYTHON_TOO_DEEP;
}

/*
 * Fills in @walk->stack but for its times, given the members before @interpreter.
 *
 * The evaluator of 3.11 and 3.12 publishes its _PyCFrame some instructions before it puts a frame
 * in it. If what is there leads nowhere, the stack may be that of its caller.
 */
static inline void python_walk__run(struct python_walk *walk, uint32_t tid)
{
	struct python_stack *stack = &walk->stack;

	stack->head = (struct python_message){ PYTHON_STACK, walk->process.minor, tid };
	stack->count = walk->code = 0;
	find_thread(walk);
	take_frames(walk);
	if (walk->process.minor >= FIRST_WITH_SUBINTERPRETERS && walk->interpreter &&
	    stack->outcome == PYTHON_WHOLE) {
		search_threads(walk);
		take_frames(walk);
	}
	stack->lacks_innermost = walk->outer_cframe && stack->outcome != PYTHON_TOO_DEEP &&
				 stack->outcome != PYTHON_NO_ROOM;
	if (!stack->lacks_innermost)
		return;
	walk->cframe = walk->outer_cframe;
	walk->frame = walk->outer_frame;
	walk->outer_cframe = walk->code = stack->count = 0;
	take_frames(walk);
}

static inline uint64_t python_walk__stack_size(const struct python_walk *walk)
{
	return __builtin_offsetof(struct python_stack, frames) +
	       bounded(walk->stack.count, PYTHON_MOST_FRAMES) * sizeof(struct python_frame);
}
