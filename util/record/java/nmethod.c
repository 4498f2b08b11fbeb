#include "util/record/java/nmethod.h"

#include "util/record/java/method.h"

enum {
	MOST_SCOPES = 128,
	MOST_PC_DESCS = 1 << 20,
	/* How far the end of a loop is sought, in instructions and in PcDescs. */
	LONGEST_LOOP = 160,
	MOST_LOOP_DESCS = 8,
};

struct debug_tables {
	const struct java_blob *blob;
	struct jvm *jvm;
	uint64_t pc_descs, pc_desc_count;
	uint64_t scopes;
	uint64_t metadata; /* the methods that scopes refer to */
};

/* Outermost first. */
struct scope_chain {
	size_t count;
	struct inline_scope {
		uint64_t method;
		uint32_t index;
	} scopes[MOST_SCOPES];
};

/* Version 23 moved the scopes out of the blob, and 25 the metadata. */
static struct debug_tables find_tables(const struct java_blob *blob, struct jvm *jvm)
{
	struct debug_tables tables = { .blob = blob, .jvm = jvm };
	bool is_split = jvm__has(jvm, JVM_NMETHOD_IMMUTABLE_DATA);
	uint64_t base = is_split ? jvm__get(jvm, blob->start, JVM_NMETHOD_IMMUTABLE_DATA) :
				   blob->start;
	uint64_t end;

	tables.pc_descs = java_blob__follow(blob, jvm, JVM_NMETHOD_PC_DESCS, base);
	tables.scopes = java_blob__follow(blob, jvm, JVM_NMETHOD_SCOPES, base);
	end = is_split ? tables.scopes :
			 java_blob__follow(blob, jvm, JVM_NMETHOD_DEPENDENCIES, base);
	tables.pc_desc_count = (end - tables.pc_descs) / jvm->layout.sizes[JVM_PC_DESC];
	if (tables.pc_desc_count > MOST_PC_DESCS)
		tables.pc_desc_count = 0;
	if (jvm__has(jvm, JVM_BLOB_MUTABLE_DATA))
		tables.metadata = jvm__get(jvm, blob->start, JVM_BLOB_MUTABLE_DATA) +
				  jvm__get(jvm, blob->start, JVM_BLOB_RELOCATION_SIZE);
	else
		tables.metadata = java_blob__follow(blob, jvm, JVM_NMETHOD_METADATA, blob->start) +
				  (is_split ? jvm__get(jvm, blob->start, JVM_BLOB_DATA) : 0);
	return tables;
}

static uint64_t pc_desc_field(const struct debug_tables *tables, size_t number,
			      enum jvm_field field)
{
	struct jvm *jvm = tables->jvm;

	if (number >= tables->pc_desc_count)
		return 0;
	return jvm__get(jvm, tables->pc_descs + number * jvm->layout.sizes[JVM_PC_DESC], field);
}

static uint64_t pc_of(const struct debug_tables *tables, size_t number)
{
	return tables->blob->code + pc_desc_field(tables, number, JVM_PC_DESC_OFFSET);
}

/* The number of the first PcDesc at or after @pc. */
static size_t first_from(const struct debug_tables *tables, uint64_t pc)
{
	size_t low = 0, high = tables->pc_desc_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (pc_of(tables, middle) < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Fails if the PcDesc has no scopes, as the first and the last do not. */
static bool read_scopes(const struct debug_tables *tables, size_t number, struct scope_chain *chain)
{
	uint32_t offset = pc_desc_field(tables, number, JVM_PC_DESC_SCOPE);
	struct inline_scope inward[MOST_SCOPES];
	size_t count = 0;

	while (offset) {
		struct jvm_stream stream = { tables->jvm, tables->scopes + offset, false };
		uint32_t caller = jvm_stream__unsigned(&stream);
		uint64_t method = jvm_stream__unsigned(&stream) - 1;

		if (count == MOST_SCOPES || caller >= offset)
			return false;
		inward[count].method = jvm__word(tables->jvm,
						 tables->metadata + method * sizeof(uint64_t));
		inward[count++].index = jvm_stream__unsigned(&stream) - 1;
		if (stream.failed)
			return false;
		offset = caller;
	}
	chain->count = count;
	for (size_t i = 0; i < count; i++)
		chain->scopes[i] = inward[count - 1 - i];
	return count;
}

/* Cuts @chain to the inlined calls that PcDesc @number is within too. */
static void keep_common(struct scope_chain *chain, const struct debug_tables *tables, size_t number)
{
	struct scope_chain other;
	size_t count = 1;

	if (read_scopes(tables, number, &other))
		while (count < MIN(chain->count, other.count) &&
		       chain->scopes[count - 1].index == other.scopes[count - 1].index)
			count++;
	chain->count = count;
}

/* The scopes that all PcDescs of the innermost loop around @pc that has any are within. */
static bool scopes_of_loop(const struct debug_tables *tables, uint64_t pc,
			   struct scope_chain *chain)
{
	struct effect effect;
	uint64_t at = pc;

	for (int i = 0;
	     i < LONGEST_LOOP && java_blob__decode(tables->blob, tables->jvm, at, &effect); i++) {
		at += effect.length;
		if (effect.flow == EFFECT_RETURN || effect.flow == EFFECT_TRAP)
			break;
		if (effect.flow == EFFECT_CALL || effect.target < tables->blob->code ||
		    effect.target > pc)
			continue;

		size_t first = first_from(tables, effect.target), end = first_from(tables, at);

		if (first >= end)
			continue;
		if (end - first > MOST_LOOP_DESCS ||
		    !read_scopes(tables, MIN(first_from(tables, pc), end - 1), chain))
			break;
		for (size_t number = first; number < end; number++)
			keep_common(chain, tables, number);
		return true;
	}
	return false;
}

/*
 * Between PcDescs, nothing says whose code an instruction is. To take the next one, as is usual,
 * names methods that were not running. So an inlined method is named only if the PcDescs on both
 * sides are within it, or all those of the loop around the instruction.
 */
static bool scopes_around(const struct debug_tables *tables, uint64_t pc, struct scope_chain *chain)
{
	size_t next = first_from(tables, pc + 1), before = next - 1;
	struct scope_chain of_loop;

	if (tables->jvm->describes_every_instruction && read_scopes(tables, next, chain))
		return true;
	if (read_scopes(tables, next, chain))
		keep_common(chain, tables, before);
	else if (read_scopes(tables, before, chain))
		chain->count = 1;
	else
		return false;
	if (scopes_of_loop(tables, pc, &of_loop) && of_loop.count >= chain->count)
		*chain = of_loop;
	return true;
}

static bool find_scopes(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
			bool interrupted, struct scope_chain *chain)
{
	struct debug_tables tables = find_tables(blob, jvm);
	uint64_t host = jvm__get(jvm, blob->start, JVM_NMETHOD_METHOD);
	size_t number = first_from(&tables, pc);
	bool found = !interrupted && pc_of(&tables, number) == pc &&
		     read_scopes(&tables, number, chain);

	/* A call of a stub that cannot stop, such as one that copies arrays, has no PcDesc. */
	if (!found && !interrupted && !java_blob__has_call_before(blob, jvm, pc))
		return false;
	if (found || scopes_around(&tables, pc - !interrupted, chain))
		return chain->scopes->method == host;
	chain->count = 1;
	chain->scopes[0] = (struct inline_scope){ host, JAVA_NO_INDEX };
	return true;
}

static bool add_frames(struct jvm *jvm, const struct scope_chain *chain, struct java_site *site)
{
	struct java_frame frames[MOST_SCOPES];

	for (size_t i = 0; i < chain->count; i++) {
		const struct inline_scope *scope = &chain->scopes[chain->count - 1 - i];
		struct java_method method;
		struct java_site own;

		if (!java_method__read(&method, jvm, scope->method) ||
		    !java_method__is_trusted(&method, jvm, scope->method) ||
		    !java_method__site(&method, jvm, scope->index, &own))
			return false;
		frames[i] = jvm->frames.items[own.first];
	}
	site->first = jvm->frames.len;
	site->count = chain->count;
	vec__append(&jvm->frames, frames, chain->count);
	return true;
}

bool java_nmethod__site(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
			bool interrupted, struct java_site *site)
{
	uint64_t id = jvm__get(jvm, blob->start, JVM_NMETHOD_ID);
	uint64_t key = hash__pair(pc << 1 | interrupted, id);
	struct scope_chain chain;

	if (!sightings__trust_code(jvm, blob->start, pc, id))
		return false;
	if (jvm__recall_site(jvm, key, site))
		return true;
	*site = (struct java_site){ .frame_size = blob->frame_size, .saves_fp = true };
	if (!find_scopes(blob, jvm, pc, interrupted, &chain) || !add_frames(jvm, &chain, site))
		return false;
	if (interrupted)
		java_blob__measure_frame(blob, jvm, pc, site);
	jvm__keep_site(jvm, key, *site);
	return true;
}

bool java_nmethod__is_deoptimized(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
				  uint64_t *offset)
{
	if (pc != java_blob__follow(blob, jvm, JVM_NMETHOD_DEOPT_HANDLER, blob->start) &&
	    pc != java_blob__follow(blob, jvm, JVM_NMETHOD_HANDLE_DEOPT_HANDLER, blob->start))
		return false;
	*offset = jvm__get(jvm, blob->start, JVM_NMETHOD_ORIGINAL_PC);
	return true;
}

bool java_nmethod__is_in_call_stub(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
				   uint64_t top)
{
	uint64_t stubs = java_blob__follow(blob, jvm, JVM_NMETHOD_STUBS, blob->start);

	return pc >= stubs && top > blob->code && top <= stubs;
}
