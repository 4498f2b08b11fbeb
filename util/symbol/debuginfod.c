#include "util/symbol/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "util/base/clock.h"

/* The library's own default is 90 seconds for each file. */
#define PATIENCE_NS (10 * NSEC_PER_SEC)

/* Linking it would load curl and its dependencies at every start. */
static struct {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_executable) *find_executable;
	__typeof__(debuginfod_find_debuginfo) *find_debuginfo;
	__typeof__(debuginfod_set_progressfn) *set_progressfn;
	__typeof__(debuginfod_set_user_data) *set_user_data;
	__typeof__(debuginfod_get_user_data) *get_user_data;
} library;

/* Once the servers have stalled or the user has cancelled, they are not asked again. */
static atomic_bool given_up;

struct download {
	struct feedback *feedback;
	uint64_t patience_ns; /* 0 if the user gave the library a timeout */
	long received;
	uint64_t received_at;
	bool stalled;
};

static void load_library(void)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);

#define LOAD(name) (library.name = dlsym(handle, "debuginfod_" #name))
	if (handle && LOAD(end) && LOAD(find_executable) && LOAD(find_debuginfo) &&
	    LOAD(set_progressfn) && LOAD(set_user_data) && LOAD(get_user_data))
		LOAD(begin);
#undef LOAD
}

bool debuginfod__is_enabled(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && *urls;
}

static int on_progress(debuginfod_client *client, long received, long total)
{
	struct download *download = library.get_user_data(client);
	uint64_t now = clock__now();

	if (received != download->received) {
		download->received = received;
		download->received_at = now;
	}
	download->stalled = download->patience_ns &&
			    now - download->received_at > download->patience_ns;
	if (!feedback__progress(download->feedback, "Downloading debug info", MAX(received, 0),
				MAX(total, 0)))
		given_up = true;
	return download->stalled || given_up;
}

struct error *debuginfod__fetch(enum debuginfod_want want, const char *hex_id,
				struct feedback *feedback, char **path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct download download = { .feedback = feedback, .received_at = clock__now() };

	if (given_up)
		return error__new("not asked, after an earlier failure");
	pthread_once(&once, load_library);

	debuginfod_client *client = library.begin ? library.begin() : NULL;

	if (!client) {
		if (!atomic_exchange(&given_up, true))
			feedback__warn(feedback, "DEBUGINFOD_URLS is set, but " DEBUGINFOD_SONAME
						 " cannot be loaded; install libdebuginfod1");
		return error__new("its library cannot be loaded");
	}
	download.patience_ns = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR) ? 0 : PATIENCE_NS;
	library.set_user_data(client, &download);
	library.set_progressfn(client, on_progress);

	typeof(library.find_executable) find = want == DEBUGINFOD_EXECUTABLE ?
						       library.find_executable :
						       library.find_debuginfo;
	AUTO_CLOSE int fd = find(client, (const unsigned char *)hex_id, 0, path);

	library.end(client);
	feedback__progress_done(feedback);
	if (fd >= 0)
		return NULL;
	if ((download.stalled || fd == -ETIME) && !atomic_exchange(&given_up, true))
		feedback__warn(feedback, "the servers in DEBUGINFOD_URLS do not answer; set "
					 "DEBUGINFOD_TIMEOUT to wait longer");
	return error__system(download.stalled ? ETIME : -fd, "%s", hex_id);
}
