/* Every way in which the calling convention passes a value. */
#include <complex.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "traced.h"

enum colour { RED, GREEN = 5, BLUE = -2 };
enum access { READ = 1, WRITE = 2 };

struct mixed {
	int whole;
	double part;
};

struct floats {
	float x, y, z;
};

struct pair {
	long first, second;
};

struct big {
	long words[5];
};

struct __attribute__((packed)) packed {
	char tag;
	int value;
};

typedef union {
	float real;
	int whole;
} either;

TRACED long long integers(signed char a, unsigned short b, int c, unsigned int d, long e,
			  uint64_t f)
{
	return (long long)a + b + c + d + e + (f & 1);
}

TRACED bool small(bool yes, bool no, char letter, char newline)
{
	return yes && !no && letter != newline;
}

TRACED const char *strings(const char *text, const char *null, const char *wild, char *on_stack)
{
	return null == wild ? text : on_stack;
}

TRACED void text(const char *text)
{
	(void)text;
	NO_TAIL_CALL();
}

TRACED float reals(float a, double b, double tiny)
{
	return a + (float)b + (float)tiny;
}

TRACED long double extended(int before, long double value, int after)
{
	return value * before + after;
}

TRACED __int128 wide(int before, __int128 value)
{
	return -value * before;
}

TRACED enum colour enums(enum colour known, enum colour unknown, enum access flags)
{
	return known + unknown + flags ? BLUE : RED;
}

typedef void text_function(const char *text);

TRACED text_function *pointers(void *data, int *null, text_function *function, void (*wild)(void))
{
	return data || null || wild ? function : NULL;
}

TRACED int on_stack(int a, int b, int c, int d, int e, int f, char g, const char *h, long i)
{
	return a + b + c + d + e + f + (g == *h) + (int)i;
}

TRACED double nine(double a, double b, double c, double d, double e, double f, double g, double h,
		   double i, int j)
{
	return a + b + c + d + e + f + g + h + i + j;
}

TRACED int structs(struct mixed a, int b, struct floats c, double d, struct big e, int f,
		   struct packed g, either h, int i, double complex j, float k)
{
	return a.whole + b + (int)(c.z + d + creal(j) + k) + (int)e.words[4] + f + g.value +
	       h.whole + i;
}

/* The pair does not fit in the one register that is left, but what follows it does. */
TRACED long spilled(int a, int b, int c, int d, int e, struct pair f, int g, int h)
{
	return a + b + c + d + e + f.second + g + h;
}

TRACED struct big returns_big(int first)
{
	return (struct big){ { first } };
}

/* gcc reaches the stack arguments of this one through another register. */
TRACED int realigned(int size, int b, int c, int d, int e, int f, int g)
{
	_Alignas(64) char fixed[64];
	char variable[size];

	__asm__ volatile("" : : "r"(fixed), "r"(variable) : "memory");
	return b + c + d + e + f + g;
}

static void pass_strings(void)
{
	char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char local[] = "local";

	strings("a \"b\"\n\033[1m\xff", NULL, (const char *)0x1234, local);
	memset(pages, 'x', 4096);
	mprotect(pages + 4096, 4096, PROT_NONE);
	text(pages);
	text(pages + 4093);
	pages[4095] = '\0';
	text(pages + 4093);
}

int main(void)
{
	integers(-1, 65535, -3, 4000000000, -5000000000, UINT64_MAX);
	small(true, false, 'x', '\n');
	pass_strings();
	reals(1.5f, -0.25, 1e-30);
	CHECK(extended(2, 1.25L, 3) == 5.5L);
	wide(1, (__int128)1 << 100);
	enums(GREEN, 77, READ | WRITE);
	pointers((void *)0xabc0, NULL, text, (void (*)(void))0x10);
	on_stack(1, 2, 3, 4, 5, 6, 'g', "h", -9);
	nine(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
	structs((struct mixed){ 1, 1 }, 2, (struct floats){ 0, 0, 3 }, 4, (struct big){ { 0 } }, 6,
		(struct packed){ 0, 7 }, (either){ .whole = 8 }, 9, 10, 11);
	spilled(1, 2, 3, 4, 5, (struct pair){ 0, 6 }, 7, 8);
	CHECK(returns_big(42).words[0] == 42);
	realigned(10, 2, 3, 4, 5, 6, 7);
	return 0;
}
