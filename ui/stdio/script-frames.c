#include "ui/stdio/script-frames.h"

#include <inttypes.h>

#include "util/symbol/demangle.h"
#include "util/symbol/kinds.h"

static inline bool steps_back(const struct frame *frame, unsigned int fields)
{
	return fields & UNWOUND && frame->is_return && !frame__is_truncation(frame) &&
	       frame->cpumode == PERF_RECORD_MISC_USER;
}

static void put_symbol(struct frame_writer *writer, const struct frame *frame,
		       const struct function *function, const struct function *outer,
		       unsigned int fields)
{
	struct dso *dso = profile__dso(writer->profile, frame->dso);
	struct strbuf *out = &writer->scratch;

	const struct symbol *symbol = outer->mangled ?
					      profile__symbol_at(writer->profile, frame, outer) :
					      NULL;
	const char *name = function->mangled || function->kind == FUNCTION_MARK ? function->name :
										  "[unknown]";
	bool has_offset = fields & FIELD_SYMOFF && symbol && !dso__traits(dso)->is_source;

	/* An offset counts from the part that it is in, so that part is named. */
	if (has_offset && function == outer && symbol->name[name__whole_length(symbol->name)] &&
	    !dso__traits(dso)->generated)
		name = profile__keep(writer->profile, dso__demangle(dso, symbol->name));
	strbuf__printf(out, " %s", name);
	if (has_offset)
		strbuf__printf(out, "+0x%" PRIx64,
			       dso__address(dso, frame->offset) + frame->is_return -
				       steps_back(frame, fields) - symbol->start);
}

static void describe_site(struct frame_writer *writer, uint32_t handle, uint32_t level,
			  unsigned int fields)
{
	struct profile *profile = writer->profile;
	const struct frame *frame = &profile->frames.items[handle];
	struct frame_sites sites = writer->naming->frames.items[handle];
	const struct site *site = profile__site(profile, sites.sites[level]);
	const struct site *outer = profile__site(profile, sites.sites[sites.count - 1]);
	const struct function *function = profile__function(profile, site->function);
	struct dso *dso = profile__dso(profile, frame->dso);
	struct strbuf *out = &writer->scratch;

	if (fields & FIELD_SYM)
		put_symbol(writer, frame, function, profile__function(profile, outer->function),
			   fields);
	if (fields & (FIELD_DSO | FIELD_DSOFF) && !function->inlined) {
		strbuf__printf(out, " (%s",
			       profile__keep(profile, dso ? dso__path(dso) : "[unknown]"));
		if (fields & FIELD_DSOFF && dso)
			strbuf__printf(out, "+0x%" PRIx64,
				       dso__address(dso, frame->offset) + frame->is_return -
					       steps_back(frame, fields));
		strbuf__putc(out, ')');
	}
	strbuf__puts(out, function__suffix(function));
	if (fields & FIELD_SRCLINE && site->file)
		strbuf__printf(out, "\n  %s:%u", profile__shown_path(profile, site->file),
			       site->line);
	else if (fields & FIELD_SRCLINE && dso)
		strbuf__printf(out, "\n  %s[%" PRIx64 "]", function->dso_name,
			       dso__address(dso, frame->offset));
}

static bool ends_stack(const struct frame_writer *writer, uint32_t frame)
{
	struct frame_sites sites = writer->naming->frames.items[frame];
	const struct site *outer = profile__site(writer->profile, sites.sites[sites.count - 1]);

	vec__for_each(name, writer->last_functions)
		if (profile__function_answers_to(
			    writer->profile, profile__function(writer->profile, outer->function),
			    *name))
			return true;
	return false;
}

struct frame_text frame_writer__describe(struct frame_writer *writer, uint32_t frame,
					 unsigned int fields)
{
	uint32_t count = writer->naming->frames.items[frame].count;
	struct dso *dso = profile__dso(writer->profile, writer->profile->frames.items[frame].dso);
	struct strbuf *text = &writer->scratch;

	strbuf__clear(text);
	for (uint32_t level = 0; level < count; level++) {
		strbuf__puts(text, level ? "\n\t" : "");
		describe_site(writer, frame, level, fields);
	}
	return (struct frame_text){ arena__strdup(&writer->texts, strbuf__text(text)),
				    text->len,
				    fields,
				    count > 1,
				    steps_back(&writer->profile->frames.items[frame], fields),
				    dso && dso__traits(dso)->is_source,
				    ends_stack(writer, frame) };
}

void frame_writer__deinit(struct frame_writer *writer)
{
	arena__deinit(&writer->texts);
	strbuf__deinit(&writer->scratch);
}
