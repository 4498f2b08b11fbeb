#include "util/unwind/go-callers.h"

#include "util/base/text.h"
#include "util/symbol/go-table.h"

enum {
	WORD = 8,
	FIRST_FRAME_DEPTH = 4 * WORD, /* what Go leaves free at the top of a goroutine's stack */
	FUNCTION_ALIGNMENT = 16,
	GO_SIDE_LEVEL = 2, /* runtime.cgocall, and then the Go side of the C function */
	MOST_STEPS = 2000, /* of one search */
	MOST_PATHS = 4096,
};

/* The byte before a 32-bit displacement; for `lea`, the one before that. */
enum { OPCODE_CALL = 0xe8, OPCODE_JUMP = 0xe9, OPCODE_LEA = 0x8d };

struct path_search {
	const struct go_callers *callers;
	const struct go_table *table;
	const char *c_name; /* "_Cfunc_deflate", or NULL */
	struct u64_vec path;
	struct go_path shared;
	bool any;
	unsigned int steps;
};

static void note_reference(struct go_callers *callers, const struct go_table *table,
			   uint64_t target, uint64_t from, bool is_call)
{
	struct go_function function;

	if (target % FUNCTION_ALIGNMENT || !go_table__find(table, target, &function) ||
	    function.symbol.start != target)
		return;
	/* A function jumps to its own start once its stack has grown. */
	if (is_call || from < target || from > function.symbol.end)
		vec__push(&callers->references, (struct u64_entry){ target, is_call ? from : 0 });
}

/* Bytes that only look like a reference add candidates, and so can never make an answer wrong. */
static void index_segment(struct go_callers *callers, const struct go_table *table,
			  const uint8_t *bytes, const GElf_Phdr *segment)
{
	for (size_t at = 0; at + WORD <= segment->p_filesz; at++) {
		uint64_t address = segment->p_vaddr + at, word;
		int32_t distance;

		if (address % WORD == 0) {
			memcpy(&word, bytes + at, sizeof(word));
			note_reference(callers, table, word, 0, false);
		}
		if (!(segment->p_flags & PF_X) || at < 2 ||
		    (bytes[at - 1] != OPCODE_CALL && bytes[at - 1] != OPCODE_JUMP &&
		     bytes[at - 2] != OPCODE_LEA))
			continue;
		memcpy(&distance, bytes + at, sizeof(distance));
		address += sizeof(distance);
		note_reference(callers, table, address + distance, address,
			       bytes[at - 1] == OPCODE_CALL);
	}
}

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct u64_entry *)a)->key, ((const struct u64_entry *)b)->key);
}

static void note_runtime_main(struct go_callers *callers, const struct go_table *table,
			      const struct go_function *function)
{
	int32_t largest = 0;

	for (uint64_t at = function->symbol.start; at < function->symbol.end;
	     at += FUNCTION_ALIGNMENT)
		largest = MAX(largest, go_table__frame_size(table, function, at));
	callers->runtime_main = function->symbol.start;
	callers->main_depth = FIRST_FRAME_DEPTH + WORD + largest;
}

static void index_binary(struct go_callers *callers, struct dso *dso)
{
	const struct go_table *table = dso__go_table(dso);
	struct go_function function;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(dso__binary(dso)->elf, i, &segment); i++) {
		size_t size = segment.p_filesz;
		const uint8_t *bytes = dso__code(dso, segment.p_vaddr, &size);

		if (segment.p_type == PT_LOAD && bytes && size == segment.p_filesz)
			index_segment(callers, table, bytes, &segment);
	}
	vec__sort(&callers->references, by_key);
	for (uint32_t i = 0; i < go_table__count(table); i++) {
		if (!go_table__function(table, i, &function))
			continue;
		if (!strcmp(function.symbol.name, "runtime.main"))
			note_runtime_main(callers, table, &function);
		else if (function.is_outermost && !strcmp(function.symbol.name, "runtime.goexit"))
			callers->goexit = function.symbol.start;
	}
	callers->is_indexed = true;
}

/* The path so far, and then the functions at @rest up to a 0, may be what happened. */
static void add_candidate(struct path_search *search, const uint64_t *rest, bool is_whole)
{
	struct u64_vec *path = &search->path, *shared = &search->shared.returns;
	size_t length = path->len, same = 0;

	for (; rest && *rest; rest++)
		vec__push(path, *rest + 1);
	if (!search->any) {
		vec__append(shared, path->items, path->len);
		search->shared.is_whole = search->any = true;
	}
	for (struct go_function ours, theirs; same < MIN(shared->len, path->len); same++) {
		uint64_t *known = &shared->items[same];

		if (!go_table__find(search->table, *known - 1, &ours) ||
		    !go_table__find(search->table, path->items[same] - 1, &theirs) ||
		    ours.symbol.start != theirs.symbol.start)
			break;
		if (*known != path->items[same]) /* the function is certain, but not its line */
			*known = ours.symbol.start + 1;
	}
	search->shared.is_whole &= is_whole && same == shared->len && same == path->len;
	shared->len = same;
	path->len = length;
}

/* A method, as "pkg.T.Get", is listed with its type in a form that the index does not see. */
static bool may_be_method(const char *name)
{
	name = text__basename(name);
	return strchr(name, '.') != strrchr(name, '.') || strchr(name, ']');
}

/* cgo calls the Go side of "_cgo_HASH_Cfunc_deflate" "pkg._Cfunc_deflate". */
static bool is_other_c_call(const struct path_search *search, const char *name)
{
	return search->c_name && search->path.len == GO_SIDE_LEVEL &&
	       !text__ends_with(name, search->c_name);
}

/* The frame at @address has its stack pointer @depth bytes into the stack. */
static void try_frame(struct path_search *search, uint64_t address, int64_t depth)
{
	const struct go_callers *callers = search->callers;
	const struct u64_entries *references = &callers->references;
	struct go_function function;
	int32_t size;

	if (!go_table__find(search->table, address, &function) ||
	    is_other_c_call(search, function.symbol.name) ||
	    (size = go_table__frame_size(search->table, &function, address)) < 0 ||
	    (depth -= size + WORD) < FIRST_FRAME_DEPTH)
		return;

	size_t end = vec__upper_bound(references, key, function.symbol.start), first = end;
	bool is_main = !strcmp(function.symbol.name, "main.main");
	bool is_taken = may_be_method(function.symbol.name);

	for (; first && references->items[first - 1].key == function.symbol.start; first--)
		is_taken |= !references->items[first - 1].value;
	/* What cgo generates is only called directly; main.main also by the runtime. */
	is_taken &= !is_main && (!search->c_name || search->path.len > GO_SIDE_LEVEL);
	if (depth == FIRST_FRAME_DEPTH) {
		if (is_taken)
			add_candidate(search, (uint64_t[]){ callers->goexit, 0 }, true);
	} else if (is_main && depth == callers->main_depth) {
		add_candidate(search, (uint64_t[]){ callers->runtime_main, callers->goexit, 0 },
			      true);
	} else if (is_taken || ++search->steps > MOST_STEPS) {
		add_candidate(search, NULL, false);
	} else {
		for (size_t i = first; i < end; i++) {
			if (!references->items[i].value)
				continue;
			vec__push(&search->path, references->items[i].value);
			try_frame(search, references->items[i].value - 1, depth);
			search->path.len--;
		}
	}
}

/* The runtime calls C for itself too, but never through one of cgo's wrappers. */
static void start_at_cgocall(struct path_search *search, uint64_t address, int64_t depth)
{
	const struct u64_entries *references = &search->callers->references;
	struct go_function own, caller;

	if (!go_table__find(search->table, address, &own))
		return;
	depth -= go_table__frame_size(search->table, &own, address) + WORD;
	for (size_t i = vec__upper_bound(references, key, own.symbol.start);
	     i-- && references->items[i].key == own.symbol.start;) {
		uint64_t site = references->items[i].value;

		if (!go_table__find(search->table, site - 1, &caller) ||
		    (search->c_name && strcmp(caller.symbol.name, "runtime.cgocall")))
			continue;
		search->path.len = 0;
		vec__push(&search->path, site);
		try_frame(search, site - 1, depth);
	}
}

const struct go_path *go_callers__find(struct go_callers *callers, struct dso *dso,
				       uint64_t address, uint64_t depth,
				       const struct symbol *callee)
{
	static const struct go_path none;
	uint64_t key = hash__pair((uintptr_t)callee, depth);
	const uint64_t *known = u64_map__find(&callers->known, key);
	struct path_search search = { callers, .table = dso__go_table(dso) };

	if (known)
		return &callers->paths.items[*known];
	if (callers->paths.len == MOST_PATHS)
		return &none;
	if (!callers->is_indexed)
		index_binary(callers, dso);
	if (callee && text__starts_with(callee->name, "_cgo_"))
		search.c_name = strstr(callee->name, "_Cfunc_") ?: strstr(callee->name, "_C2func_");
	start_at_cgocall(&search, address, (int64_t)depth);
	vec__free(&search.path);
	*u64_map__at(&callers->known, key) = callers->paths.len;
	vec__push(&callers->paths, search.shared);
	return vec__last(&callers->paths);
}

void go_callers__deinit(struct go_callers *callers)
{
	vec__for_each(path, &callers->paths)
		vec__free(&path->returns);
	vec__free(&callers->paths);
	vec__free(&callers->references);
	u64_map__deinit(&callers->known);
}
