#include "util/profile/watched.h"

#include "util/base/text.h"

struct time_range header__watched_range(const struct header *header)
{
	const struct coverage *coverage = &header->coverage;

	if (coverage->start_time && coverage->end_time > coverage->start_time)
		return (struct time_range){ coverage->start_time, coverage->end_time };
	return (struct time_range){ header->first_sample_time, header->last_sample_time };
}

static bool names_a_target(const char *word)
{
	static const char *const options[] = { "--pid", "--tid", "--all-cpus", "--cpu", "--uid" };

	array__for_each(option, options)
		if (text__starts_with(word, *option))
			return true;
	/* Letters that take no value may come first, as in -ga. */
	word += *word == '-' ? 1 + strspn(word + 1, "bdgiNqsTvW") : strlen(word);
	return *word && strchr("aCptu", *word);
}

bool header__was_attached(const struct header *header)
{
	bool has_target = false;

	if (header->coverage.kind != COVERS_UNKNOWN)
		return header->coverage.kind != COVERS_COMMAND;
	/* perf does not say, but it starts a command's events at its exec. */
	vec__for_each(event, &header->events)
		if (event->attr.enable_on_exec)
			return false;
	vec__for_each(word, &header->command_line)
		has_target |= names_a_target(*word);
	return has_target;
}
