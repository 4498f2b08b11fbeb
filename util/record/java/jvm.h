/*
 * One running HotSpot, as far as it is needed to name its frames. Nothing in its memory is trusted:
 * a read that fails gives 0, which no later read can follow, and every loop has a limit.
 */
#pragma once

#include "util/data/language.h"
#include "util/record/java/layout.h"
#include "util/record/java/sightings.h"

enum { JVM_OLDEST_VERSION = 11, JVM_NEWEST_VERSION = 25, JVM_MOST_HEAPS = 8 };

/* A method, and the line that it is at. */
struct java_frame {
	uint32_t function; /* its number in the recording */
	uint32_t line;
};

/* The methods that are inlined at a place in the code, and their host, innermost first. */
struct java_site {
	uint32_t first, count; /* in the JVM's @frames */
	/* For compiled code: how far above sp the caller's lies, and whether rbp was saved. */
	uint32_t frame_size;
	bool saves_fp;
};

struct jvm {
	struct kept_memory memory;
	struct jvm_exports exports;
	struct language_table *functions;
	enum { JVM_STARTING, JVM_READY, JVM_UNKNOWN } state;
	uint64_t time; /* of the sample at hand */
	struct sightings sightings;

	/* Once it is ready, none of these changes. */
	struct jvm_layout layout;
	uint32_t version;
	bool describes_every_instruction; /* -XX:+DebugNonSafepoints */
	uint64_t interpreter_start, interpreter_size;
	uint64_t call_stub_return; /* where Java returns to the native code that called it */
	struct jvm_heap {
		uint64_t start, size;
		uint64_t segment_map;
		uint8_t segment_bits;
	} heaps[JVM_MOST_HEAPS];

	/* By a hash of what the JVM would have to change to make the site another. */
	struct u64_map site_by_key;
	VEC(struct java_site) sites;
	VEC(struct java_frame) frames;
};

/* Prepares for a sample of @time. Fails unless the JVM is ready. */
bool jvm__advance(struct jvm *jvm, uint64_t time);

/* The cause and the fix, for when something could not be read. */
const char *jvm__trouble(const struct jvm *jvm);

uint64_t jvm__word(struct jvm *jvm, uint64_t address);

/* The value of @field in @object, which is 0 for a static field. */
uint64_t jvm__get(struct jvm *jvm, uint64_t object, enum jvm_field field);

static inline bool jvm__has(const struct jvm *jvm, enum jvm_field field)
{
	return jvm->layout.fields[field].size;
}

/* The part of the code cache that holds @pc; or NULL. */
const struct jvm_heap *jvm__heap_at(const struct jvm *jvm, uint64_t pc);

static inline bool jvm__interprets_at(const struct jvm *jvm, uint64_t pc)
{
	return pc - jvm->interpreter_start < jvm->interpreter_size;
}

bool jvm__recall_site(const struct jvm *jvm, uint64_t key, struct java_site *site);
void jvm__keep_site(struct jvm *jvm, uint64_t key, struct java_site site);

/* The site of a method whose name is in doubt. */
struct java_site jvm__gap_site(struct jvm *jvm);

/* HotSpot's compressed numbers, of one to five bytes. */
struct jvm_stream {
	struct jvm *jvm;
	uint64_t address;
	bool failed;
};

uint8_t jvm_stream__byte(struct jvm_stream *stream);
uint32_t jvm_stream__unsigned(struct jvm_stream *stream);
int32_t jvm_stream__signed(struct jvm_stream *stream);

void jvm__deinit(struct jvm *jvm);
