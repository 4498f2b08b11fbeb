#include "builtin/symbol-options.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/symbol/dso.h"

/* Symbols are read lazily, so a mistyped path would otherwise show only as missing names. */
static struct error *parse_path(void *field, const char *value, bool directory)
{
	struct stat status;

	if (stat(value, &status))
		return error__system(errno, "%s", value);
	if (directory ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
		return error__new("%s is not a %s", value,
				  directory ? "directory" : "regular file");
	return option__string(field, value);
}

static struct error *parse_file(void *field, const char *value)
{
	return parse_path(field, value, false);
}

static struct error *parse_directory(void *field, const char *value)
{
	return parse_path(field, value, true);
}

#define ARG(...) OPTION_FIELD(struct symbol_config, __VA_ARGS__)

const struct option_spec symbol_options[] = {
	{ 0, "symfs", "DIR", "look for binaries and debug files under DIR",
	  ARG(symfs, parse_directory) },
	{ 'k', "vmlinux", "FILE", "the kernel's ELF image", ARG(vmlinux, parse_file) },
	{ 0, "ignore-vmlinux", NULL, "take no names from an image that -k has not given",
	  ARG(ignore_vmlinux), .rare = true },
	{ 0, "kallsyms", "FILE", "a copy of /proc/kallsyms", ARG(kallsyms, parse_file),
	  .rare = true },
	{ 0, "guestmount", "DIR", "holds each guest's root, named by its process id",
	  ARG(guest_mount, parse_directory), .rare = true },
	{ 0, "guestvmlinux", "FILE", "the guest kernel's ELF image", ARG(guest_vmlinux, parse_file),
	  .rare = true },
	{ 0, "guestkallsyms", "FILE", "a copy of the guest's /proc/kallsyms",
	  ARG(guest_kallsyms, parse_file), .rare = true },
	{ 0, "guestmodules", "FILE", "a copy of the guest's /proc/modules",
	  ARG(guest_modules, parse_file), .rare = true },
	{ 0, "no-demangle", NULL, "show C++ and Rust names as the linker has them",
	  ARG(no_demangle) },
	{ 0, "no-language-frames", NULL, "show the interpreter's frames, not Python's or Java's",
	  ARG(no_language_frames), .rare = true },
	{ 0 },
};
