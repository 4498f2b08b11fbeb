#include "util/record/java/blob.h"

#include <elf.h>

#include "util/unwind/dataflow.h"

enum {
	FREE_SEGMENT = 0xff,
	MOST_HOPS = 4096,
	LARGEST_FRAME_WORDS = 1 << 17,
	/* In instructions. */
	LONGEST_PROLOGUE = 48,
	LONGEST_EPILOGUE = 6,
};

/* A heap has a byte for each segment, which says how many to go back toward its block's first. */
static uint64_t find_block(struct jvm *jvm, const struct jvm_heap *heap, uint64_t pc)
{
	uint64_t segment = (pc - heap->start) >> heap->segment_bits;
	uint8_t back;

	for (int hops = 0; hops < MOST_HOPS; hops++, segment -= back) {
		if (!kept_memory__read(&jvm->memory, heap->segment_map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return heap->start + (segment << heap->segment_bits);
	}
	return 0;
}

uint64_t java_blob__follow(const struct java_blob *blob, struct jvm *jvm, enum jvm_field field,
			   uint64_t base)
{
	uint64_t value = jvm__get(jvm, blob->start, field);

	return jvm->layout.fields[field].size == sizeof(uint64_t) ? value : base + value;
}

bool java_blob__find(struct java_blob *blob, struct jvm *jvm, uint64_t pc)
{
	const struct jvm_heap *heap = jvm__heap_at(jvm, pc);
	uint64_t block = heap ? find_block(jvm, heap, pc) : 0, frame_words;
	char name[16];

	if (!jvm__get(jvm, block, JVM_BLOCK_IS_USED))
		return false;
	blob->start = block + jvm->layout.sizes[JVM_HEAP_BLOCK];
	blob->end = blob->start + jvm__get(jvm, blob->start, JVM_BLOB_SIZE);
	blob->code = java_blob__follow(blob, jvm, JVM_BLOB_CODE, blob->start);
	frame_words = jvm__get(jvm, blob->start, JVM_BLOB_FRAME_WORDS);
	blob->frame_size = frame_words <= LARGEST_FRAME_WORDS ? frame_words * sizeof(uint64_t) : 0;
	blob->is_nmethod = kept_memory__string(&jvm->memory,
					       jvm__get(jvm, blob->start, JVM_BLOB_NAME), name,
					       sizeof(name)) &&
			   (!strcmp(name, "nmethod") || !strcmp(name, "native nmethod"));
	return blob->start < blob->code && blob->code <= pc && pc < blob->end;
}

/* A view of the blob's code from @start on, in the @size bytes at @room. */
static struct code_view view_at(const struct java_blob *blob, struct jvm *jvm, uint64_t start,
				uint8_t *room, size_t size)
{
	struct code_view view = { .arch = arch__by_elf_machine(EM_X86_64),
				  .bytes = room,
				  .start = start };

	size = MIN(size, blob->end - start);
	if (start >= blob->start && start < blob->end &&
	    kept_memory__read(&jvm->memory, start, room, size))
		view.size = size;
	return view;
}

bool java_blob__decode(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
		       struct effect *effect)
{
	uint8_t room[16];
	struct code_view view = view_at(blob, jvm, pc, room, sizeof(room));

	return code_view__decode(&view, pc, effect);
}

bool java_blob__has_call_before(const struct java_blob *blob, struct jvm *jvm, uint64_t pc)
{
	uint8_t room[ARCH_LONGEST_CALL];
	struct code_view view = view_at(blob, jvm, pc - sizeof(room), room, sizeof(room));

	return code_view__call_before(&view, pc);
}

/* What a straight run of instructions does to the frame. */
struct run {
	uint64_t end;
	int64_t sp_change;
	bool stores_fp, loads_fp, returns;
};

static struct run run_from(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
			   uint64_t until, int most)
{
	const struct arch_registers *registers = arch__by_elf_machine(EM_X86_64)->registers;
	struct run run = { .end = pc };
	struct effect effect;

	for (; most-- && run.end < until && java_blob__decode(blob, jvm, run.end, &effect);
	     run.end += effect.length) {
		run.returns = effect.flow == EFFECT_RETURN;
		if (effect.flow != EFFECT_ONWARD && effect.flow != EFFECT_PADDING &&
		    effect.flow != EFFECT_BRANCH)
			break;
		for (size_t i = 0; i < effect.transfer_count; i++) {
			const struct transfer *transfer = &effect.transfers[i];
			bool of_fp = transfer->number == registers->fp;

			run.stores_fp |= of_fp && transfer->kind == TRANSFER_STORE;
			run.loads_fp |= of_fp && transfer->kind == TRANSFER_LOAD;
			if (transfer->kind != TRANSFER_SUM || transfer->number != registers->sp)
				continue;
			if (transfer->base != registers->sp)
				return run;
			run.sp_change += transfer->offset;
		}
	}
	return run;
}

/* The rest of a prologue is still to make the frame, and the rest of an epilogue undoes it. */
void java_blob__measure_frame(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
			      struct java_site *site)
{
	int64_t complete = (int64_t)jvm__get(jvm, blob->start, JVM_BLOB_FRAME_COMPLETE);
	struct run run;

	if ((int64_t)(pc - blob->code) < complete) {
		run = run_from(blob, jvm, pc, blob->code + complete, LONGEST_PROLOGUE);
		site->frame_size = blob->frame_size + run.sp_change;
		site->saves_fp = !run.stores_fp;
		if (run.end >= blob->code + complete)
			return;
		/* It left for a stub or a check before it had made any of the frame. */
		if (!run.sp_change) {
			site->frame_size = 0;
			return;
		}
	}
	run = run_from(blob, jvm, pc, blob->end, LONGEST_EPILOGUE);
	site->frame_size = run.returns ? run.sp_change + sizeof(uint64_t) : blob->frame_size;
	site->saves_fp = !run.returns || run.loads_fp;
}
