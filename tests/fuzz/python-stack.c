/* Whatever was read from a process, the edits must stay within the native frames. */
#include "util/record/python/splice.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static uint8_t take_byte(struct scanner *in)
{
	return (uint8_t)scanner__u16(in);
}

static void take_code(struct scanner *in, uint16_t minor, struct python_inbox *inbox)
{
	/* This path names no file, so none is read for the function's scopes. */
	static struct python_code code = { .file = "<>", .file_text = { 2, 1 } };

	code.head = (struct python_message){ .type = PYTHON_CODE, .minor = minor };
	code.key = take_byte(in) % 2;
	code.name_text.size = take_byte(in) % 16;
	code.name_text.width = take_byte(in) % 8;
	scanner__copy(in, code.name, code.name_text.size);
	code.line_table_size = take_byte(in);
	scanner__copy(in, code.line_table, code.line_table_size);
	python_inbox__receive(inbox, &code, sizeof(code));
}

static void take_frames(struct scanner *in, struct python_stack *stack,
			struct python_splice *splice)
{
	stack->count = take_byte(in) % 16;
	for (struct python_frame *frame = stack->frames; frame < stack->frames + stack->count;
	     frame++) {
		frame->ends_group = take_byte(in) % 2;
		frame->code = take_byte(in) % (frame->ends_group ? 256 : 3);
		frame->offset = (int16_t)scanner__u16(in);
	}
	do {
		struct native_frame *native = vec__add(&splice->natives);

		native->role = take_byte(in) % (PYTHON_TELLING + 1);
		native->in_interpreter = take_byte(in) % 2;
		native->sp = take_byte(in);
	} while (in->left);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct python_stack stack;
	struct scanner in = { bytes, .left = size };
	SCOPED(language_table) struct language_table functions = { 0 };
	SCOPED(python_inbox) struct python_inbox inbox = { .functions = &functions };
	SCOPED(python_splice) struct python_splice splice = { .is_truncated = take_byte(&in) % 2 };
	uint64_t natives = 0;

	splice.evaluator_starts = take_byte(&in) % 2;
	stack.head.minor = 9 + take_byte(&in) % 4;
	stack.outcome = take_byte(&in) % 2 ? PYTHON_TOO_DEEP : PYTHON_WHOLE;
	take_code(&in, stack.head.minor, &inbox);
	take_code(&in, stack.head.minor, &inbox);
	take_frames(&in, &stack, &splice);
	if (!python_splice__merge(&splice, &stack, &inbox))
		python_splice__mark(&splice, 0);
	vec__for_each(word, &splice.edits.words) {
		struct language_edit edit = language_edit__decode(*word);

		natives += (uint64_t)edit.kept + edit.left_out;
	}
	if (natives > splice.natives.len)
		abort();
	return 0;
}
