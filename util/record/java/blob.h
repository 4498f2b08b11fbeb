/*
 * HotSpot's generated code lies in *blobs*. A blob is a stub, or an *nmethod*: one compilation of a
 * method, with those that were inlined into it.
 */
#pragma once

#include "arch/effect.h"
#include "util/record/java/jvm.h"

struct java_blob {
	uint64_t start, end;
	uint64_t code;
	uint32_t frame_size; /* in bytes, with the return address; 0 if it is not fixed */
	bool is_nmethod;
};

/* Fails unless @pc is in the code of a blob. */
bool java_blob__find(struct java_blob *blob, struct jvm *jvm, uint64_t pc);

/* Where @field of the blob leads. By version, it holds an address or an offset from @base. */
uint64_t java_blob__follow(const struct java_blob *blob, struct jvm *jvm, enum jvm_field field,
			   uint64_t base);

bool java_blob__decode(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
		       struct effect *effect);

bool java_blob__has_call_before(const struct java_blob *blob, struct jvm *jvm, uint64_t pc);

/* Sets the frame of @site for an nmethod that was interrupted at @pc, perhaps half in or out. */
void java_blob__measure_frame(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
			      struct java_site *site);
