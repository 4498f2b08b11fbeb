// Methods, classes by value, and exceptions.
#include <pthread.h>
#include <string>

#include "traced.h"

namespace shop
{

struct Cart {
	long items = 0, spare = 0;

	long add(int count);
};

TRACED long Cart::add(int count)
{
	return items += count;
}

// Having a destructor, it is passed by reference, in one register.
struct Guard {
	long id, spare;

	~Guard();
};

TRACED Guard::~Guard()
{
	NO_TAIL_CALL();
}

struct Empty {
};

} // namespace shop

TRACED int by_value(shop::Cart cart, int a, shop::Guard guard, int b, shop::Empty, int c)
{
	return int(cart.items + guard.id) + a + b + c;
}

TRACED shop::Guard make_guard(int id)
{
	return { id, 0 };
}

TRACED std::string ignores_first(std::string, int size)
{
	return std::string(size, 'x');
}

TRACED void thrower(int code)
{
	throw code;
}

TRACED void guarded(int code)
{
	shop::Guard guard{};

	thrower(code);
}

TRACED void rethrower(int code)
{
	try {
		guarded(code);
	} catch (...) {
		throw;
	}
}

TRACED int catcher(int code)
{
	try {
		rethrower(code);
	} catch (int caught) {
		return caught;
	}
	return 0;
}

TRACED void *exiting_thread(void *)
{
	shop::Guard guard{};

	pthread_exit(nullptr);
}

TRACED void after()
{
	NO_TAIL_CALL();
}

int main(int argc, char **)
{
	if (argc > 2)
		return ignores_first("", 5).size() != 5;
	if (argc > 1) {
		shop::Cart cart;

		cart.add(3);
		return by_value(cart, 1, make_guard(20), 2, {}, 3) != 29;
	}
	CHECK(catcher(7) == 7);
#ifndef NO_THREAD // pthread_exit() works only with libgcc's unwinder
	pthread_t thread;

	pthread_create(&thread, nullptr, exiting_thread, nullptr);
	pthread_join(thread, nullptr);
#endif
	after();
	return 0;
}
