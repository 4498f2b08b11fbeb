/* What known.py calls through ctypes. */
static volatile long sink;

#define SPINNER(name)                     \
	void name(long count)             \
	{                                 \
		while (count--)           \
			sink += __LINE__; \
	}

SPINNER(native_left)
SPINNER(native_right)

void native_relay(void (*function)(void))
{
	function();
	sink++;
}

/* Its callers lie beyond what the kernel copies of a stack. */
void native_bulky(long count)
{
	volatile char bulk[1 << 17];

	for (bulk[0] = 0; count--;)
		sink += bulk[0];
}
