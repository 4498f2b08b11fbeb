/*
 * libdebuginfod waits 90 seconds for a silent server, three times over, and some versions report
 * no progress until it answers. So each download runs on a thread of its own, and the caller walks
 * away from one that has stalled.
 */
#include "util/symbol/debuginfod.h"

#include <build-config.h>
#include <stdatomic.h>

/* Once the servers have stalled or the user has cancelled, they are not asked again. */
static atomic_bool given_up;

bool debuginfod__is_enabled(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && *urls;
}

#if HAVE_DEBUGINFOD

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <limits.h>

#include "util/base/clock.h"
#include "util/base/mem.h"
#include "util/base/worker.h"

#define PATIENCE_NS (10 * NSEC_PER_SEC)
#define PROGRESS_PERIOD_NS (100 * NSEC_PER_MSEC)

/* Linking it would load curl and its dependencies at every start. */
static struct {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_executable) *find_executable;
	__typeof__(debuginfod_find_debuginfo) *find_debuginfo;
	__typeof__(debuginfod_set_progressfn) *set_progressfn;
	__typeof__(debuginfod_set_user_data) *set_user_data;
	__typeof__(debuginfod_get_user_data) *get_user_data;
	__typeof__(debuginfod_get_url) *get_url;
} library;

struct download {
	struct worker worker;
	debuginfod_client *client;
	enum debuginfod_want want;
	char *hex_id;
	atomic_long received, total;
	atomic_bool cancelled;
	atomic_int owners; /* the caller and the thread; the last to leave frees it */
	int status; /* 0 or an errno */
	char *path;
};

static void load_library(void)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);

#define LOAD(name) (library.name = dlsym(handle, "debuginfod_" #name))
	if (handle && LOAD(end) && LOAD(find_executable) && LOAD(find_debuginfo) &&
	    LOAD(set_progressfn) && LOAD(set_user_data) && LOAD(get_user_data) && LOAD(get_url))
		LOAD(begin);
#undef LOAD
}

static void download__release(struct download *download)
{
	if (--download->owners)
		return;
	library.end(download->client);
	free(download->hex_id);
	free(download->path);
	free(download);
}

static int on_progress(debuginfod_client *client, long received, long total)
{
	struct download *download = library.get_user_data(client);

	/* Until a server has answered, the count is of the library's loops, not of bytes. */
	if (library.get_url(client)) {
		download->received = MAX(received, 0);
		download->total = MAX(total, 0);
	}
	return download->cancelled;
}

static void download__run(void *context)
{
	struct download *download = context;
	debuginfod_client *client = download->client;
	typeof(library.find_executable) find = download->want == DEBUGINFOD_EXECUTABLE ?
						       library.find_executable :
						       library.find_debuginfo;

	library.set_user_data(client, download);
	library.set_progressfn(client, on_progress);

	AUTO_CLOSE int fd = find(client, (unsigned char *)download->hex_id, 0, &download->path);

	download->status = fd < 0 ? -fd : 0;
	download__release(download);
}

/* As the library reads its variable: seconds, and no limit if they are not positive. */
static uint64_t patience_ns(void)
{
	const char *text = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
	long seconds = text ? strtol(text, NULL, 10) : 0;

	if (!text || !*text)
		return PATIENCE_NS;
	return seconds > 0 ? MIN(seconds, INT_MAX) * NSEC_PER_SEC : NEVER;
}

static bool ends_within(struct download *download, uint64_t duration)
{
	uint64_t deadline = clock__wall() + duration;
	struct timespec until = { deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC };

	return !pthread_timedjoin_np(download->worker.thread, NULL, &until);
}

/* Returns 0 or an errno. A stalled download is not cancelled: the library would note a miss. */
static int download__await(struct download *download, struct feedback *feedback)
{
	uint64_t patience = patience_ns(), grew_at = clock__now();
	long seen = 0;

	while (!ends_within(download, PROGRESS_PERIOD_NS)) {
		long received = download->received;

		if (received != seen)
			grew_at = clock__now();
		seen = received;
		download->cancelled = !feedback__progress(feedback, "Downloading debug info",
							  received, download->total);
		if (download->cancelled || clock__now() - grew_at > patience) {
			pthread_detach(download->worker.thread);
			return download->cancelled ? ECANCELED : ETIME;
		}
	}
	return download->status;
}

/* Takes @client. */
static int request(debuginfod_client *client, enum debuginfod_want want, const char *hex_id,
		   struct feedback *feedback, char **path)
{
	struct download *download = NEW(struct download);
	int status = EAGAIN;

	download->client = client;
	download->want = want;
	download->hex_id = mem__strdup(hex_id);
	download->owners = 2;
	if (succeeded(worker__start(&download->worker, download__run, download)))
		status = download__await(download, feedback);
	else
		download->owners--;
	feedback__progress_done(feedback);
	if (!status)
		*path = TAKE(download->path);
	download__release(download);
	return status;
}

struct error *debuginfod__fetch(enum debuginfod_want want, const char *hex_id,
				struct feedback *feedback, char **path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (given_up)
		return error__new("not asked, after an earlier failure");
	pthread_once(&once, load_library);

	/* Some distributions' library is a stub, which makes no client. */
	debuginfod_client *client = library.begin ? library.begin() : NULL;

	if (!client) {
		if (!atomic_exchange(&given_up, true))
			feedback__warn(feedback, "DEBUGINFOD_URLS is set, but " DEBUGINFOD_SONAME
						 " cannot be loaded; install libdebuginfod1");
		return error__new("its library cannot be loaded");
	}

	int status = request(client, want, hex_id, feedback, path);

	if (status == ECANCELED)
		given_up = true;
	if (status == ETIME && !atomic_exchange(&given_up, true))
		feedback__warn(feedback, "the servers in DEBUGINFOD_URLS do not answer; set "
					 "DEBUGINFOD_TIMEOUT to wait longer");
	return status ? error__system(status, "%s", hex_id) : NULL;
}

#else

struct error *debuginfod__fetch(UNUSED enum debuginfod_want want, UNUSED const char *hex_id,
				struct feedback *feedback, UNUSED char **path)
{
	if (!atomic_exchange(&given_up, true))
		feedback__warn(feedback, "DEBUGINFOD_URLS is set, but this profiler was built "
					 "without libdebuginfod");
	return error__new("built without its library");
}

#endif
