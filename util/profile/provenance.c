#include "util/profile/provenance.h"

#include <fnmatch.h>

#include "util/base/text.h"
#include "util/symbol/go-table.h"
#include "util/symbol/kinds.h"

/* The lists hold patterns as a shell has them, in which a star matches slashes too. */

static const char *const toolchain_files[] = {
	"/usr/include/*",
	"*/include/c++/*",
	"*/lib*/gcc*/include*",
	"*/lib*/clang/*/include/*",
	"*/sysroot/usr/include/*",
	"/usr/*-linux-*/include/*",
	"*-glibc-*-dev/include/*",
	"/rustc/*",
	"/rust/deps/*",
	"*/lib/rustlib/src/*",
	"/usr/src/rustc-*",
	"node:*",
	"<frozen *",
	NULL,
};

static const char *const system_libraries[] = {
	"[[]*",
	"/lib*/*",
	"/usr/lib*/*",
	"*/lib*/python[23].[0-9]*/*",
	"*/lib/jvm/*",
	"*/lib/ruby/*",
	"*/libc.so*",
	"*/libm.so*",
	"*/ld-*.so*",
	"*/libstdc++.so*",
	"*/libc++*.so*",
	"*/libgcc_s.so*",
	"*/libgomp.so*",
	"*/libomp.so*",
	"*/libgfortran.so*",
	"*/libstd-*.so",
	"*/libpython[23]*",
	"*/libjvm.so",
	"*/libjava.so",
	"*/libjli.so",
	"*/libnode.so*",
	"*/libuv.so*",
	"*/libruby*",
	"java/*",
	"javax/*",
	"jdk/*",
	"sun/*",
	"com/sun/*",
	NULL,
};

/* What the user installed beside a runtime's own library. */
static const char *const packages[] = { "*/site-packages/*", "*/gems/*", NULL };

static const char *const interpreters[] = {
	"*/python", "*/python[23]*", "*/node", "*/nodejs", "*/java",
	"*/ruby",   "*/ruby[0-9]*",  "*/perl", "*/perl5*", NULL,
};

/* For code without debug info. */
static const char *const toolchain_names[] = {
	"std::*",
	"__gnu_cxx::*",
	"__cxxabiv1::*",
	"core::*",
	"alloc::*",
	"hashbrown::*",
	"<std::*",
	"<core::*",
	"<alloc::*",
	"<hashbrown::*",
	"operator new*",
	"operator delete*",
	"__rust*",
	"__cxa_*",
	"_Unwind_*",
	"__libc_*",
	"_start",
	"*@plt",
	".plt*",
	"Builtin:*",
	"BytecodeHandler:*",
	"Stub:*",
	"Handler:*",
	"Interpreter",
	"StubRoutines*",
	NULL,
};

static const char *const go_packages[] = {
	"archive",  "bufio",	"bytes",   "cmp",     "compress", "container", "context",
	"crypto",   "database", "debug",   "embed",   "encoding", "errors",    "expvar",
	"flag",	    "fmt",	"go",	   "hash",    "html",	  "image",     "index",
	"internal", "io",	"iter",	   "log",     "maps",	  "math",      "mime",
	"net",	    "os",	"path",	   "plugin",  "reflect",  "regexp",    "runtime",
	"slices",   "sort",	"strconv", "strings", "sync",	  "syscall",   "testing",
	"text",	    "time",	"unicode", "unique",  "vendor",	  "weak",      NULL,
};

enum verdict { NOT_YET_JUDGED, OWN, OWN_WITH_LIBC, FOREIGN };

static bool matches(const char *const *patterns, const char *text)
{
	for (; *patterns; patterns++)
		if ((strchr("*[", **patterns) || **patterns == *text) &&
		    !fnmatch(*patterns, text, 0))
			return true;
	return false;
}

static enum verdict judge_dso(struct dso *dso)
{
	const char *path = dso__path(dso);

	if (dso__traits(dso)->in_kernel || !dso__is_code(dso))
		return FOREIGN;
	if (dso__is_program(dso) && !strstr(text__basename(path), ".so")) {
		if (matches(interpreters, path))
			return FOREIGN;
		return dso__is_static(dso) ? OWN_WITH_LIBC : OWN;
	}
	if (matches(packages, path))
		return OWN;
	return matches(system_libraries, path) || matches(toolchain_files, path) ? FOREIGN : OWN;
}

static bool is_toolchain_file(struct names *names, const char *file)
{
	uint64_t *verdict = u64_map__at(&names->file_verdicts, (uintptr_t)file);

	if (!*verdict)
		*verdict = matches(toolchain_files, file) ? FOREIGN : OWN;
	return *verdict == FOREIGN;
}

/* Go's sources may have been anywhere, but each name starts with its package's path. */
static bool is_go_library(const char *name)
{
	size_t length = strcspn(name, "./");

	if (!name[length] || (name[length] == '.' && strcspn(name, "/") < strcspn(name, "[")))
		/* The runtime's assembly, or a path such as "go.uber.org/zap". */
		return !name[length];
	for (const char *const *package = go_packages; *package; package++)
		if (!strncmp(*package, name, length) && !(*package)[length])
			return true;
	return false;
}

static bool is_in_go(struct dso *dso, const struct function *function, const char *file)
{
	struct go_function found;

	if (!function->symbol)
		return file && text__ends_with(file, ".go");
	return dso__go_table(dso) &&
	       go_table__find(dso__go_table(dso), function->symbol->start, &found);
}

static bool is_toolchain_function(struct names *names, struct dso *dso,
				  const struct function *function, const char *file)
{
	if (is_in_go(dso, function, file) && is_go_library(function->bare_name))
		return true;
	if (file)
		return is_toolchain_file(names, file);
	return matches(toolchain_names, function->bare_name);
}

/* A C library that is linked in has no debug info, and keeps its own names with an underscore. */
static bool is_linked_in(struct dso *dso, const struct function *function, const char *file)
{
	return !file && function->mangled && !dso__go_table(dso) &&
	       (function->bare_name[0] == '_' || dso__debug_file(dso));
}

void provenance__judge(struct profile *profile, struct function *function, const char *file)
{
	struct dso *dso = profile__dso(profile, function->dso);
	uint64_t *verdict = u64_map__at(&profile->names->dso_verdicts, function->dso);
	bool of_toolchain = is_toolchain_function(profile->names, dso, function, file);

	if (!*verdict)
		*verdict = judge_dso(dso);
	function->gives_self = function->inlined && of_toolchain &&
			       !dsos__config(profile->dsos)->library_inlines;
	function->own = *verdict != FOREIGN && !of_toolchain &&
			!(*verdict == OWN_WITH_LIBC && is_linked_in(dso, function, file));
}
