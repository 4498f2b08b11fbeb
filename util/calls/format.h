/*
 * calls.data: a header, then blocks. It needs no other file to be read, and every prefix of it is
 * a recording. Numbers are little-endian. Documentation/calls-format.md describes it in full.
 */
#pragma once

#include "util/base/compiler.h"

#define CALLS_MAGIC "PRFCALLS"

enum {
	CALLS_VERSION = 1,
	CALLS_LARGEST_BLOCK = 1 << 20,
	CALLS_LANES = 4,
	CALLS_LONGEST_STRING = 120,
};

struct calls_header {
	char magic[8];
	uint32_t version;
	uint32_t reserved;
	uint64_t threshold; /* readers leave out calls that took fewer nanoseconds */
};

/* Types and functions are numbered from 0 in the order of their blocks. */
enum calls_block_kind {
	CALLS_BLOCK_TYPE = 1,
	CALLS_BLOCK_FUNCTION,
	CALLS_BLOCK_EVENTS,
	CALLS_BLOCK_END,
};

struct calls_block {
	uint32_t kind;
	uint32_t size; /* of what follows */
};

enum value_kind {
	VALUE_UNKNOWN, /* optimised out */
	VALUE_OPAQUE, /* such as a struct; only its type's name is known */
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_BOOL,
	VALUE_CHAR,
	VALUE_FLOAT, /* of 4, 8, or the x87's 10 bytes */
	VALUE_POINTER,
	VALUE_ENUM,
	VALUE_UNSIGNED_ENUM,
	VALUE_OCTAL,
	VALUE_STRING, /* a length byte, then the text */
	VALUE_FUNCTION, /* an address, then the 32-bit number of the function there */
	VALUE_KINDS,
};

/* A string's length byte. */
enum {
	STRING_CUT = 0x80, /* added to the length if the text goes on */
	STRING_UNREADABLE = 0xff, /* the address follows, and no text */
};

/* In place of the number of a type or a function. */
#define CALLS_NONE UINT32_MAX

/* Followed by its name, and then by a 64-bit value and a name for each enumerator. */
struct calls_type {
	uint8_t kind;
	uint8_t size; /* of a value; 0 for a string */
};

/* Followed by the type of each argument, then by its name, its module's name and its file. */
struct calls_function {
	uint64_t address; /* in its module's file; 0 for a call into a library */
	uint32_t line;
	uint32_t result;
	uint32_t argument_count;
	uint32_t reserved;
};

/*
 * Followed by events. A signal handler that interrupts the writing of an event uses the next lane;
 * a thread's history is its lanes merged by time.
 */
struct calls_events {
	uint64_t time; /* no later than the first event */
	uint32_t thread; /* unlike the tid, never reused, not even by exec */
	uint32_t lane;
	uint32_t sequence; /* orders the blocks of a lane */
	uint32_t pid, tid;
	uint32_t reserved;
	char comm[16];
};

struct calls_end {
	uint64_t lost; /* events */
};

enum call_event_kind {
	CALL_ENTER, /* the arguments follow */
	CALL_RETURN, /* the result follows */
	CALL_UNWIND, /* left by an exception or a jump */
	CALL_INHERIT, /* entered earlier: before a fork, or before a fiber was suspended */
	CALL_CLOCK, /* the operand is the upper half of the times from here on */
	CALL_PAUSE, /* 64 bits follow: nanoseconds just spent waiting for the recorder */
};

enum { CALL_KIND_BITS = 3 };

/* Events and their values are packed without padding. */
struct call_event_header {
	uint32_t code; /* the kind, and above it the operand: for most, a function */
	uint32_t time; /* the lower half of CLOCK_MONOTONIC's nanoseconds */
};
