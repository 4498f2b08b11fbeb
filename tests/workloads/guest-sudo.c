/* Stands in for sudo in a guest, which has no configuration for the real one. */
#include <unistd.h>

int main(int argc, char **argv)
{
	return argc < 2 || setuid(0) || execvp(argv[1], argv + 1);
}
