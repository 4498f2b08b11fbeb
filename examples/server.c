/* A server in miniature. Most of its requests take a moment, and a few take far longer. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noinline))

enum { ITEMS = 4096, REQUESTS = 1000, DISK_MICROSECONDS = 80000 };

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static long stock[ITEMS];
static atomic_bool is_open = 1;

NOT_INLINED long count_stock(void)
{
	long total = 0;

	pthread_mutex_lock(&stock_lock);
	for (int item = 0; item < ITEMS; item++)
		total += stock[item]++;
	pthread_mutex_unlock(&stock_lock);
	return total;
}

NOT_INLINED int handle_request(int id, const char *path)
{
	char reply[64];

	return snprintf(reply, sizeof(reply), "%d %s %ld", id, path, count_stock());
}

/* The sleep stands for a slow disk. */
NOT_INLINED int save_snapshot(void)
{
	pthread_mutex_lock(&stock_lock);

	int failed = usleep(DISK_MICROSECONDS);

	pthread_mutex_unlock(&stock_lock);
	return failed;
}

static void *keep_snapshots(void *unused)
{
	while (is_open && !usleep(100000) && !save_snapshot())
		;
	return unused;
}

int main(void)
{
	static const char *const paths[] = { "/cart", "/search", "/checkout" };
	pthread_t keeper;
	long sent = 0;

	pthread_create(&keeper, NULL, keep_snapshots, NULL);
	for (int id = 0; id < REQUESTS; id++) {
		sent += handle_request(id, paths[id % 3]);
		usleep(300);
	}
	is_open = 0;
	pthread_join(keeper, NULL);
	printf("sent %ld bytes\n", sent);
	return 0;
}
