#include "ui/stdio/script-records.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "util/base/text.h"

bool shown_records__have(const struct shown_records *shown, const struct record *record)
{
	switch (record->kind) {
	case RECORD_MAPPING:
		return shown->maps;
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
		return shown->tasks;
	case RECORD_SWITCH:
		return shown->switches;
	case RECORD_LOST:
		return shown->losses;
	case RECORD_CGROUP:
		return shown->cgroups;
	default:
		return false;
	}
}

static void put_identity(const struct file_identity *identity, struct strbuf *out)
{
	if (identity->build_id.size)
		strbuf__printf(out, " <%s>", build_id__text(&identity->build_id).hex);
	else
		strbuf__printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, identity->major,
			       identity->minor, identity->inode, identity->generation);
}

static void put_mapping(const struct record *record, struct strbuf *out)
{
	const struct mapping *map = &record->mapping;

	strbuf__printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (int)record->pid,
		       (int)record->tid, map->start, map->size, map->pgoff);
	if (record->bytes->type == PERF_RECORD_MMAP2) {
		put_identity(&map->identity, out);
		strbuf__printf(out, "]: %c%c%c%c ", map->protection & PROT_READ ? 'r' : '-',
			       map->protection & PROT_WRITE ? 'w' : '-',
			       map->protection & PROT_EXEC ? 'x' : '-',
			       map->flags & MAP_SHARED ? 's' : 'p');
	} else {
		strbuf__printf(out, "]: %c ", map->executable ? 'x' : 'r');
	}
	text__escape(out, map->path);
}

static void put_switch(const struct record *record, struct strbuf *out)
{
	bool leaves = record->context_switch.out;
	const int32_t *other = (const void *)(record->bytes + 1);

	strbuf__printf(out, " %-3s %-7s", leaves ? "OUT" : "IN",
		       leaves && record->context_switch.preempted ? "preempt" : "");
	if (record->bytes->type == PERF_RECORD_SWITCH_CPU_WIDE &&
	    record->bytes->size >= sizeof(*record->bytes) + 2 * sizeof(*other))
		strbuf__printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev", other[0],
			       other[1]);
}

void script__put_record(const struct record *record, struct strbuf *out)
{
	strbuf__printf(out, "PERF_RECORD_%s", record__type_name(record->bytes->type));
	switch (record->kind) {
	case RECORD_MAPPING:
		put_mapping(record, out);
		break;
	case RECORD_COMM:
		strbuf__puts(out, record->comm.exec ? " exec: " : ": ");
		text__escape(out, record->comm.name);
		strbuf__printf(out, ":%d/%d", (int)record->pid, (int)record->tid);
		break;
	case RECORD_SWITCH:
		put_switch(record, out);
		break;
	case RECORD_LOST:
		strbuf__printf(out, " lost %" PRIu64, record->lost.count);
		break;
	case RECORD_CGROUP:
		strbuf__printf(out, " cgroup: %" PRIu64 " ", record->cgroup.id);
		text__escape(out, record->cgroup.path);
		break;
	default:
		strbuf__printf(out, "(%d:%d):(%d:%d)", (int)record->pid, (int)record->tid,
			       (int)record->fork.parent_pid, (int)record->fork.parent_tid);
	}
}

static void put_sample(const struct record *record, struct strbuf *out)
{
	const struct sample *sample = &record->sample;

	strbuf__printf(out,
		       "PERF_RECORD_SAMPLE(IP, %#x): %d/%d: %#" PRIx64 " period: %" PRIu64
		       " addr: %#" PRIx64,
		       record->bytes->misc, (int)record->pid, (int)record->tid, sample->ip,
		       sample->period, sample->addr);
	if (sample->callchain_length)
		strbuf__printf(out, "\n... FP chain: nr:%u", sample->callchain_length);
	for (uint32_t i = 0; i < sample->callchain_length; i++)
		strbuf__printf(out, "\n..... %2u: %016" PRIx64, i, sample->callchain[i]);
	if (sample->user_stack)
		strbuf__printf(out, "\n... ustack: size %u", sample->user_stack_size);
}

struct error *records__dump(struct reader *reader)
{
	static const struct shown_records described = { true, true, true, true, true };
	SCOPED(strbuf) struct strbuf text = { 0 };
	const struct record *record;

	while (!ferror(stdout)) {
		TRY(reader__next(reader, &record));
		if (!record)
			break;
		strbuf__clear(&text);
		if (record->kind == RECORD_SAMPLE)
			put_sample(record, &text);
		else if (shown_records__have(&described, record))
			script__put_record(record, &text);
		else
			strbuf__printf(&text, "PERF_RECORD_%s",
				       record__type_name(record->bytes->type) ?: "UNKNOWN");
		printf("%" PRIu64 " [%#x]: %s\n", record->time, record->bytes->size,
		       strbuf__text(&text));
	}
	return NULL;
}
