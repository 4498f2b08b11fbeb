/* Built with -c, it is laid out as a kernel module is: several sections of code, all at 0. */
#define FUNCTION(name, where, alignment)                                               \
	__attribute__((noinline, section(where), aligned(alignment))) void name(void); \
	void name(void)                                                                \
	{                                                                              \
		__asm__ volatile(".skip 31, 0x90");                                    \
	}

FUNCTION(transmit, ".text", 16)
FUNCTION(set_up, ".init.text", 16)
FUNCTION(complain, ".text.unlikely", 64)
