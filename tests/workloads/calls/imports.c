/* Calls one library function, and both calls and compares another. */
#include <string.h>
#include <unistd.h>

#include "traced.h"

pid_t (*volatile stored)(void) = getppid;

int main(int argc, char **argv)
{
	CHECK(stored == getppid && getppid());
	return strlen(argv[argc - 1]) != 4;
}
