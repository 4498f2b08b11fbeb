/* What the files behind dso.h share. Nothing outside this folder includes it. */
#pragma once

#include <stdatomic.h>

#include "util/base/intern.h"
#include "util/base/lock.h"
#include "util/base/worker.h"
#include "util/symbol/jit.h"
#include "util/symbol/kallsyms.h"
#include "util/symbol/kinds.h"
#include "util/symbol/live.h"
#include "util/symbol/search.h"

/* Work that is done once, by whichever thread first needs it. */
struct dso_stage {
	pthread_mutex_t lock;
	atomic_bool done;
};

/* What the kernel and its modules need beyond their origin. */
struct kernel_origin {
	struct build_id kernel_id;
	const char *kallsyms; /* a list that the user gave, or NULL */
	bool from_stext; /* offsets count from _stext, and not from _text */
	uint64_t start; /* where offset 0 was when first recorded; 0 if it was hidden */
};

struct source_function {
	struct symbol symbol;
	uint32_t first_line;
};

/* The functions of a DSO_SOURCE. More may come at any time, so each has memory of its own. */
struct source_symbols {
	VEC(struct source_function *) functions;
	struct intern_table keys;
	bool has_file; /* else the dso holds a language's functions whose files are unknown */
};

void source_symbols__deinit(struct source_symbols *source);

/* What outlasts the readings of a running JIT's files; see jit-running.h. */
struct jit_watch {
	struct jit_growths growths;
	size_t growths_used; /* by the last reading */
	uint64_t looked_at; /* the size of its map; all samples so far are older */
	uint64_t read_at, placed_until; /* @looked_at as of the last reading, and the one before */
	size_t known_functions; /* before the last reading */
};

struct dso {
	struct dsos *dsos;
	uint32_t id;
	const char *path, *name;
	struct origin origin;
	struct kernel_origin kernel;
	struct jit_files *jit_files;
	/* Of the first recording to map it, and of the latest. They are only ever compared. */
	const struct header *header, *latest_header;

	atomic_bool is_wanted; /* its symbols may be being read on another thread */

	/* Each stage may need those before it. */
	struct dso_stage binary_stage, debug_stage, go_stage, symbol_stage, unnamed_stage;
	struct dso_stage deduced_stage;
	struct search search;
	struct binary *given; /* if the user named the file */
	struct binary *mini_debug_info;
	struct go_table *go_table;
	struct symtab own_symtab;
	const struct symtab *symtab;
	struct kallsyms *kallsyms; /* of a kernel, if its symbols are there and not in @symtab */
	struct symtab unnamed, deduced; /* the extents of its functions: from FDEs, and from code */
	struct jit jit;
	struct jit_watch jit_watch;
	bool has_map_times; /* the recorder watched its map grow */
	struct source_symbols source;
	uint64_t base; /* the address of offset 0, except in a file */
	bool files_unused; /* the kernel's symbols came from a list, at other addresses */
	enum dso_trouble trouble;
	const char *explanation, *doubt;

	struct intern_table demangled;
	struct arena arena;
};

struct shared_kallsyms {
	char *path;
	struct kallsyms list;
};

struct dsos {
	struct symbol_config config;
	struct feedback *feedback;
	char *cache;
	struct intern_table keys; /* a dso's id is the handle of its key */
	VEC(struct dso *) list;
	struct u64_map by_build_id; /* a file's dso id, by the hash of its build id */
	struct dso *first_jit;
	struct u64_map runtimes; /* by pid, the struct runtime whose binary it has mapped */
	struct live *live;

	pthread_mutex_t kallsyms_lock;
	VEC(struct shared_kallsyms *) kallsyms;

	pthread_mutex_t prefetch_lock;
	VEC(struct dso *) prefetch_queue;
	size_t prefetched;
	bool prefetching;
	pthread_mutex_t prefetcher_lock; /* for starting and joining it; taken before the other */
	struct worker prefetcher;
};

/* Runs @stage, unless that has been done. */
static inline void dso__reach(struct dso *dso, struct dso_stage *stage,
			      void (*run)(struct dso *dso))
{
	if (likely(stage->done))
		return;

	HOLD(&stage->lock);

	if (!stage->done)
		run(dso);
	stage->done = true;
}

/* Finds the dso that @key and @path stand for, or adds one and sets @is_new. */
struct dso *dsos__intern(struct dsos *dsos, const char *key, const char *path, bool *is_new);

void dsos__stop_prefetching(struct dsos *dsos);

/* Fills in what any dso's origin takes from its recording. */
void dso__set_origin(struct dso *dso, enum dso_kind kind, const struct header *header);

/* dsos__map() for the kernel and its modules. */
struct map dsos__map_kernel(struct dsos *dsos, const struct header *header,
			    const struct record *record);

/* The symbol stage for each kind. Each also says what the trouble is, if there is any. */
void dso__load_elf(struct dso *dso);
void dso__load_kernel(struct dso *dso);
void dso__load_jit(struct dso *dso);

/* The other functions in the rows of kinds.c. */
uint64_t dso__elf_address(struct dso *dso, uint64_t offset);
const uint8_t *dso__elf_code(struct dso *dso, uint64_t address, size_t *size);
const struct symbol *dso__elf_symbol(struct dso *dso, uint64_t address);
void dso__elf_source(struct dso *dso, uint64_t address, struct source_frames *frames);
uint64_t dso__kernel_address(struct dso *dso, uint64_t offset);
const struct symbol *dso__kernel_symbol(struct dso *dso, uint64_t address);
const uint8_t *dso__kernel_code(struct dso *dso, uint64_t address, size_t *size);
uint64_t dso__jit_place(struct dso *dso, uint64_t address, uint64_t time);
uint64_t dso__jit_address(struct dso *dso, uint64_t offset);
void dso__jit_source(struct dso *dso, uint64_t address, struct source_frames *frames);
const struct symbol *dso__jit_twins(struct dso *dso, const struct symbol *symbol, size_t *count);
const uint8_t *dso__jit_code(struct dso *dso, uint64_t address, size_t *size);
const struct symbol *dso__source_symbol(struct dso *dso, uint64_t address);
void dso__source_line(struct dso *dso, uint64_t address, struct source_frames *frames);
dso_identifier dso__elf_identify, dso__jit_identify, dso__source_identify;

/* Fills the symtab of a kernel that has so far looked its symbols up in a list. */
void dso__list_kernel_symbols(struct dso *dso);

/* These run the stage that they need. */
const struct binary *dso__found_binary(struct dso *dso);
const struct symtab *dso__symtab(struct dso *dso);

/* Where a JIT's file is to be found, for the caller to free; NULL if it is on another host. */
char *dso__jit_file_path(const struct dso *dso, const char *original);

/* Reads the map as it is now. Fails unless that has more than the recorder's @copy. */
bool dso__read_later_map(const struct dso *dso, struct strbuf *copy, struct strbuf *later);

/* Whether the offsets of a file can be turned into its addresses. */
bool dso__has_addresses(struct dso *dso);

/* Runs the stages that find the dso's files. */
const struct search *dso__files(struct dso *dso);

void dso__set_trouble(struct dso *dso, enum dso_trouble trouble, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Whether the dso's kernel, and the dso if it is a module, are the ones running here. */
bool dso__is_running(const struct dso *dso);

struct dso *dso__new(struct dsos *dsos, const char *path);

/* Drops all that has been loaded, so that it is loaded again. No other thread may be using it. */
void dso__unload(struct dso *dso);
void dso__free(struct dso *dso);
