#include "util/record/python/watch.h"

#include <inttypes.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/lock.h"
#include "util/base/parse.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/record/procfs.h"
#include "util/record/python/bpf.h"
#include "util/record/python/traced.h"
#include "util/record/rates.h"
#include "util/symbol/live.h"

enum { MOST_FILES = 100000 }; /* a build may run any number of new programs */

struct python_watch {
	const struct stage_context *context;
	bool is_in_use; /* the stage's own thread has seen @is_chosen, and so needs no lock */

	pthread_mutex_t lock; /* guards the rest */
	uint64_t start_time; /* 0 until then */
	struct intern_table files;
	VEC(struct python_interpreter *) interpreters; /* by file; NULL if it holds none */

	/* At most one of the two is left once @is_chosen. */
	struct python_bpf *bpf;
	struct python_traced *traced;
	bool is_chosen;
	struct error *failure; /* why there is neither, or so far why there is no BPF */
};

struct python_watch *python_watch__new(const struct stage_context *context)
{
	struct python_watch *watch = NEW(struct python_watch);

	watch->context = context;
	pthread_mutex_init(&watch->lock, NULL);
	return watch;
}

void python_watch__free(struct python_watch *watch)
{
	if (!watch)
		return;
	python_traced__free(watch->traced);
	python_bpf__free(watch->bpf);
	vec__for_each(interpreter, &watch->interpreters)
		python_interpreter__free(*interpreter);
	vec__free(&watch->interpreters);
	intern_table__deinit(&watch->files);
	error__free(watch->failure);
	free(watch);
}

/* An input that watches whole CPUs on behalf of a few tasks mostly fires in other programs. */
static bool samples_target(const struct stage_context *context, const struct evsel *input)
{
	return input->attr.sample_type & PERF_SAMPLE_STACK_USER && input->handles.len &&
	       (input->handles.items->tid >= 0 || target__is_system_wide(context->target));
}

static struct error *attach_bpf(struct python_watch *watch)
{
	const struct sampling *sampling = watch->context->sampling;

	TRY(python_bpf__new(watch->context->bpf_stubs, &watch->bpf));
	vec__for_each(evsel, &sampling->events.events)
		TRY(python_bpf__attach(watch->bpf, evsel));
	vec__for_each(input, &sampling->inputs.events)
		if (samples_target(watch->context, input))
			TRY(python_bpf__attach(watch->bpf, input));
	return NULL;
}

static void choose_reader(struct python_watch *watch)
{
	if (watch->is_chosen)
		return;
	watch->is_chosen = true;
	if (!watch->failure)
		watch->failure = python_bpf__load(watch->bpf,
						  rates__expected(watch->context->sampling));
	if (!watch->failure)
		return;
	python_bpf__free(TAKE(watch->bpf));

	AUTO(error) struct error *without_bpf = TAKE(watch->failure);

	watch->failure = error__advise(python_traced__new(watch->context, &watch->traced), "%s",
				       geteuid() ? "run as root" : error__message(without_bpf));
}

static bool is_python_script(const char *path)
{
	AUTO_CLOSE int fd = -1;
	char start[128] = "";

	return succeeded(file__open_regular(path, &fd, NULL)) &&
	       read(fd, start, sizeof(start) - 1) > 0 && text__starts_with(start, "#!") &&
	       strstr(start, "python");
}

static bool looks_like_python(const char *command)
{
	AUTO_FREE char *path = subprocess__find(command);

	return text__starts_with(text__basename(command), "python") ||
	       (path && is_python_script(path));
}

static bool runs_python(uint32_t pid)
{
	AUTO_FREE char *link = mem__printf("/proc/%u/exe", pid);
	AUTO_FREE char *program = realpath(link, NULL);

	return program && looks_like_python(program);
}

/* A guess, to get ready by. A miss costs the first few milliseconds, and a little more overhead. */
static bool expects_python(const struct stage_context *context)
{
	AUTO_VEC struct u32_vec pids = { 0 };

	if (target__command(context->target))
		return looks_like_python(target__command(context->target));
	if (!target__is_system_wide(context->target))
		target__list_processes(context->target, &pids);
	return pids.len && runs_python(pids.items[0]);
}

/* The kernel's samples of a traced thread are dropped, so more of them would only cost time. */
void python_watch__prepare(struct python_watch *watch)
{
	struct sampling *sampling = watch->context->sampling;

	if (geteuid() && !sampling->off_cpu && !sampling->switch_events &&
	    sampling__has_language_frames(sampling) && expects_python(watch->context))
		sampling->usual_frequency = sampling->usual_frequency ?: TRACED_FREQUENCY;
}

void python_watch__start(struct python_watch *watch)
{
	HOLD(&watch->lock);

	watch->start_time = clock__now();
	watch->failure = attach_bpf(watch);
	if (expects_python(watch->context))
		choose_reader(watch);
}

static const struct python_interpreter *find_interpreter(struct python_watch *watch,
							 const struct record *record)
{
	const struct mapping *mapping = &record->mapping;

	if (!watch->start_time || record->cpumode != PERF_RECORD_MISC_USER ||
	    !mapping->executable || !python_interpreter__may_be_at(mapping->path))
		return NULL;

	AUTO_FREE char *key = mem__printf("%s %" PRIu64 " %s",
					  build_id__text(&mapping->identity.build_id).hex,
					  mapping->identity.inode, mapping->path);
	uint32_t known = intern_table__find(&watch->files, key, strlen(key));

	if (known != NO_HANDLE)
		return watch->interpreters.items[known];

	AUTO(binary) struct binary *binary = live__open_mapped(record);
	struct python_interpreter *interpreter =
		binary ? python_interpreter__new(binary, mapping->path) : NULL;

	if (interpreter || (binary && watch->interpreters.len < MOST_FILES)) {
		intern_table__add_string(&watch->files, key);
		vec__push(&watch->interpreters, interpreter);
	}
	return interpreter;
}

/* An exec maps the program's code a moment before it notes where that is. */
static bool await_key(struct python_process_key *key, uint32_t pid)
{
	enum { PAUSE_US = 200, MOST_PAUSES = 10000 };

	for (int pauses = 0; !python_process_key__read(key, pid); pauses++) {
		if (!key->stack_start || pauses == MOST_PAUSES)
			return false;
		usleep(PAUSE_US);
	}
	return true;
}

static void follow(struct python_watch *watch, const struct record *record)
{
	const struct python_interpreter *interpreter = find_interpreter(watch, record);
	struct python_process_key key;

	if (!interpreter || interpreter->unsupported || !await_key(&key, record->pid))
		return;

	struct python_process process = python_interpreter__map(interpreter, &record->mapping);

	choose_reader(watch);
	if (watch->bpf)
		python_bpf__add_process(watch->bpf, &key, &process);
	else if (watch->traced)
		python_tracer__follow(python_traced__tracer(watch->traced), record->pid, &key,
				      &process);
}

void python_watch__follow(struct python_watch *watch, const struct record *mapping)
{
	HOLD(&watch->lock);

	follow(watch, mapping);
}

const struct python_interpreter *python_watch__interpreter(struct python_watch *watch,
							   const struct record *mapping)
{
	HOLD(&watch->lock);

	/* It came after /proc had been read, and before we were ready for it. */
	if (mapping->time && mapping->time < watch->start_time)
		follow(watch, mapping);
	return find_interpreter(watch, mapping);
}

static void read_if_blocked(struct python_watch *watch, struct python_reader *reader, uint32_t tid,
			    struct python_messages *messages)
{
	struct python_thread thread = { .tid = tid };
	struct python_process_key key;
	struct python_process process;
	struct task_status status;
	uint64_t time = clock__now(), pc, sp;

	if (!python_process_key__read(&key, tid) ||
	    !python_bpf__find_process(watch->bpf, &key, &process) ||
	    !procfs__status(tid, &status) || !procfs__blocked_at(tid, &pc, &sp))
		return;
	python_reader__guess_pointer(reader, &process, &thread, status.pid == tid, sp);
	python_reader__read(reader, &process, &thread, time, messages);
	vec__free(&thread.pages);
}

/* One that wakes meanwhile is read by BPF when it next blocks, and that later stack counts. */
void python_watch__read_blocked(struct python_watch *watch, struct python_inbox *inbox)
{
	HOLD(&watch->lock);

	if (!watch->is_chosen || !watch->bpf)
		return;

	AUTO(python_reader) struct python_reader *reader = python_reader__new();
	AUTO_VEC struct python_messages messages = { 0 };
	AUTO_VEC struct u32_vec tids = { 0 };
	const struct python_message *message;

	target__list_threads(watch->context->target, &tids);
	vec__for_each(tid, &tids)
		read_if_blocked(watch, reader, *tid, &messages);
	for (size_t next = 0, size; (message = python_messages__next(&messages, &next, &size));)
		python_inbox__receive(inbox, message, size);
}

void python_watch__collect(struct python_watch *watch, struct stage *stage,
			   struct python_inbox *inbox)
{
	pthread_mutex_lock(&watch->lock);
	watch->is_in_use = watch->is_chosen;
	pthread_mutex_unlock(&watch->lock);
	if (watch->is_in_use && watch->bpf)
		python_bpf__collect(watch->bpf, inbox);
	if (watch->is_in_use && watch->traced)
		python_traced__collect(watch->traced, stage, inbox);
}

bool python_watch__keeps(struct python_watch *watch, struct record *record)
{
	return !watch->is_in_use || !watch->traced || python_traced__keeps(watch->traced, record);
}

const struct python_stack *python_watch__stack(struct python_watch *watch,
					       struct python_inbox *inbox,
					       const struct record *record, const char **reason)
{
	if (!watch->is_in_use)
		return NULL;
	if (watch->failure)
		*reason = error__message(watch->failure);
	else if (watch->traced && !python_traced__took(record))
		*reason = python_traced__why_missing(watch->traced, record);
	else
		return python_inbox__stack_at(inbox, record->tid, record->time);
	return NULL;
}
