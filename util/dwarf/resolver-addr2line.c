/* Answers queries through an external addr2line, one long-lived child for each open dso. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>

#include "util/base/clock.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/dwarf/addr2line-reply.h"
#include "util/symbol/kinds.h"

enum {
	MOST_CHILDREN = 4,
	/* One failure may be the dso's fault; the second is the tool's. */
	MOST_FAILURES = 2,
	READ_SIZE = 16 << 10,
};

/* LLVM's comes first, since GNU's loses inlined functions in split DWARF. */
static const char *const default_programs[] = { "llvm-addr2line", "addr2line" };

struct addr2line_session {
	const char *program;
	struct subprocess child;
	struct addr2line_reader reader;
};

static struct error *addr2line_session__start(struct addr2line_session *session,
					      const char *program, struct dso *dso)
{
	bool is_llvm = strstr(text__basename(program), "llvm");
	AUTO_FREE char *dwp = is_llvm ? resolver__find_dwp(dso) : NULL;
	AUTO_FREE char *dwp_option = dwp ? mem__printf("--dwp=%s", dwp) : NULL;
	const char *argv[] = {
		program, "-a", "-f", "-i", "-e", dso__debug_file(dso)->path, dwp_option, NULL,
	};

	session->program = program;
	return subprocess__start(&session->child, argv,
				 SUBPROCESS_PIPE_INPUT | SUBPROCESS_PIPE_OUTPUT |
					 SUBPROCESS_DISCARD_ERRORS);
}

static struct error *addr2line_session__open(struct addr2line_session *session,
					     const struct srcline_batch *batch)
{
	session->reader.store = batch->store;
	if (batch->config->addr2line)
		return error__advise(addr2line_session__start(session, batch->config->addr2line,
							      batch->dso),
				     "check --addr2line");
	array__for_each(program, default_programs)
		if (succeeded(addr2line_session__start(session, *program, batch->dso)))
			return NULL;
	return error__new("cannot run llvm-addr2line or addr2line; install llvm or binutils");
}

/* A child that has stopped reading shows that by its silence or its exit, so errors can wait. */
static size_t addr2line_session__send(struct addr2line_session *session, const char *bytes,
				      size_t size)
{
	ssize_t sent = send(session->child.input, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);

	if (sent >= 0)
		return sent;
	return errno == EAGAIN || errno == EINTR ? 0 : size;
}

static struct error *addr2line_session__receive(struct addr2line_session *session)
{
	char bytes[READ_SIZE];
	ssize_t size = TEMP_FAILURE_RETRY(read(session->child.output, bytes, sizeof(bytes)));

	if (size <= 0)
		return error__new("exited before it had answered");
	return addr2line_reader__feed(&session->reader, bytes, size);
}

/* Writes and reads at once, so that neither side can block on a full pipe. */
static struct error *addr2line_session__exchange(struct addr2line_session *session,
						 const struct strbuf *requests,
						 unsigned int timeout_ms)
{
	uint64_t patience = timeout_ms * NSEC_PER_MSEC;
	uint64_t deadline = clock__now() + patience;
	size_t sent = 0;

	while (!addr2line_reader__done(&session->reader)) {
		struct pollfd streams[] = {
			{ session->child.output, POLLIN, 0 },
			{ sent < requests->len ? session->child.input : -1, POLLOUT, 0 },
		};
		size_t echoes = session->reader.echoes;
		uint64_t now = clock__now();

		if (now >= deadline)
			return error__new("gave no answer in %u ms (see --addr2line-timeout)",
					  timeout_ms);
		poll(streams, ARRAY_SIZE(streams),
		     MIN((deadline - now) / NSEC_PER_MSEC + 1, INT32_MAX));
		if (streams[1].revents)
			sent += addr2line_session__send(session, requests->items + sent,
							requests->len - sent);
		if (streams[0].revents)
			TRY(addr2line_session__receive(session));
		if (session->reader.echoes > echoes)
			deadline = clock__now() + patience;
	}
	return NULL;
}

static struct error *addr2line_session__ask(struct addr2line_session *session,
					    const struct srcline_batch *batch)
{
	SCOPED(strbuf) struct strbuf requests = { 0 };

	vec__for_each(query, &batch->pending)
		strbuf__printf(&requests, "0x%" PRIx64 "\n", (*query)->address);
	strbuf__printf(&requests, "0x%" PRIx64 "\n", ADDR2LINE_SENTINEL);
	addr2line_reader__expect(&session->reader, &batch->pending);

	struct error *error = addr2line_session__exchange(session, &requests,
							  batch->config->timeout_ms);

	error = error__wrap(error, "%s on %s", session->program, dso__path(batch->dso));
	return error__advise(error, "name another with --addr2line");
}

static void addr2line__close(void *opaque)
{
	struct addr2line_session *session = opaque;

	subprocess__deinit(&session->child);
	addr2line_reader__deinit(&session->reader);
	free(session);
}

static void keep_unanswered(struct query_list *queries)
{
	size_t kept = 0;

	vec__for_each(query, queries)
		if (!(*query)->frame_count)
			queries->items[kept++] = *query;
	queries->len = kept;
}

static struct error *addr2line__resolve(void **session, struct srcline_batch *batch)
{
	struct error *error = NULL;

	/* It would not lay a module's sections out as the kernel does. */
	if (!dso__debug_file(batch->dso)->path || dso__traits(batch->dso)->unrelocated)
		return NULL;
	if (!*session) {
		*session = NEW(struct addr2line_session);
		error = addr2line_session__open(*session, batch);
	}
	if (!error)
		error = addr2line_session__ask(*session, batch);
	if (error)
		addr2line__close(TAKE(*session));
	else
		keep_unanswered(&batch->pending);
	return error;
}

const struct resolver addr2line_resolver = {
	.name = "addr2line",
	.most_sessions = MOST_CHILDREN,
	.most_failures = MOST_FAILURES,
	.resolve = addr2line__resolve,
	.close = addr2line__close,
};
