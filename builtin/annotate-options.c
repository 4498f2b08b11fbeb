#include "builtin/annotate-options.h"

#include <errno.h>
#include <sys/stat.h>

static struct error *parse_syntax(void *field, const char *value)
{
	bool *intel = field;

	*intel = !strcmp(value, "intel");
	if (!*intel && strcmp(value, "att"))
		return error__new("'%s' is neither att nor intel", value);
	return NULL;
}

static struct error *parse_source_dir(void *field, const char *value)
{
	struct stat status;

	if (stat(value, &status))
		return error__system(errno, "%s", value);
	if (!S_ISDIR(status.st_mode))
		return error__new("%s is not a directory", value);
	return option__repeated(field, value);
}

static struct error *parse_source_map(void *field, const char *value)
{
	if (value[0] == '=' || !strchr(value, '='))
		return error__new("'%s' is not of the form OLD=NEW", value);
	return option__repeated(field, value);
}

#define ARG(...) OPTION_FIELD(struct annotate_config, __VA_ARGS__)

const struct option_spec annotate_options[] = {
	{ 'M', "disassembler-style", "STYLE", "x86 syntax: att (the default) or intel",
	  ARG(intel_syntax, parse_syntax) },
	{ 0, "asm-raw", NULL, "also the bytes of each instruction", ARG(shows_bytes),
	  .rare = true },
	{ 0, "objdump", "PATH", "disassemble with this objdump, GNU's or LLVM's", ARG(objdump) },
	{ 0, "source-dir", "DIR", "look for source files under DIR (may be repeated)",
	  ARG(source_dirs, parse_source_dir) },
	{ 0, "source-map", "OLD=NEW", "sources built under OLD are now under NEW (may be repeated)",
	  ARG(source_maps, parse_source_map) },
	{ 0, "prefix", "DIR", "put DIR before the paths of source files", ARG(prefix) },
	{ 0, "prefix-strip", "N", "with --prefix, first take N directories off each path",
	  ARG(prefix_strip) },
	{ 0 },
};
