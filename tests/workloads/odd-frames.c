/* Frames that compilers do not make, on x86-64. Usage: odd-frames SHAPE. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

#define ASSEMBLY(name, text)                                                            \
	void name(void (*)(void));                                                      \
	__asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": " text \
		"; .size " #name ", . - " #name)

/* Counts %ecx down from 200000. */
#define SPIN "mov $200000, %ecx; 1: dec %ecx; jnz 1b;"

ASSEMBLY(pushing_leaf, "push %rbx; push %r12;" SPIN "pop %r12; pop %rbx; ret");
ASSEMBLY(pushing, "push %rbp; sub $48, %rsp; xor %ebp, %ebp; call *%rdi;"
		  "add $48, %rsp; pop %rbp; ret");
ASSEMBLY(realigning, "push %rbx; mov %rsp, %rbx; and $-256, %rsp; call *%rdi;"
		     "mov %rbx, %rsp; pop %rbx; ret");
ASSEMBLY(miscounting, ".cfi_startproc; push $0; call *%rdi; pop %rax; ret; .cfi_endproc");

ASSEMBLY(spilling,
	 "mov %rsp, %rax; push %rbp; and $-256, %rsp; sub $16, %rsp; mov %rax, 8(%rsp);"
	 "xor %ebp, %ebp; call *%rdi; mov 8(%rsp), %rsi; mov -8(%rsi), %rbp; mov %rsi, %rsp; ret");

/* The word that their CFI takes for the return address is that of an earlier call. */
ASSEMBLY(denying,
	 ".cfi_startproc; call 2f; sub $8, %rsp; call *%rdi; add $8, %rsp; 2: ret; .cfi_endproc");

ASSEMBLY(omitting,
	 ".cfi_startproc; push %rax; .cfi_def_cfa_offset 16; call 2f; sub $16, %rsp; call *%rdi;"
	 "add $24, %rsp; .cfi_def_cfa_offset 8; 2: ret; .cfi_endproc");
/* The word that this one takes is its caller's, if that has a frame of 32 bytes. */
ASSEMBLY(overcounting, ".cfi_startproc; push %rax; .cfi_def_cfa_offset 48; call *%rdi; pop %rax;"
		       ".cfi_def_cfa_offset 8; ret; .cfi_endproc");

/* These keep their old stack pointers in a register that only their helper is known to spare. */
ASSEMBLY(helper, SPIN "ret");
ASSEMBLY(trusting, "mov %rsp, %rsi; and $-256, %rsp; call helper; mov %rsi, %rsp; ret");
ASSEMBLY(trusting_by_cfi,
	 ".cfi_startproc; mov %rsp, %rsi; .cfi_def_cfa_register %rsi; and $-256, %rsp;"
	 "call helper; mov %rsi, %rsp; .cfi_def_cfa_register %rsp; ret; .cfi_endproc");

/* How a switch of fibers ends, how longjmp() does, and how the throwing of an exception does. */
ASSEMBLY(resuming, "xchg %rsp, %rax; xchg %rax, %rsp; pop %r8;" SPIN "jmp *%r8");
ASSEMBLY(jumping, ".cfi_startproc; lea 8(%rsp), %r8; mov (%rsp), %rdx; .cfi_def_cfa %rdi, 0;"
		  ".cfi_register %rsp, %r8; .cfi_register %rip, %rdx;" SPIN "ret; .cfi_endproc");
ASSEMBLY(throwing, ".cfi_startproc; push %rax; .cfi_def_cfa_offset 16; .cfi_offset %rax, -16;"
		   "mov 8(%rsp), %rdx; lea catching + 5(%rip), %rax; mov %rax, 8(%rsp);" SPIN
		   "mov %rdx, 8(%rsp); pop %rax; .cfi_def_cfa_offset 8; ret; .cfi_endproc");
ASSEMBLY(landing, ".cfi_startproc; push %rax; .cfi_def_cfa_offset 16; .cfi_offset %rax, -16;"
		  "lea catching(%rip), %rdx; .cfi_register %rip, %rdx;" SPIN
		  "pop %rax; .cfi_def_cfa_offset 8; .cfi_restore %rip; ret; .cfi_endproc");
ASSEMBLY(catching, "call helper; ret");

/* The CFA is DW_OP_breg7 16; DW_OP_lit1; DW_OP_bra +1; DW_OP_neg. */
ASSEMBLY(branching,
	 ".cfi_startproc; push %rax; .cfi_escape 0x0f, 7, 0x77, 16, 0x31, 0x28, 1, 0, 0x1f;"
	 "call *%rdi; pop %rax; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc");

/* The ways in which fiber libraries start a function on a new stack. */
static char fiber_stack[1 << 16] __attribute__((aligned(16), used));
#define SWITCH "lea fiber_stack + 65000 - 8(%rip), %rsp;"
ASSEMBLY(start_by_call, SWITCH "call *%rdi; ud2");
ASSEMBLY(start_with_sentinel, SWITCH "movabs $0xdeaddeaddeaddead, %rax; push %rax; jmp *%rdi");
ASSEMBLY(start_with_finish, SWITCH "lea 1f(%rip), %rax; push %rax; jmp *%rdi;"
				   "1: xor %edi, %edi; call _exit@plt; hlt");

static int has_time(void)
{
	return clock() < CLOCKS_PER_SEC / 16; /* NOLINT(bugprone-signal-handler) */
}

static FRAME void leaf(void)
{
	for (int i = 0; i < 200000; i++)
		KEEP(i);
}

static FRAME void task(void)
{
	while (has_time())
		leaf();
	exit(0); /* NOLINT(bugprone-signal-handler) */
}

static FRAME void caller(void (*function)(void (*)(void)))
{
	while (has_time())
		function(leaf);
}

static FRAME void make_context(void)
{
	static ucontext_t fiber;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = fiber_stack, .ss_size = sizeof(fiber_stack) };
	makecontext(&fiber, task, 0);
	setcontext(&fiber);
}

/* It lingers, as generated code can only be read from a living process. */
static FRAME void generate(void (*model)(void (*)(void)))
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	caller(memcpy(page, model, 64));
	usleep(500000);
}

ASSEMBLY(trampoline, "sub $8, %rsp; call *%rdi; add $8, %rsp; ret");

static FRAME void on_signal(int number)
{
	KEEP(number);
	task();
}

static FRAME void interrupted(void)
{
	signal(SIGALRM, on_signal);
	ualarm(1000, 0);
	for (;;)
		KEEP(0);
}

static FRAME void await(size_t size, int blocks)
{
	char *room = alloca(size), byte;

	KEEP(room);
	if (blocks)
		KEEP(read(0, &byte, 1));
}

static FRAME void earlier(int depth)
{
	char locals[200];

	KEEP(locals);
	if (depth)
		earlier(depth - 1);
	else
		await(16, 0);
}

/* The room that await() takes is full of the frames of earlier calls, also of itself. */
static FRAME void *sleeper(void *argument)
{
	void (*volatile pointer)(int) = earlier;

	pointer(4);
	await(3000, 1);
	return argument;
}

static FRAME void measure(void)
{
	char locals[200];

	KEEP(locals);
	KEEP(getppid());
}

/* What the C library leaves as it starts a thread differs by version, and even from run to run. */
static FRAME void wipe_old_frames(void)
{
	char room[4096] = { 0 };

	KEEP(room);
}

/* Its room holds the frames of a call that it made itself. */
static FRAME void *await_after_call(void *size)
{
	char byte;

	wipe_old_frames();
	measure();
	KEEP(alloca((size_t)size));
	KEEP(read(0, &byte, 1));
	return NULL;
}

static FRAME void await_by_pointer(size_t size)
{
	char byte;

	KEEP(alloca(size));
	if (size > 1000)
		KEEP(read(0, &byte, 1));
}

static FRAME void decoy(size_t size)
{
	char locals[200];

	KEEP(locals);
	await_by_pointer(size);
}

/* Nothing tells whether decoy() is still running. */
static FRAME void *ambiguous(void *argument)
{
	void (*volatile pointer)(size_t) = decoy;

	pointer(16);
	pointer = await_by_pointer;
	pointer(3000);
	return argument;
}

static FRAME void await_among_old_frames(size_t size)
{
	char byte;

	KEEP(alloca(size));
	KEEP(read(0, &byte, 1));
}

static FRAME void *successor(void *size)
{
	await_among_old_frames((size_t)size);
	return NULL;
}

static FRAME void *predecessor(void *argument)
{
	void (*volatile pointer)(void) = measure;
	char locals[200];

	KEEP(locals);
	pointer();
	return argument;
}

/* The frames that predecessor() left lead to the live call, past successor()'s own. */
static FRAME void *dispatch(void *size)
{
	void *(*volatile pointer)(void *) = predecessor;

	pointer(size);
	pointer = successor;
	pointer(size);
	return NULL;
}

static FRAME void block(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, sleeper, NULL);
	getppid(); /* binds it, as the dynamic linker would overwrite old frames */
	pthread_create(&thread, NULL, await_after_call, (void *)3000);
	pthread_create(&thread, NULL, ambiguous, NULL);
	pthread_create(&thread, NULL, dispatch, (void *)3000);
	puts("ready");
	fflush(stdout);
	sleeper(NULL);
}

static const struct {
	const char *name;
	void (*run)(void);
	void (*start)(void (*)(void));
	void (*called)(void (*)(void));
	void (*copied)(void (*)(void));
} shapes[] = {
	{ "pushing_leaf", .called = pushing_leaf },
	{ "pushing", .called = pushing },
	{ "realigning", .called = realigning },
	{ "miscounting", .called = miscounting },
	{ "spilling", .called = spilling },
	{ "denying", .called = denying },
	{ "omitting", .called = omitting },
	{ "overcounting", .called = overcounting },
	{ "trusting", .called = trusting },
	{ "trusting_by_cfi", .called = trusting_by_cfi },
	{ "resuming", .called = resuming },
	{ "jumping", .called = jumping },
	{ "landing", .called = landing },
	{ "throwing", .called = throwing },
	{ "branching", .called = branching },
	{ "start_by_call", .start = start_by_call },
	{ "start_with_sentinel", .start = start_with_sentinel },
	{ "start_with_finish", .start = start_with_finish },
	{ "generated_leaf", .copied = pushing_leaf },
	{ "generated_frame", .copied = pushing },
	{ "trampoline", .copied = trampoline },
	{ "make_context", .run = make_context },
	{ "interrupted", .run = interrupted },
	{ "block", .run = block },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (strcmp(argv[1], shapes[i].name))
			continue;
		if (shapes[i].run)
			shapes[i].run();
		else if (shapes[i].start)
			shapes[i].start(task);
		else if (shapes[i].called)
			caller(shapes[i].called);
		else
			generate(shapes[i].copied);
		return 0;
	}
	return 2;
}
