/* Single-steps through traced calls, and unwinds the stack at every instruction. */
#include <signal.h>
#include <unwind.h>

#include "traced.h"

#define UNTRACED __attribute__((no_instrument_function))

static unsigned long last_address, outermost, steps, strays;

static UNTRACED _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *unused)
{
	(void)unused;
	last_address = _Unwind_GetIP(context) ?: last_address;
	return _URC_NO_REASON;
}

static UNTRACED void on_step(int number)
{
	(void)number;
	_Unwind_Backtrace(note_frame, NULL); /* NOLINT(bugprone-signal-handler) */
	outermost = outermost ?: last_address;
	strays += last_address != outermost;
	steps++;
}

TRACED int inner(int value)
{
	return value + 1;
}

TRACED int outer(int value)
{
	return inner(value) + 1;
}

/* The stack pointer moves, so this must be in a function that has a frame pointer. */
#define FLIP_TRAP_FLAG() __asm__ volatile("pushf; xorl $0x100, (%%rsp); popf" ::: "memory", "cc")

int main(void)
{
	CHECK(__builtin_frame_address(0)); /* gives this function a frame pointer */
	signal(SIGTRAP, on_step);
	on_step(0);
	/* The agent blocks signals while it learns of a call, which a trap would not survive. */
	for (volatile int round = 0; round < 2; round++) {
		if (round)
			FLIP_TRAP_FLAG();
		outer(round);
		if (round)
			FLIP_TRAP_FLAG();
	}
	CHECK(steps > 200);
	CHECK(!strays);
	return 0;
}
