/*
 * Where HotSpot keeps things. For the sake of debuggers, libjvm.so exports tables that give the
 * offset of each field and the size of each class, so no version needs numbers of ours.
 */
#pragma once

#include "util/record/java/memory.h"
#include "util/symbol/dso.h"

enum jvm_field {
	/* Static fields, whose object is 0. */
	JVM_VERSION,
	JVM_CODE_HEAPS,
	JVM_INTERPRETER_CODE,
	JVM_CALL_STUB_RETURN,
	JVM_FLAGS,
	JVM_FLAG_COUNT,
	JVM_COUNTERS,
	JVM_JAVA_HEAP,

	JVM_COUNTERS_FIRST,
	JVM_COUNTERS_COUNT,
	JVM_COUNTER_SIZE,
	JVM_COUNTER_NAME,
	JVM_COUNTER_VALUE,
	JVM_COLLECTION_COUNT,
	JVM_FLAG_NAME,
	JVM_FLAG_VALUE,
	JVM_ARRAY_LENGTH,
	JVM_ARRAY_DATA,
	JVM_QUEUE_START,
	JVM_QUEUE_SIZE,
	JVM_HEAP_SPACE,
	JVM_HEAP_SEGMENT_MAP,
	JVM_HEAP_SEGMENT_BITS,
	JVM_SPACE_START,
	JVM_SPACE_END,
	JVM_BLOCK_IS_USED,

	JVM_BLOB_NAME,
	JVM_BLOB_SIZE,
	JVM_BLOB_FRAME_WORDS,
	JVM_BLOB_FRAME_COMPLETE,
	JVM_BLOB_CODE,
	JVM_NMETHOD_METHOD,
	JVM_NMETHOD_ID,
	JVM_NMETHOD_STUBS,
	JVM_NMETHOD_DEOPT_HANDLER,
	JVM_NMETHOD_ORIGINAL_PC,
	JVM_NMETHOD_PC_DESCS,
	JVM_NMETHOD_SCOPES,
	JVM_PC_DESC_OFFSET,
	JVM_PC_DESC_SCOPE,

	JVM_METHOD_CONST,
	JVM_CONST_POOL,
	JVM_CONST_FLAGS,
	JVM_CONST_CODE_SIZE,
	JVM_CONST_NAME_INDEX,
	JVM_POOL_CLASS,
	JVM_CLASS_NAME,
	JVM_SYMBOL_LENGTH,
	JVM_SYMBOL_TEXT,

	/* Each version has only some of the rest. */
	JVM_FIRST_OPTIONAL_FIELD,
	JVM_POOL_FILE_INDEX = JVM_FIRST_OPTIONAL_FIELD,
	JVM_CLASS_FILE_INDEX,
	JVM_BLOB_DATA,
	JVM_BLOB_MUTABLE_DATA,
	JVM_BLOB_RELOCATION_SIZE,
	JVM_NMETHOD_HANDLE_DEOPT_HANDLER,
	JVM_NMETHOD_METADATA,
	JVM_NMETHOD_DEPENDENCIES,
	JVM_NMETHOD_IMMUTABLE_DATA,
	JVM_FIELD_COUNT,
};

enum jvm_type {
	JVM_HEAP_BLOCK,
	JVM_PC_DESC,
	JVM_CONST_METHOD,
	JVM_CONSTANT_POOL,
	JVM_FLAG,
	JVM_TYPE_COUNT,
};

struct jvm_layout {
	struct jvm_member {
		uint64_t offset; /* for a static field, its address */
		uint8_t size; /* 0 if this version lacks it */
		bool is_signed;
	} fields[JVM_FIELD_COUNT];
	uint32_t sizes[JVM_TYPE_COUNT];
};

/* The addresses, in one process, of the variables that lead to the tables. */
struct jvm_exports {
	uint64_t addresses[11];
};

/* Fails unless @map, a mapping of libjvm.so, is HotSpot's. */
bool jvm_exports__find(struct jvm_exports *exports, const struct map *map);

/* Fails if the tables cannot be read, or lack something that is needed. */
bool jvm_layout__read(struct jvm_layout *layout, const struct jvm_exports *exports,
		      struct kept_memory *memory);
