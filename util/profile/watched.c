#include "util/profile/watched.h"

#include "util/base/text.h"

struct time_range header__watched_range(const struct header *header)
{
	const struct coverage *coverage = &header->coverage;

	if (coverage->start_time && coverage->end_time > coverage->start_time)
		return (struct time_range){ coverage->start_time, coverage->end_time };
	return (struct time_range){ header->first_sample_time, header->last_sample_time };
}

uint64_t header__time_watched(const struct header *header, uint64_t start, uint64_t end)
{
	return end - start - paused_time__within(&header->coverage.paused, start, end);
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

enum stack_method header__stack_method(const struct header *header,
				       const struct perf_event_attr *attr)
{
	bool unwinds = header->version && text__starts_with(header->version, "profiler");
	const char *before = "";

	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		return STACKS_COPIED;
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return STACKS_BY_BRANCHES;
	/* What we unwound is stored as the kernel's own chains are, so only the options tell. */
	vec__for_each(word, &header->command_line) {
		unwinds &= !text__starts_with(*word, "--call-graph=fp") &&
			   !(text__starts_with(before, "--call") && text__starts_with(*word, "fp"));
		before = *word;
	}
	return unwinds ? STACKS_UNWOUND : STACKS_BY_POINTERS;
}
