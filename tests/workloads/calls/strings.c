/*
 * Passes strings from every kind of memory, and pointers that have stopped being good.
 *
 *	strings places      every place, in a process that may not ask the kernel to read
 *	strings dangling    memory that was given back
 *	strings racing      memory that another thread keeps giving back
 *	strings protected   memory that was made unreadable; needs -DPROTECTS
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "traced.h"

enum { PAGE = 4096 };

static char global[PAGE] __attribute__((aligned(PAGE))) = "global";
static char *_Atomic shared;
static atomic_int finished;

TRACED void text(const char *text)
{
	(void)text;
	NO_TAIL_CALL();
}

static void forbid_kernel_reads(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

#define PUT(place, literal) memcpy(place, literal, sizeof(literal))

static char *map_text(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return PUT(page, "mapped");
}

static void *pass_local(void *unused)
{
	char local[3 * PAGE];

	text(PUT(local + 2 * PAGE, "stack"));
	return unused;
}

static void pass_from_every_place(const char *argument)
{
	pthread_t thread;

	forbid_kernel_reads();
	text("literal");
	text(global);
	text(argument);
	text(PUT(aligned_alloc(PAGE, PAGE), "heap, and longer than a word"));
	text(map_text());
	pass_local(NULL);
	pthread_create(&thread, NULL, pass_local, NULL);
	pthread_join(thread, NULL);
}

static void pass_dangling(void)
{
	char *page = map_text();

	text(page);
	munmap(page, PAGE);
	text(page);

	char *top = (char *)sbrk(2 * PAGE) + PAGE;

	text(PUT(top, "top of the heap"));
	sbrk(-2 * PAGE);
	text(top);
}

static void *pass_shared(void *unused)
{
	for (int i = 0; i < 50000; i++)
		text(shared);
	finished = 1;
	return unused;
}

static void pass_racing(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, pass_shared, NULL);
	while (!finished) {
		shared = map_text();
		munmap(shared, PAGE);
	}
	pthread_join(thread, NULL);
}

static void pass_protected(void)
{
#ifdef PROTECTS
	_Alignas(PAGE) char local[PAGE];
	char *pages[] = { global, local, aligned_alloc(PAGE, PAGE) };

	for (int i = 0; i < 3; i++) {
		text(strcpy(pages[i], "open"));
		mprotect(pages[i], PAGE, PROT_NONE);
		text(pages[i]);
		mprotect(pages[i], PAGE, PROT_READ | PROT_WRITE);
	}
#endif
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (!strcmp(argv[1], "places"))
		pass_from_every_place(argv[1]);
	else if (!strcmp(argv[1], "dangling"))
		pass_dangling();
	else if (!strcmp(argv[1], "racing"))
		pass_racing();
	else
		pass_protected();
	return 0;
}
