/* Pauses its own recording, through the FIFOs "in" and "ack", in the middle of a request. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

static void *volatile blocks[4];

static void tell(const char *command)
{
	char ack[5];

	if (!command)
		return;
	if (write(open("in", O_WRONLY), command, strlen(command)) < 0 ||
	    read(open("ack", O_RDONLY), ack, sizeof(ack)) < 0)
		exit(1);
}

FRAME void request(int number, const char *command)
{
	tell(command);
	blocks[number % 4] = malloc(1000 << number);
}

int main(void)
{
	request(0, NULL);
	request(1, "disable\n");
	free(blocks[0]);
	request(2, NULL);
	request(3, "enable\n");
	request(4, NULL);
	return 0;
}
