#include "util/base/feedback.h"

#include "util/base/mem.h"

void feedback__warn(struct feedback *feedback, const char *format, ...)
{
	AUTO_FREE char *message = FORMAT_ARGUMENTS(format);

	if (feedback)
		feedback->warn(feedback, message);
}

void feedback__warn_of(struct feedback *feedback, struct error *error)
{
	if (error)
		feedback__warn(feedback, "%s", error__message(error));
	error__free(error);
}

bool feedback__progress(struct feedback *feedback, const char *activity, uint64_t done,
			uint64_t total)
{
	return !feedback || feedback->progress(feedback, activity, done, total);
}

void feedback__progress_done(struct feedback *feedback)
{
	feedback__progress(feedback, NULL, 0, 0);
}
