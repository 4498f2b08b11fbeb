#include "ui/stdio/header.h"

#include <inttypes.h>
#include <time.h>

#include "util/base/text.h"

/* @names has a blank between the names of the bits, from the lowest up. */
static void print_bits(FILE *out, const char *label, uint64_t bits, const char *names)
{
	const char *separator = "";

	if (bits)
		fprintf(out, ", %s: ", label);
	for (uint64_t bit = 1; bit && bit <= bits; bit <<= 1) {
		int length = (int)strcspn(names, " ");

		if (bits & bit && length)
			fprintf(out, "%s%.*s", separator, length, names);
		else if (bits & bit)
			fprintf(out, "%s%#" PRIx64, separator, bit);
		if (bits & bit)
			separator = "|";
		names += length + !!names[length];
	}
}

static void print_field(FILE *out, const char *name, uint64_t value)
{
	if (value)
		fprintf(out, ", %s: %" PRIu64, name, value);
}

#define PRINT_FIELD(name) print_field(out, #name, attr->name)

static void print_attr(FILE *out, const struct perf_event_attr *attr)
{
	fprintf(out, "type: %u, size: %u, config: %#llx, { sample_period, sample_freq }: %llu",
		attr->type, attr->size, attr->config, attr->sample_period);
	print_bits(out, "sample_type", attr->sample_type,
		   "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK "
		   "REGS_USER STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR "
		   "PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT");
	print_bits(out, "read_format", attr->read_format,
		   "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST");
	PRINT_FIELD(disabled);
	PRINT_FIELD(inherit);
	PRINT_FIELD(pinned);
	PRINT_FIELD(exclusive);
	PRINT_FIELD(exclude_user);
	PRINT_FIELD(exclude_kernel);
	PRINT_FIELD(exclude_hv);
	PRINT_FIELD(exclude_idle);
	PRINT_FIELD(mmap);
	PRINT_FIELD(comm);
	PRINT_FIELD(freq);
	PRINT_FIELD(enable_on_exec);
	PRINT_FIELD(task);
	PRINT_FIELD(precise_ip);
	PRINT_FIELD(mmap_data);
	PRINT_FIELD(sample_id_all);
	PRINT_FIELD(exclude_host);
	PRINT_FIELD(exclude_guest);
	PRINT_FIELD(exclude_callchain_kernel);
	PRINT_FIELD(exclude_callchain_user);
	PRINT_FIELD(mmap2);
	PRINT_FIELD(comm_exec);
	PRINT_FIELD(use_clockid);
	PRINT_FIELD(context_switch);
	PRINT_FIELD(ksymbol);
	PRINT_FIELD(bpf_event);
	PRINT_FIELD(build_id);
	PRINT_FIELD(branch_sample_type);
	PRINT_FIELD(sample_regs_user);
	PRINT_FIELD(sample_stack_user);
	PRINT_FIELD(clockid);
}

static void print_text(FILE *out, const char *label, const char *text)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	if (text)
		fprintf(out, "# %s : %s\n", label, text__printable(&scratch, text));
}

static void print_number(FILE *out, const char *label, uint64_t number, const char *unit)
{
	if (number)
		fprintf(out, "# %s : %" PRIu64 "%s\n", label, number, unit);
}

static void print_time(FILE *out, const char *label, uint64_t time)
{
	fprintf(out, "# %s : %" PRIu64 ".%06" PRIu64 "\n", label, time / NSEC_PER_SEC,
		time % NSEC_PER_SEC / NSEC_PER_USEC);
}

static void print_date(FILE *out, uint64_t nanoseconds)
{
	time_t seconds = (time_t)(nanoseconds / NSEC_PER_SEC);
	char date[64];
	struct tm local;

	if (seconds && localtime_r(&seconds, &local) &&
	    strftime(date, sizeof(date), "%a %b %e %T %Y", &local))
		print_text(out, "captured on   ", date);
}

void header__write(const struct header *header, FILE *out)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	fputs("# ========\n", out);
	print_date(out, header->wall_clock_ns ?: header->written_ns);
	print_text(out, "hostname", header->hostname);
	print_text(out, "os release", header->os_release);
	print_text(out, "perf version", header->version);
	print_text(out, "arch", header->arch);
	print_number(out, "nrcpus online", header->cpus_online, "");
	print_number(out, "nrcpus avail", header->cpus_available, "");
	print_text(out, "cpudesc", header->cpu_description);
	print_text(out, "cpuid", header->cpuid);
	print_number(out, "total memory", header->total_memory_kb, " kB");
	vec__for_each(word, &header->command_line)
		strbuf__printf(&text, "%s%s", text.len ? " " : "", *word);
	print_text(out, "cmdline", text.len ? strbuf__text(&text) : NULL);
	vec__for_each(event, &header->events) {
		fprintf(out, "# event : name = %s, ", text__printable(&text, event->name));
		print_attr(out, &event->attr);
		putc('\n', out);
	}
	if (header->last_sample_time) {
		print_time(out, "time of first sample", header->first_sample_time);
		print_time(out, "time of last sample", header->last_sample_time);
		fprintf(out, "# sample duration : %10.3f ms\n",
			(double)(header->last_sample_time - header->first_sample_time) /
				NSEC_PER_MSEC);
	}
	if (header->compression_level)
		fprintf(out, "# compressed : Zstd, level = %u, ratio = %u\n",
			header->compression_level, header->compression_ratio);
	fputs("# ========\n#\n", out);
}

void header__print(const struct header *header)
{
	header__write(header, stdout);
}

void event_attr__print(const struct perf_event_attr *attr)
{
	print_attr(stdout, attr);
}
