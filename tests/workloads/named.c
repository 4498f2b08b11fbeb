/* Functions to place made-up samples in. It is never run. */
#define FUNCTION(name)                                         \
	__attribute__((noinline, used)) static void name(void) \
	{                                                      \
		__asm__ volatile(".skip 32");                  \
	}

FUNCTION(parse)
FUNCTION(lex)
FUNCTION(emit)
FUNCTION(walk)
FUNCTION(hash)

int main(void)
{
	__asm__ volatile(".skip 32");
	return 0;
}
