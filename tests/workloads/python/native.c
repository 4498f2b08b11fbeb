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
