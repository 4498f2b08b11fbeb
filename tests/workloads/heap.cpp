/* Every operator new, as a program or as a plugin. Each form leaks its own power of two. */
#include <cstdlib>
#include <new>

static void *volatile sink;
static constexpr std::align_val_t wide{ 128 };

__attribute__((noinline)) static void forms()
{
	sink = operator new(1 << 10);
	sink = operator new[](1 << 11);
	sink = operator new(1 << 12, std::nothrow);
	sink = operator new[](1 << 13, std::nothrow);
	sink = operator new(1 << 14, wide);
	sink = operator new[](1 << 15, wide);
	sink = operator new(1 << 16, wide, std::nothrow);
	sink = operator new[](1 << 17, wide, std::nothrow);
}

__attribute__((noinline)) static void pairs()
{
	operator delete(sink = operator new(128));
	operator delete[](sink = operator new[](128));
	operator delete (sink = operator new(128), std::size_t{ 128 });
	operator delete(sink = operator new(128), std::nothrow);
	operator delete(sink = operator new(128, wide), wide);
	operator delete[](sink = operator new[](128, wide), 128, wide);
	sink = nullptr;
}

extern "C" void run()
{
	static volatile std::size_t too_much = std::size_t{ 1 } << 60;

	forms();
	pairs();
	try {
		sink = operator new(too_much);
		std::abort();
	} catch (const std::bad_alloc &) {
		sink = operator new(too_much, std::nothrow);
	}
}

int main()
{
	run();
}
