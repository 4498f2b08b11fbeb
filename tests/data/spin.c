/* The program in the kept recordings. Built with gcc -O1 -g -static -nostdlib, for x86-64. */
static volatile unsigned long sink;

__attribute__((noinline)) static void inner(void)
{
	for (unsigned long i = 0; i < 300000000; i++)
		sink += i;
}

__attribute__((noinline)) static void outer(void)
{
	inner();
	sink++;
}

void _start(void);

void _start(void)
{
	__asm__ volatile(".cfi_undefined rip");
	outer();
	__asm__ volatile("syscall" : : "a"(60), "D"(0));
}
