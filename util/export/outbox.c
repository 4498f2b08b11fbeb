#include "util/export/outbox.h"

#include <inttypes.h>

#include "util/base/condition.h"
#include "util/base/lock.h"
#include "util/base/worker.h"

enum { MOST_REQUESTS = 64, MOST_BYTES = 8 << 20 };
enum { HTTP_OK = 200, HTTP_REDIRECT = 300, HTTP_TIMEOUT = 408, HTTP_BUSY = 429, HTTP_FAULT = 500 };

#define FIRST_BACKOFF (500 * NSEC_PER_MSEC)
#define LONGEST_BACKOFF (60 * NSEC_PER_SEC)
#define LONGEST_RETRY_AFTER (3600 * NSEC_PER_SEC)
#define TIME_TO_FINISH (3 * NSEC_PER_SEC)

struct upload {
	char *url;
	struct strbuf body;
};

struct outbox {
	struct feedback *feedback;
	struct worker sender;
	_Atomic uint64_t deadline; /* NEVER until we finish */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	VEC(struct upload) waiting; /* oldest first */
	size_t bytes;
	struct outbox_totals totals;

	/* The sender's own. */
	struct http_client *client;
	uint64_t next_try, backoff;
	char *trouble; /* that was last warned of; NULL after a success */
};

static void upload__deinit(struct upload *upload)
{
	free(TAKE(upload->url));
	strbuf__deinit(&upload->body);
}

static struct upload take_oldest(struct outbox *outbox)
{
	struct upload *first = outbox->waiting.items, oldest = *first;

	memmove(first, first + 1, --outbox->waiting.len * sizeof(*first));
	outbox->bytes -= oldest.body.len;
	return oldest;
}

static void drop_oldest(struct outbox *outbox)
{
	struct upload oldest = take_oldest(outbox);

	upload__deinit(&oldest);
	outbox->totals.dropped++;
}

/* Fills @upload if it is empty, and waits for its turn. Returns false if that will never come. */
static bool await_turn(struct outbox *outbox, struct upload *upload)
{
	HOLD(&outbox->lock);

	for (;;) {
		if (!upload->url && outbox->waiting.len)
			*upload = take_oldest(outbox);
		if (MAX(outbox->next_try, clock__now()) > outbox->deadline ||
		    (!upload->url && outbox->deadline != NEVER))
			return false;
		if (upload->url && clock__now() >= outbox->next_try)
			return true;
		condition__wait(&outbox->changed, &outbox->lock,
				upload->url ? outbox->next_try : NEVER);
	}
}

static void count(struct outbox *outbox, struct upload *upload, uint64_t *total)
{
	HOLD(&outbox->lock);

	++*total;
	upload__deinit(upload);
}

static void note_trouble(struct outbox *outbox, const char *trouble, bool may_pass)
{
	if (outbox->trouble && !strcmp(outbox->trouble, trouble))
		return;
	free(outbox->trouble);
	outbox->trouble = mem__strdup(trouble);
	feedback__warn(outbox->feedback, "--push: %s; %s", trouble,
		       may_pass ? "trying again" : "dropping each profile that it refuses");
}

/* The clock's last digits keep a fleet from coming back all at once. */
static void back_off(struct outbox *outbox, uint64_t retry_after)
{
	uint64_t now = clock__now();

	outbox->backoff = MIN(2 * outbox->backoff ?: FIRST_BACKOFF, LONGEST_BACKOFF);
	outbox->next_try = now + MAX(MIN(retry_after, LONGEST_RETRY_AFTER), outbox->backoff) +
			   now % (outbox->backoff / 2);
}

static void try_to_send(struct outbox *outbox, struct upload *upload)
{
	struct http_reply reply = { 0 };
	AUTO(error)
	struct error *error = http_client__post(outbox->client, upload->url, &upload->body, &reply);
	bool may_pass = error || reply.status == HTTP_TIMEOUT || reply.status == HTTP_BUSY ||
			reply.status >= HTTP_FAULT;

	if (reply.status >= HTTP_OK && reply.status < HTTP_REDIRECT) {
		free(TAKE(outbox->trouble));
		outbox->backoff = 0;
		count(outbox, upload, &outbox->totals.sent);
		return;
	}
	if (!error)
		error = error__new("the server answers with status %ld", reply.status);
	note_trouble(outbox, error__message(error), may_pass);
	if (may_pass)
		back_off(outbox, reply.retry_after);
	/* One that the server always fails on must not hold up the others for ever. */
	if (!may_pass || outbox->backoff == LONGEST_BACKOFF)
		count(outbox, upload, &outbox->totals.dropped);
}

static void send_until_finished(void *context)
{
	struct outbox *outbox = context;
	struct upload upload = { 0 };

	while (await_turn(outbox, &upload))
		try_to_send(outbox, &upload);
	if (upload.url)
		count(outbox, &upload, &outbox->totals.dropped);
}

struct error *outbox__new(const struct words *headers, struct feedback *feedback,
			  struct outbox **result)
{
	AUTO(outbox) struct outbox *outbox = NEW(struct outbox);

	outbox->feedback = feedback;
	outbox->deadline = NEVER;
	pthread_mutex_init(&outbox->lock, NULL);
	condition__init(&outbox->changed);
	TRY(http_client__new(headers, &outbox->deadline, &outbox->client));
	*result = TAKE(outbox);
	return NULL;
}

/* The thread starts only now, so that the command is forked from a process that has no other. */
void outbox__add(struct outbox *outbox, char *url, struct strbuf *body)
{
	if (!outbox->sender.running)
		feedback__warn_of(outbox->feedback,
				  worker__start(&outbox->sender, send_until_finished, outbox));

	HOLD(&outbox->lock);

	while (outbox->waiting.len == MOST_REQUESTS ||
	       (outbox->waiting.len && outbox->bytes + body->len > MOST_BYTES)) {
		drop_oldest(outbox);
		if (!(outbox->totals.dropped & (outbox->totals.dropped - 1)))
			feedback__warn(outbox->feedback,
				       "--push: the queue is full; %" PRIu64 " dropped so far",
				       outbox->totals.dropped);
	}
	vec__push(&outbox->waiting, (struct upload){ url, *body });
	outbox->bytes += body->len;
	*body = (struct strbuf){ 0 };
	pthread_cond_signal(&outbox->changed);
}

struct outbox_totals outbox__finish(struct outbox *outbox)
{
	pthread_mutex_lock(&outbox->lock);
	outbox->deadline = clock__now() + TIME_TO_FINISH;
	pthread_cond_signal(&outbox->changed);
	pthread_mutex_unlock(&outbox->lock);
	worker__join(&outbox->sender);
	while (outbox->waiting.len)
		drop_oldest(outbox);
	return outbox->totals;
}

void outbox__free(struct outbox *outbox)
{
	if (!outbox)
		return;
	outbox__finish(outbox);
	http_client__free(outbox->client);
	vec__free(&outbox->waiting);
	free(outbox->trouble);
	free(outbox);
}
