/*
 * Markers (USDT, or SDT in perf's words) are places that a program's authors have named for tracers
 * with <sys/sdt.h>. A note in the file gives each one's address and arguments, and stays when the
 * file is stripped. Where a marker has a semaphore, the program works its arguments out only while
 * the kernel has raised that for a probe.
 */
#pragma once

#include "util/base/parse.h"
#include "util/probe/image.h"
#include "util/probe/spec.h"

/* Its strings last as long as the file's Elf. */
struct marker {
	const char *provider, *name;
	const char *arguments; /* such as "8@%rdi -4@12(%rsp)" */
	uint64_t address, semaphore; /* the latter may be 0 */
};

struct markers VEC_MEMBERS(struct marker);

/* Appends those that @point names. Finding none is an error. */
struct error *markers__find(struct markers *markers, const struct image *image,
			    const struct probe_point *point);

/* Appends "sdt_PROVIDER:NAME" for each marker of the file at @path that @names lacks. */
struct error *marker_names__add_file(struct words *names, const char *path);

/*
 * Appends, in the kernel's syntax, the arguments that @spec asks for, or else all as arg1 and so
 * on. With @guess_text, each that could be an address is also fetched as a string, named with
 * GUESSED_TEXT_SUFFIX.
 */
struct error *marker__fetch_arguments(const struct marker *marker, struct image *image,
				      const struct probe_spec *spec, bool guess_text,
				      struct feedback *feedback, struct strbuf *out);
