#include "util/record/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "util/base/parse.h"
#include "util/base/text.h"

enum { LONGEST_LINE = 64 };

static const char *const command_names[] = {
	[CONTROL_ENABLE] = "enable", [CONTROL_DISABLE] = "disable", [CONTROL_SNAPSHOT] = "snapshot",
	[CONTROL_STOP] = "stop",     [CONTROL_PING] = "ping",
};

struct control {
	int commands, acks;
	struct strbuf line;
	struct feedback *feedback;
};

/* Open for both, a FIFO neither waits for its other end nor ends when that is closed. */
static struct error *open_fifo(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status) || !S_ISFIFO(status.st_mode))
		return error__new("%s is not a FIFO; make it with mkfifo", path);
	*fd = open(path, O_RDWR | O_CLOEXEC);
	return *fd < 0 ? error__system(errno, "cannot open %s", path) : NULL;
}

static struct error *copy_descriptor(const char *text, int *fd)
{
	uint64_t number;

	TRY(parse__number(text, INT32_MAX, &number));
	*fd = fcntl((int)number, F_DUPFD_CLOEXEC, (int)number);
	return *fd < 0 ? error__system(errno, "descriptor %s", text) : NULL;
}

struct error *control__open(const char *spec, struct feedback *feedback, struct control **result)
{
	AUTO(control) struct control *control = NEW(struct control);
	SCOPED(words) struct words ends = { 0 };
	bool by_path = text__starts_with(spec, "fifo:");
	struct error *(*open_end)(const char *, int *) = by_path ? open_fifo : copy_descriptor;

	*control = (struct control){ -1, -1, .feedback = feedback };
	if (by_path || text__starts_with(spec, "fd:"))
		words__split(&ends, strchr(spec, ':') + 1, ",");
	if (!ends.len || ends.len > 2)
		return error__new("'%s' is neither fifo:COMMANDS[,ACKS] nor fd:COMMANDS[,ACKS]",
				  spec);
	TRY(open_end(ends.items[0], &control->commands));
	if (ends.len == 2)
		TRY(open_end(ends.items[1], &control->acks));
	*result = TAKE(control);
	return NULL;
}

void control__free(struct control *control)
{
	if (!control)
		return;
	cleanup__close(&control->commands);
	cleanup__close(&control->acks);
	strbuf__deinit(&control->line);
	free(control);
}

int control__fd(const struct control *control)
{
	return control->commands;
}

void control__warn_of(struct control *control, struct error *error)
{
	feedback__warn_of(control->feedback, error__wrap(error, "--control"));
}

/* A descriptor's flags are shared with whoever gave it to us, so it may have to stay blocking. */
static bool is_ready(int fd, short event)
{
	return poll(&(struct pollfd){ fd, event, 0 }, 1, 0) > 0;
}

static bool take_line(struct control *control, enum control_command *command)
{
	AUTO_FREE char *line = strbuf__take(&control->line);
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	size_t found;

	if (!*line)
		return false;

	struct error *error = parse__choice(text__printable(&scratch, line), command_names,
					    ARRAY_SIZE(command_names), "command", &found);

	*command = error ? CONTROL_PING : (enum control_command)found;
	control__warn_of(control, error);
	return true;
}

/* Programs in C often write the string's terminator too. */
bool control__next(struct control *control, enum control_command *command)
{
	for (int i = 0; i < PIPE_BUF && is_ready(control->commands, POLLIN); i++) {
		char byte = '\0';

		if (read(control->commands, &byte, 1) <= 0)
			cleanup__close(&control->commands);
		if (strchr("\r\n", byte) && take_line(control, command))
			return true;
		if (!strchr("\r\n \t", byte) && control->line.len < LONGEST_LINE)
			strbuf__putc(&control->line, byte);
	}
	return false;
}

/* The terminator is part of it, as in perf. */
void control__acknowledge(struct control *control)
{
	static const char ack[] = "ack\n";

	if (is_ready(control->acks, POLLOUT) && write(control->acks, ack, sizeof(ack)) < 0)
		cleanup__close(&control->acks);
}
