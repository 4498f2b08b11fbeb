/*
 * Up to 3.12, a row holds the offsets themselves. From 3.13 on, they differ between builds, and
 * _PyRuntime starts with a table of them, _Py_DebugOffsets: a row then says where in that table
 * each one is. The numbers are from the versions' headers.
 */
#include "util/python/layout.h"

#include "util/base/scanner.h"

enum { FIRST_MINOR = 9, LAST_MINOR = 15, FIRST_WITH_TABLE = 13 };

#define OLD_OBJECTS .object_type = 8, .object_length = 16, .string_state = 32, .bytes_data = 32

#define UP_TO_3_10                                                                                 \
	OLD_OBJECTS, .string_ascii = 48, .first_interpreter = 32, .first_thread = 8,               \
		     .next_thread = 8, .thread_id = 176, .thread_frame = 24, .frame_previous = 24, \
		     .frame_code = 32, .code_name = 112, .code_file = 104, .code_line_table = 120, \
		     .code_first_line = 40

/* clang-format off */
static const struct python_layout layouts[LAST_MINOR + 1] = {
	[9] = { UP_TO_3_10, .frame_instruction = 104 },
	[10] = { UP_TO_3_10, .frame_instruction = 96 },
	[11] = {
		OLD_OBJECTS, .string_ascii = 48,
		.first_interpreter = 40, .next_interpreter = 0, .first_thread = 16,
		.next_thread = 8, .thread_id = 152, .thread_frame = 56,
		.cframe_frame = 8, .cframe_previous = 16,
		.frame_previous = 48, .frame_code = 32, .frame_instruction = 56,
		.frame_is_entry = 68,
		.code_name = 128, .code_file = 112, .code_line_table = 136,
		.code_first_line = 72, .code_bytecode = 184,
	},
	[12] = {
		OLD_OBJECTS, .string_ascii = 40,
		.first_interpreter = 40, .next_interpreter = 0, .first_thread = 72,
		.next_thread = 8, .thread_id = 136, .thread_frame = 56,
		.cframe_frame = 0, .cframe_previous = 8,
		.frame_previous = 8, .frame_code = 0, .frame_instruction = 56,
		.frame_owner = 70,
		.code_name = 128, .code_file = 112, .code_line_table = 136,
		.code_first_line = 68, .code_bytecode = 192,
	},
	[13] = {
		.object_type = 360, .object_length = 552, .string_state = 544,
		.string_ascii = 560, .bytes_data = 528,
		.first_interpreter = 40, .next_interpreter = 64, .first_thread = 72,
		.next_thread = 168, .thread_id = 192, .thread_frame = 184,
		.frame_previous = 232, .frame_code = 240, .frame_instruction = 248,
		.frame_owner = 264,
		.code_name = 296, .code_file = 280, .code_line_table = 304,
		.code_first_line = 312, .code_bytecode = 344,
	},
	[14] = {
		.object_type = 408, .object_length = 632, .string_state = 624,
		.string_ascii = 640, .bytes_data = 608,
		.first_interpreter = 40, .next_interpreter = 64, .first_thread = 72,
		.next_thread = 192, .thread_id = 216, .thread_frame = 208,
		.frame_previous = 256, .frame_code = 264, .frame_instruction = 272,
		.frame_owner = 288, .frame_bytecode_copy = 304,
		.code_name = 336, .code_file = 320, .code_line_table = 344,
		.code_first_line = 352, .code_bytecode = 384, .code_bytecode_copies = 392,
	},
	[15] = {
		.object_type = 472, .object_length = 728, .string_state = 720,
		.string_ascii = 736, .bytes_data = 704,
		.first_interpreter = 40, .next_interpreter = 64, .first_thread = 72,
		.next_thread = 192, .thread_id = 240, .thread_frame = 208,
		.frame_previous = 320, .frame_code = 328, .frame_instruction = 336,
		.frame_owner = 352, .frame_bytecode_copy = 368,
		.code_name = 400, .code_file = 384, .code_line_table = 408,
		.code_first_line = 416, .code_bytecode = 448, .code_bytecode_copies = 456,
	},
};
/* clang-format on */

static uint64_t word_of(struct scanner table, uint32_t offset)
{
	struct scanner word = scanner__at(table, offset, sizeof(uint64_t));

	return scanner__u64(&word);
}

/* Replaces each place in @table by the offset that is there. */
static bool look_up(struct python_layout *layout, struct scanner table)
{
	uint32_t members[sizeof(*layout) / sizeof(uint32_t)];

	memcpy(members, layout, sizeof(members));
	array__for_each(member, members)
		*member = *member ? word_of(table, *member) : 0;
	memcpy(layout, members, sizeof(members));
	return layout->thread_id && layout->thread_id < PYTHON_WINDOW && layout->frame_owner &&
	       layout->frame_owner < PYTHON_WINDOW && layout->code_bytecode &&
	       layout->code_bytecode <= PYTHON_WINDOW && layout->bytes_data < layout->string_ascii;
}

static unsigned int minor_version(const struct python_exports *exports)
{
	uint32_t version;

	if (!exports->version)
		return exports->is_3_10_or_later ? 10 : exports->is_3_9_or_later ? 9 : 0;
	memcpy(&version, exports->version, sizeof(version));
	return version >> 16 & UINT8_MAX;
}

const char *python_process__find_layout(struct python_process *process,
					const struct python_exports *exports)
{
	enum { IS_FREE_THREADED_AT = 16 };
	static const char cookie[] = { 'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y' };
	struct scanner table = { exports->runtime, .left = exports->runtime_size };

	process->minor = minor_version(exports);
	if (process->minor < FIRST_MINOR)
		return "this Python is older than 3.9";
	if (process->minor > LAST_MINOR)
		return "this Python is newer than 3.15";
	process->layout = layouts[process->minor];
	process->string_kind_bit = 2;
	if (process->minor < FIRST_WITH_TABLE)
		return NULL;
	if (table.left < sizeof(cookie) || memcmp(table.next, cookie, sizeof(cookie)) ||
	    !look_up(&process->layout, table))
		return "this build of Python has a layout that we do not know";
	/* There, the two bits before a string's kind have a byte of their own. */
	if (process->minor >= 14 && word_of(table, IS_FREE_THREADED_AT))
		process->string_kind_bit = 8;
	return NULL;
}
