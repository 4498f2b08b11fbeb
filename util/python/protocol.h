/*
 * What the readers of CPython's frames are told, and the messages that they send back. One of them
 * is a BPF program, so this file includes nothing that BPF lacks.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	PYTHON_MOST_FRAMES = 2048, /* counting the ends of groups */
	PYTHON_LONGEST_NAME = 512, /* these three in bytes */
	PYTHON_LONGEST_PATH = 2048,
	PYTHON_LARGEST_LINE_TABLE = 32 << 10,
};

/*
 * Where an interpreter keeps what we read, as offsets in its structures. Each group of members is
 * one structure. What a version lacks is 0.
 */
struct python_layout {
	uint32_t first_interpreter; /* in _PyRuntime */
	uint32_t next_interpreter, first_thread;
	uint32_t next_thread, thread_id, thread_frame; /* in 3.11 and 3.12, that is a _PyCFrame */
	uint32_t cframe_frame, cframe_previous;
	uint32_t frame_previous, frame_code, frame_instruction;
	uint32_t frame_owner, frame_is_entry, frame_bytecode_copy;
	uint32_t object_type, object_length;
	uint32_t code_name, code_file, code_line_table, code_first_line;
	uint32_t code_bytecode, code_bytecode_copies;
	uint32_t string_state, string_ascii;
	uint32_t bytes_data;
};

/* An interpreter as one process has mapped it. */
struct python_process {
	uint64_t runtime, code_type; /* the addresses of _PyRuntime and PyCode_Type */
	struct python_layout layout;
	uint16_t minor; /* 12 for Python 3.12 */
	uint16_t string_kind_bit; /* in a string's state */
};

/* Stands for a process in every pid namespace. A fork inherits it, and an exec replaces it. */
struct python_process_key {
	uint64_t code_start, code_end, stack_start;
};

enum python_message_type { PYTHON_STACK = 1, PYTHON_CODE, PYTHON_SAMPLE, PYTHON_THREAD };

struct python_message {
	uint16_t type;
	uint16_t minor;
	uint32_t tid;
};

/*
 * One call of the C function that evaluates Python runs a *group* of frames. From 3.11 on, each
 * group is followed by an item that says where that call lies on the C stack. Before, each frame
 * is a group, and there are no such items.
 */
struct python_frame {
	uint64_t code; /* the key of a python_code; at the end of a group, that address */
	int32_t offset; /* of the current instruction, in bytes */
	uint32_t ends_group;
};

enum python_outcome { PYTHON_WHOLE, PYTHON_TOO_DEEP, PYTHON_UNREADABLE, PYTHON_NO_ROOM };

/* Sent only as far as its frames go. */
struct python_stack {
	struct python_message head;
	uint64_t begin, end; /* when it was being read */
	uint16_t outcome;
	uint16_t lacks_innermost; /* that group made no sense, as it does not until it has begun */
	uint32_t count;
	struct python_frame frames[PYTHON_MOST_FRAMES]; /* innermost first */
};

struct python_text {
	uint16_t size; /* in bytes */
	uint16_t width; /* of a character: 1, 2 or 4 */
};

/*
 * A code object, sent before the first stack that has it, and only as far as its line table goes.
 * Its memory may be another's by the time that we hear of it, so its key depends on its contents.
 */
struct python_code {
	struct python_message head;
	uint64_t key;
	uint32_t first_line;
	uint32_t line_table_size;
	struct python_text name_text, file_text;
	uint8_t name[PYTHON_LONGEST_NAME];
	uint8_t file[PYTHON_LONGEST_PATH];
	uint8_t line_table[PYTHON_LARGEST_LINE_TABLE];
};

enum { PYTHON_WINDOW = 256 }; /* the fields that we need lie this near their structure's start */

/* All that one walk over a thread's frames works on; see walk.h. */
struct python_walk {
	struct python_process process;
	uint64_t thread_pointer;
	uint64_t thread; /* its PyThreadState: at first a guess or 0, and then what was found */
	uint64_t salt; /* goes into each key: a new one has all code sent again */

	uint64_t interpreter, cframe, frame; /* the next to be read */
	uint64_t outer_cframe, outer_frame; /* where the innermost group must lead; 0 once it has */
	uint64_t code, code_key, bytecode_copies; /* of the last frame */
	uint64_t window[PYTHON_WINDOW / sizeof(uint64_t) + 1];

	struct python_stack stack;
	struct python_code definition;
};
