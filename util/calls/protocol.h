/*
 * The board: memory that the recorder shares with the agent in every traced process.
 *
 * A thread claims a chunk, fills it with events and hands it over. Since the recorder can read a
 * chunk at any time, a crash loses nothing. A thread also uses a chunk to ask what it needs to know
 * about a module that was loaded, or about a function that is called for the first time.
 */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "util/calls/environment.h"
#include "util/calls/format.h"
#include "util/calls/scope.h"
#include "util/calls/tick-clock.h"

/* Names a path under which the board can be opened. */
#define BOARD_VARIABLE "PROFILER_CALLS_BOARD"

#define PID_NAMESPACE_LINK "/proc/self/ns/pid"

enum {
	BOARD_CHUNKS = 8192,
	CHUNK_SIZE = 32 << 10,
	CHUNK_CAPACITY = CHUNK_SIZE - 64,
	MOST_FETCHES = 32,
	MOST_PATCHES = 2000,
};

/* How the program comes to call the agent. */
enum hook {
	HOOK_ENTRY, /* before a function's prologue: __fentry__, or a patched entry */
	HOOK_MCOUNT, /* after the prologue */
	HOOK_ENTER, /* __cyg_profile_func_enter */
	HOOK_EXIT, /* __cyg_profile_func_exit */
	HOOK_NOTHING, /* in place of gprof's start and end */
	HOOK_IMPORT, /* a call through the PLT */
	HOOK_POINTER, /* no call: a function pointer needs a name */
};

/* Addresses in questions and answers are those of the module's file. */
struct code_range {
	uint64_t start, end;
};

struct question {
	enum { ASK_IMAGE, ASK_PATCHES, ASK_PLAN } kind;
	uint32_t image;
	union {
		struct {
			char thread[32]; /* the asker's folder in /proc */
			int fd; /* the asker holds the file open */
			uint64_t dynamic; /* where its dynamic section is, as a check */
		} file;
		uint32_t first_patch;
		struct {
			enum hook hook;
			uint64_t address; /* unless it is an import */
		} function;
	};
	char name[PATH_MAX]; /* of the file or the import */
};

/* A module's file. */
struct image_facts {
	uint32_t image; /* CALLS_NONE if it cannot be read */
	uint32_t patch_count;
	bool is_instrumented;
	bool may_protect; /* it imports a function that can make memory unreadable */
	struct code_range whole, code, constants, variables;
	uint64_t is_single_threaded; /* where it defines that variable of libc, or 0 */
	uint64_t environ_address; /* likewise */
};

enum patch_kind {
	PATCH_NOPS, /* at a function's entry */
	PATCH_UNSAFE, /* no-ops that may lie across an entry; only counted */
	PATCH_SYMBOL, /* an undefined one */
	PATCH_RELOCATION, /* see got-calls.h */
};

struct patch {
	uint64_t address;
	enum patch_kind kind;
	enum hook hook;
};

/* Consecutive patches that lie in one segment. */
struct patch_batch {
	struct code_range segment;
	int protection;
	uint32_t count;
	struct patch patches[MOST_PATCHES];
};

/* Up to 8 bytes of a value. */
struct fetch {
	enum { FETCH_REGISTER, FETCH_STACK, FETCH_CONSTANT, FETCH_ADDRESS } source : 8;
	enum { FETCH_BYTES, FETCH_STRING, FETCH_FUNCTION } treatment : 8;
	uint8_t size;
	uint8_t reg; /* a DWARF number */
	/* An offset in the register or from the frame's address; a number; or an address. */
	int64_t operand;
};

/*
 * The canonical frame address at a call of mcount: a register plus @offset, or what is there.
 * Without a rule, the return address lies beside the frame pointer.
 */
struct frame_rule {
	bool applies, indirect;
	uint8_t reg;
	int32_t offset;
};

/* What to do when a function is called. */
struct call_plan {
	uint32_t function; /* its number in the recording */
	uint8_t marks;
	uint8_t argument_fetches, result_fetches;
	struct frame_rule frame;
	struct fetch fetches[MOST_FETCHES]; /* those of the arguments come first */
};

union answer {
	struct image_facts facts;
	struct patch_batch batch;
	struct call_plan plan;
};

enum chunk_state {
	CHUNK_FREE,
	CHUNK_CLAIMED,
	CHUNK_FILLING,
	CHUNK_FULL,
	CHUNK_ASKING,
	CHUNK_ANSWERED,
};

struct chunk {
	struct calls_events origin;
	_Atomic uint32_t used; /* by whole events */
	union {
		uint8_t events[CHUNK_CAPACITY];
		struct question question;
		union answer answer;
	};
} __attribute__((aligned(CHUNK_SIZE / 8)));

_Static_assert(sizeof(struct chunk) == CHUNK_SIZE, "a chunk is a whole number of pages");

struct agent_settings {
	char agent_path[48];
	struct agent_variable variables[AGENT_VARIABLES];
	char pid_namespace[32]; /* the recorder's, as PID_NAMESPACE_LINK names it */
	struct tick_clock clock;
	uint64_t threshold;
	call_scope outermost, depth;
	bool libcalls;
};

struct board {
	struct agent_settings settings;
	/* Robust, and held by the recorder: its owner is cleared however the recorder ends. */
	pthread_mutex_t recorder_lock;
	_Atomic uint32_t wakeups; /* a futex, changed when there is work for the recorder */
	_Atomic uint32_t rounds; /* a futex, changed when the recorder has freed chunks */
	_Atomic uint32_t reach; /* no chunk from this one on was ever claimed */
	_Atomic uint32_t filled, threads; /* how many there have been */
	_Atomic uint32_t unpatched; /* functions */
	/* Programs that were executed where the agent cannot be loaded. */
	_Atomic uint32_t out_of_reach;
	_Atomic bool is_crowded; /* running threads held every chunk at the last look */
	_Atomic bool has_foreign_tids; /* those of another pid namespace */
	_Atomic uint64_t lost; /* events */
	_Atomic uint32_t states[BOARD_CHUNKS]; /* futexes, while a question is open */
	struct chunk chunks[BOARD_CHUNKS];
};
