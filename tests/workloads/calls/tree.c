/* A small tree of calls, one branch of which is slow. Exits with the status that it is given. */
#include <unistd.h>

#include "traced.h"

TRACED int leaf(int number)
{
	return number + 1;
}

TRACED int quick(int number)
{
	return leaf(number) * 2;
}

TRACED int slow(int number)
{
	usleep(300 * 1000 * (number > 9));
	return quick(number) + 1;
}

int main(int argc, char **argv)
{
	int status = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;

	quick(1);
	slow(status);
	return status;
}
