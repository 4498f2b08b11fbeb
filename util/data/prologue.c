#include "util/data/prologue.h"

#include <inttypes.h>

#include "util/data/features.h"

/* No kernel's attr comes near this, so more means the wrong byte order or damage. */
enum { LARGEST_ATTR = 4096 };

#define CUT_SHORT "is cut short"

static struct file_section read_section(struct scanner *in)
{
	struct file_section section;

	section.offset = scanner__u64(in);
	section.size = scanner__u64(in);
	return section;
}

static struct scanner contents(struct scanner file, struct file_section section)
{
	return scanner__at(file, section.offset, section.size);
}

static bool has_feature(const struct file_header *layout, unsigned int id)
{
	return layout->features[id / 64] >> id % 64 & 1;
}

/* The bitmap is made of the writer's longs. Every perf that has one sets the host name. */
static void read_feature_bits(struct file_header *layout, struct scanner *in)
{
	array__for_each(word, layout->features)
		*word = scanner__u64(in);
	if (in->swapped && !has_feature(layout, FEATURE_HOSTNAME) &&
	    has_feature(layout, FEATURE_HOSTNAME + 32))
		array__for_each(word, layout->features)
			*word = *word << 32 | *word >> 32;
}

static struct error *read_layout(struct file_header *layout, struct scanner in)
{
	layout->magic = scanner__u64(&in);
	layout->size = scanner__u64(&in);
	layout->attr_size = scanner__u64(&in);
	layout->attrs = read_section(&in);
	layout->data = read_section(&in);
	layout->event_types = read_section(&in);
	if (layout->size >= sizeof(*layout))
		read_feature_bits(layout, &in);
	if (in.overrun)
		return error__new(CUT_SHORT ", within its header");
	if (layout->attr_size < sizeof(struct file_section) + PERF_ATTR_SIZE_VER0 ||
	    layout->attr_size > LARGEST_ATTR)
		return error__new("is damaged: no event takes %" PRIu64 " bytes",
				  layout->attr_size);
	return NULL;
}

static struct error *read_events(struct header *header, const struct file_header *layout,
				 struct scanner file)
{
	struct scanner attrs = contents(file, layout->attrs);
	uint64_t id_bytes = 0;

	while (attrs.left >= layout->attr_size) {
		struct perf_event_attr attr =
			event_attr__read(&attrs, layout->attr_size - sizeof(struct file_section));
		struct scanner ids = contents(file, read_section(&attrs));

		id_bytes += ids.left;
		if (ids.overrun || id_bytes > file.left)
			return error__new("is damaged: an event's ids lie outside the file");
		header__read_event(header, &attr, ids);
	}
	if (attrs.overrun)
		return error__new(CUT_SHORT ", within its list of events");
	return header->events.len ? NULL : error__new("is damaged: it lists no events");
}

/* Tells whether there is one. */
static bool read_preamble(struct header *header, const struct file_header *layout,
			  struct scanner file)
{
	uint64_t start = layout->attrs.offset + layout->attrs.size;
	struct scanner in = scanner__at(file, start, layout->data.offset - start);

	if (scanner__u64(&in) != PREAMBLE_MAGIC || scanner__u64(&in) < PREAMBLE_VERSION)
		return false;
	for (uint64_t id; (id = scanner__u64(&in));)
		feature__read(id, header, scanner__part(&in, scanner__u64(&in)));
	return true;
}

static void read_features(struct file_prologue *prologue, struct header *header,
			  const struct file_header *layout, struct scanner file)
{
	struct scanner table = file;

	scanner__take(&table, layout->data.offset);
	scanner__take(&table, layout->data.size);
	for (unsigned int id = 0; id < FEATURE_BITS; id++) {
		if (!has_feature(layout, id))
			continue;

		struct scanner section = contents(file, read_section(&table));

		if (table.overrun || section.overrun)
			prologue->trouble = CUT_SHORT;
		else if (!feature__read(id, header, section))
			prologue->has_damaged_feature = true;
	}
	if (table.overrun)
		prologue->trouble = CUT_SHORT;
}

static struct error *read_file_mode(struct file_prologue *prologue, struct stream *stream,
				    struct header *header)
{
	struct input *input = &stream->input;
	struct file_header layout = { 0 };

	input__want(input, SIZE_MAX); /* its parts come in no useful order */

	struct scanner file = { input->next, input->end - input->next, stream->swapped, false };

	TRY(read_layout(&layout, file));
	TRY(read_events(header, &layout, file));
	prologue->unfinished = read_preamble(header, &layout, file) &&
			       !has_feature(&layout, FEATURE_EVENT_NAMES);
	prologue->is_directory = has_feature(&layout, FEATURE_DIRECTORY);

	uint64_t start = MIN(layout.data.offset, file.left), size = layout.data.size;
	bool never_sized = !size && !has_feature(&layout, FEATURE_EVENT_NAMES);

	/* perf sets its features' bits at the start, and the size of its data at the end. */
	if (!size && !never_sized && !prologue->is_directory) {
		struct scanner table = scanner__at(file, start, sizeof(struct file_section));

		never_sized = contents(file, read_section(&table)).overrun || table.overrun;
	}
	if (prologue->unfinished || never_sized)
		prologue->trouble =
			"was not finished: its recorder was killed, or is still running";
	else
		read_features(prologue, header, &layout, file);
	if (never_sized || size > file.left - start)
		size = file.left - start;
	input->next += start;
	input->end = input->next + size;
	return NULL;
}

struct error *file_prologue__read(struct file_prologue *prologue, struct stream *stream,
				  struct header *header)
{
	struct input *input = &stream->input;
	uint64_t words[PIPE_HEADER_SIZE / sizeof(uint64_t)] = { 0 };
	bool whole = input__want(input, sizeof(words));

	if (input->read_error)
		return error__system(input->read_error, "cannot be read");
	if (input->next == input->end)
		return error__new("is empty");
	memcpy(words, input->next, whole ? sizeof(words) : (size_t)(input->end - input->next));
	if (!memcmp(words, OLD_FILE_MAGIC, sizeof(words[0])))
		stream->swapped = words[1] > UINT32_MAX;
	else if (words[0] == FILE_MAGIC || words[0] == bswap_64(FILE_MAGIC))
		stream->swapped = words[0] != FILE_MAGIC;
	else
		return error__new("is not a recording: it does not start with PERFILE2");
	if (!whole)
		return error__new(CUT_SHORT ", within its header");

	prologue->pipe_mode = (stream->swapped ? bswap_64(words[1]) : words[1]) == sizeof(words);
	if (!prologue->pipe_mode)
		return read_file_mode(prologue, stream, header);
	input->next += sizeof(words);
	return NULL;
}
