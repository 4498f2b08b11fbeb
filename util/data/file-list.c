/*
 * An entry is a record header, a pid, a build id with its size, and a padded path. Ours go on with
 * an extension, which perf takes for more padding. A file with no build id gets no cpumode in the
 * record header, so that perf passes over it and does not wait for an id that will never match.
 */
#include "util/data/file-list.h"

#include <limits.h>

#include "util/data/format.h"

#define EXTENSION_MAGIC UINT32_C(0x464f5250) /* "PROF" if little-endian */

enum {
	EXTENSION_VERSION = 2,
	FIRST_VERSION_WITH_LAYOUT = 2,
	MISC_HAS_ID_SIZE = 1 << 15,
	ID_FIELD_SIZE = 24,
};

static struct build_id read_id(struct scanner *in, bool has_size)
{
	uint8_t field[ID_FIELD_SIZE] = { 0 };

	scanner__copy(in, field, sizeof(field));
	return build_id__from(field, has_size ? field[BUILD_ID_MAX_SIZE] : BUILD_ID_MAX_SIZE);
}

static void write_id(const struct build_id *id, struct strbuf *out)
{
	strbuf__add(out, id->bytes, BUILD_ID_MAX_SIZE);
	strbuf__putc(out, (char)id->size);
	strbuf__repeat(out, 0, ID_FIELD_SIZE - BUILD_ID_MAX_SIZE - 1);
}

/* Later versions may only add fields. */
static void read_extension(struct recorded_file *file, struct scanner *in)
{
	uint32_t version = scanner__u32(in) == EXTENSION_MAGIC ? scanner__u32(in) : 0;

	if (!version)
		return;
	file->cpumode = scanner__u32(in);
	file->identity.major = scanner__u32(in);
	file->identity.minor = scanner__u32(in);
	file->identity.inode = scanner__u64(in);
	file->identity.generation = scanner__u64(in);
	file->size = scanner__u64(in);
	file->since_ns = scanner__u64(in);
	file->cached_as = read_id(in, true);
	if (version >= FIRST_VERSION_WITH_LAYOUT)
		file->layout = scanner__u64(in);
}

static void write_extension(const struct recorded_file *file, struct strbuf *out)
{
	const struct file_identity *identity = &file->identity;
	uint32_t halves[] = { EXTENSION_MAGIC, EXTENSION_VERSION, file->cpumode, identity->major,
			      identity->minor };
	uint64_t words[] = { identity->inode, identity->generation, file->size, file->since_ns };

	strbuf__add(out, halves, sizeof(halves));
	strbuf__add(out, words, sizeof(words));
	write_id(&file->cached_as, out);
	strbuf__add_u64(out, file->layout);
}

void recorded_file__read(struct header *header, struct scanner *in)
{
	struct recorded_file file = { 0 };

	scanner__u32(in);

	uint16_t misc = scanner__u16(in);
	struct scanner entry = scanner__part(in,
					     scanner__u16(in) - sizeof(struct perf_event_header));

	file.cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	file.pid = scanner__u32(&entry);
	file.identity.build_id = read_id(&entry, misc & MISC_HAS_ID_SIZE);
	file.path = scanner__string(&entry);
	in->overrun |= entry.overrun;
	if (entry.overrun)
		return;
	scanner__take(&entry, -(strlen(file.path) + 1) % NAME_ALIGNMENT);
	read_extension(&file, &entry);
	header__add_file(header, &file);
}

void recorded_file__write(const struct recorded_file *file, struct strbuf *out)
{
	size_t start = out->len, length = strnlen(file->path, PATH_MAX - 1);
	struct perf_event_header entry = {
		.type = TYPE_BUILD_ID,
		.misc = MISC_HAS_ID_SIZE | (file->identity.build_id.size ? file->cpumode : 0),
	};

	strbuf__repeat(out, 0, sizeof(entry));
	strbuf__add(out, &file->pid, sizeof(file->pid));
	write_id(&file->identity.build_id, out);
	strbuf__add(out, file->path, length);
	strbuf__repeat(out, 0, roundup(length + 1, NAME_ALIGNMENT) - length);
	write_extension(file, out);
	entry.size = out->len - start;
	memcpy(out->items + start, &entry, sizeof(entry));
}
