#include "util/record/python/interpreter.h"

#include <fnmatch.h>

#include "util/base/text.h"
#include "util/python/layout.h"
#include "util/symbol/elf-symbols.h"

/* The addresses of the symbols that every build exports, stripped or not; 0 where one is absent. */
struct exports {
	uint64_t runtime, code_type;
	uint64_t version; /* since 3.11 */
	uint64_t new_in_3_9, new_in_3_10;
};

static const struct {
	const char *name;
	size_t member;
} export_names[] = {
	{ "_PyRuntime", offsetof(struct exports, runtime) },
	{ "PyCode_Type", offsetof(struct exports, code_type) },
	{ "Py_Version", offsetof(struct exports, version) },
	{ "PyCMethod_New", offsetof(struct exports, new_in_3_9) },
	{ "PyIter_Send", offsetof(struct exports, new_in_3_10) },
};

/* The first that matches counts. A compiler adds suffixes such as ".cold" to parts of functions. */
static const struct {
	const char *pattern;
	enum python_role role;
} roles[] = {
	{ "_PyEval_EvalFrameDefault*", PYTHON_EVALUATOR },
	{ "gc_collect_main*", PYTHON_TELLING },
	{ "_PyGC_Collect", PYTHON_TELLING },
	{ "collect_with_callback*", PYTHON_TELLING },
	{ "take_gil*", PYTHON_TELLING },
	{ "_Py*", PYTHON_MACHINERY },
	{ "Py*", PYTHON_MACHINERY },
};

static bool is_only_python(const char *path)
{
	const char *name = text__basename(path);

	return text__starts_with(name, "python") || text__starts_with(name, "libpython");
}

/* Any program may embed Python, but a library that does is named for it. */
bool python_interpreter__may_be_at(const char *path)
{
	return path[0] == '/' && path[1] != '/' &&
	       (is_only_python(path) || !strstr(text__basename(path), ".so"));
}

static bool open_table(struct elf_table *table, const struct binary *binary, uint32_t type)
{
	binary__for_each_section(section, binary)
		if (section.header.sh_type == type)
			return elf_table__open(table, binary, section.scn);
	return false;
}

static struct exports read_exports(const struct binary *binary)
{
	struct exports exports = { 0 };
	struct elf_table table;
	const char *name;
	GElf_Sym symbol;

	if (!open_table(&table, binary, SHT_DYNSYM))
		return exports;
	for (size_t i = 0; (name = elf_table__read(&table, i, &symbol)); i++) {
		if (symbol.st_shndx == SHN_UNDEF || name[name[0] == '_'] != 'P')
			continue;
		array__for_each(known, export_names)
			if (!strcmp(name, known->name))
				memcpy((char *)&exports + known->member, &symbol.st_value,
				       sizeof(uint64_t));
	}
	return exports;
}

static enum python_role role_of(const char *name)
{
	array__for_each(row, roles)
		if (name[0] == row->pattern[0] && !fnmatch(row->pattern, name, 0))
			return row->role;
	return PYTHON_FOREIGN;
}

static int by_start(const void *a, const void *b)
{
	const struct python_function *left = a, *right = b;

	return COMPARE(left->start, right->start) ?: COMPARE(left->role, right->role);
}

static void read_functions(struct python_interpreter *interpreter, const struct binary *binary)
{
	struct elf_table table;
	const char *name;
	GElf_Sym symbol;

	if (!open_table(&table, binary, SHT_SYMTAB) && !open_table(&table, binary, SHT_DYNSYM))
		return;
	for (size_t i = 0; (name = elf_table__read(&table, i, &symbol)); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;

		const struct segment *segment = binary__segment_at_address(binary, symbol.st_value);
		enum python_role role = role_of(name);

		if (!segment || !symbol.st_size || role <= interpreter->usual_role)
			continue;

		uint64_t start = symbol.st_value - segment->address + segment->offset;

		vec__push(&interpreter->functions,
			  (struct python_function){ start, start + symbol.st_size, role });
		if (role == PYTHON_EVALUATOR)
			interpreter->code_bias = segment->address - segment->offset;
	}
	vec__sort(&interpreter->functions, by_start);
}

/* Returns NULL, or why its frames cannot be read. */
static const char *describe(struct python_process *process, const struct binary *binary,
			    const struct exports *exports)
{
	struct python_exports found = { .is_3_10_or_later = exports->new_in_3_10,
					.is_3_9_or_later = exports->new_in_3_9 };
	size_t version_size = sizeof(uint32_t), runtime_size = SIZE_MAX;

	if (gelf_getclass(binary->file.elf) != ELFCLASS64)
		return "only a 64-bit Python can be read";
	if (exports->version)
		found.version = binary__contents(binary, exports->version, &version_size);
	if (version_size < sizeof(uint32_t))
		return "the interpreter's file is damaged";
	found.runtime = binary__contents(binary, exports->runtime, &runtime_size);
	found.runtime_size = found.runtime ? runtime_size : 0;
	process->runtime = exports->runtime;
	process->code_type = exports->code_type;
	return python_process__find_layout(process, &found);
}

struct python_interpreter *python_interpreter__new(const struct binary *binary, const char *path)
{
	struct exports exports = read_exports(binary);

	if (!exports.runtime || !exports.code_type)
		return NULL;

	struct python_interpreter *interpreter = NEW(struct python_interpreter);

	interpreter->unsupported = describe(&interpreter->unmapped, binary, &exports);
	interpreter->usual_role = is_only_python(path) ? PYTHON_MACHINERY : PYTHON_FOREIGN;
	read_functions(interpreter, binary);
	return interpreter;
}

void python_interpreter__free(struct python_interpreter *interpreter)
{
	if (!interpreter)
		return;
	vec__free(&interpreter->functions);
	free(interpreter);
}

struct python_process python_interpreter__map(const struct python_interpreter *interpreter,
					      const struct mapping *mapping)
{
	struct python_process process = interpreter->unmapped;
	uint64_t bias = mapping->start - mapping->pgoff - interpreter->code_bias;

	process.runtime += bias;
	process.code_type += bias;
	return process;
}

bool python_interpreter__starts_evaluator(const struct python_interpreter *interpreter,
					  uint64_t offset)
{
	enum { LONGEST_PROLOGUE = 1024 };
	size_t after = vec__upper_bound(&interpreter->functions, start, offset);
	const struct python_function *function = after ? &interpreter->functions.items[after - 1] :
							 NULL;

	return function && function->role == PYTHON_EVALUATOR &&
	       offset - function->start < LONGEST_PROLOGUE;
}

enum python_role python_interpreter__role(const struct python_interpreter *interpreter,
					  uint64_t offset)
{
	size_t after = vec__upper_bound(&interpreter->functions, start, offset);

	if (after && offset < interpreter->functions.items[after - 1].end)
		return interpreter->functions.items[after - 1].role;
	return interpreter->usual_role;
}
