/* The first thread goes on calling while so many others come and go that their chunks are swept. */
#include <pthread.h>

#include "traced.h"

TRACED void *visit(void *unused)
{
	NO_TAIL_CALL();
	return unused;
}

int main(void)
{
	for (int i = 0; i < 1500; i++) {
		pthread_t thread;

		CHECK(!pthread_create(&thread, NULL, visit, NULL) && !pthread_join(thread, NULL));
		visit(NULL);
	}
	return 0;
}
