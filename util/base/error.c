#include "util/base/error.h"

#include <string.h>

#include "util/base/mem.h"

struct error {
	char *message;
	int code;
};

static struct error *with_message(struct error *error, char *message)
{
	free(error->message);
	error->message = message;
	return error;
}

struct error *error__new(const char *format, ...)
{
	return with_message(NEW(struct error), FORMAT_ARGUMENTS(format));
}

struct error *error__system(int code, const char *format, ...)
{
	AUTO_FREE char *subject = FORMAT_ARGUMENTS(format);
	struct error *error = error__new("%s: %s", subject, strerror(code));

	error->code = code;
	return error;
}

struct error *error__wrap(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;

	AUTO_FREE char *subject = FORMAT_ARGUMENTS(format);

	return with_message(error, mem__printf("%s: %s", subject, error->message));
}

struct error *error__advise(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;

	AUTO_FREE char *advice = FORMAT_ARGUMENTS(format);

	return with_message(error, mem__printf("%s; %s", error->message, advice));
}

struct error *error__first(struct error *earlier, struct error *later)
{
	if (!earlier)
		return later;
	error__free(later);
	return earlier;
}

const char *error__message(const struct error *error)
{
	return error->message;
}

int error__code(const struct error *error)
{
	return error->code;
}

void error__free(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error);
}
