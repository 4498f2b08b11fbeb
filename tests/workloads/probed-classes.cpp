/* C++ names and members for probes. */
#include <stdexcept>

#define SEPARATE __attribute__((noinline))

volatile long sink;

int limit = 1;

namespace left
{
int limit = 2, width = 5;
}

namespace right
{
int width = 6;
}

namespace ns
{
int limit = 3;

struct Base {
	long inherited = 31;
};

struct K : Base {
	static int limit;
	int stored = 42;

	int get(int extra) const;
	int operator+(int other) const;
};

int K::limit = 4;

SEPARATE int K::get(int extra) const
{
	sink = extra + inherited;
	return stored + extra;
}

SEPARATE int K::operator+(int other) const
{
	return stored + other;
}

SEPARATE void put(int whole)
{
	sink = whole;
}

SEPARATE void put(const K &object, long more)
{
	sink = object.stored + more;
}

template <typename T> SEPARATE T twice(T value)
{
	sink = value;
	return value * 2;
}
} // namespace ns

SEPARATE int get(int plain)
{
	if (plain < 0)
		throw std::range_error("negative");
	return plain;
}

int main(int argc, char **)
{
	ns::K object;

	sink = object.get(argc + 7);
	sink = object + argc;
	ns::put(argc + 2);
	ns::put(object, argc + 3);
	sink = ns::twice<long>(argc + 20) + ns::twice<short>(argc + 30);
	return get(argc) - argc;
}
