/*
 * The stage that adds the frames of Java, and of the other languages that run on HotSpot.
 *
 * The frames are in the sample's copy of the stack, but only the JVM's tables say how large each is
 * and whose. So the unwinder asks this stage about every frame in generated code. The answers add
 * up to edits of the chain, which the sample gets when it arrives here, straight after.
 */
#include <elf.h>

#include "util/base/text.h"
#include "util/data/extras.h"
#include "util/record/java/frames.h"
#include "util/record/java/nmethod.h"
#include "util/record/stage.h"

struct java_stage {
	struct runtime_walker walker; /* first, so that a pointer to it is one to the stage */
	struct u64_map jvms; /* pointers, by pid; NULL after an exit */
	struct language_edits edits;
	bool has_gap;
	struct u64_vec extras;
};

static struct jvm *jvm_of(const struct java_stage *java, uint32_t pid)
{
	const uint64_t *jvm = u64_map__find(&java->jvms, pid);

	return jvm ? (struct jvm *)(uintptr_t)*jvm : NULL;
}

static void forget(struct java_stage *java, uint32_t pid)
{
	struct jvm *jvm = jvm_of(java, pid);

	if (!jvm)
		return;
	jvm__deinit(jvm);
	free(jvm);
	*u64_map__at(&java->jvms, pid) = 0;
}

/* A new file's records describe the living processes again, and their JVMs stay as they are. */
static void note_mapping(struct stage *stage, const struct record *record)
{
	struct java_stage *java = stage->state;
	struct machine *machine = stage->context->machine;
	struct jvm_exports exports;
	const struct map *map;
	struct jvm *jvm;

	if (!text__starts_with(text__basename(record->mapping.path), "libjvm.so") ||
	    jvm_of(java, record->pid))
		return;
	map = machine__find_map(machine, machine__thread(machine, record->pid, record->tid),
				record->cpumode, record->mapping.start);
	if (!map || !record->mapping.executable)
		return;
	jvm = NEW(struct jvm);
	jvm->memory.pid = record->pid;
	jvm->functions = &stage->context->header->functions;
	if (jvm_exports__find(&exports, map) && dso__elf_machine(map->dso) == EM_X86_64)
		jvm->exports = exports;
	else
		jvm->state = JVM_UNKNOWN;
	*u64_map__at(&java->jvms, record->pid) = (uintptr_t)jvm;
}

/* Marks the stack, once, in place of @count native frames at @index. */
static void add_gap(struct java_stage *java, struct jvm *jvm, uint32_t index, uint32_t count,
		    const char *reason)
{
	if (java->has_gap)
		return;
	java->has_gap = true;
	language_edits__replace(&java->edits, index, count);
	language_edits__add(&java->edits, language_table__add_gap(jvm->functions, "Java", reason),
			    0);
}

static void add_site(struct java_stage *java, const struct jvm *jvm, uint32_t index,
		     struct java_site site)
{
	language_edits__replace(&java->edits, index, 1);
	for (uint32_t i = site.first; i < site.first + site.count; i++)
		language_edits__add(&java->edits, jvm->frames.items[i].function,
				    jvm->frames.items[i].line);
}

static bool serves(const struct runtime_walker *walker, uint32_t pid)
{
	return jvm_of((const struct java_stage *)walker, pid);
}

static enum runtime_step step(struct runtime_walker *walker, struct walk *walk, uint32_t index)
{
	struct java_stage *java = (struct java_stage *)walker;
	struct jvm *jvm = jvm_of(java, walk->live_pid);
	struct java_step taken;

	if (!jvm)
		return RUNTIME_DECLINES;
	if (!jvm__advance(jvm, walk->time)) {
		/* The native frame stays, as a perf map may name it. */
		if (jvm->state == JVM_UNKNOWN || jvm->memory.refusal)
			add_gap(java, jvm, index, 0, jvm__trouble(jvm));
		return RUNTIME_DECLINES;
	}
	if (!jvm__heap_at(jvm, walk__pc(walk)))
		return RUNTIME_DECLINES;
	taken = java__step(jvm, walk);
	if (taken.is_return_barrier)
		add_gap(java, jvm, index, 1,
			"a virtual thread had resumed, and its outer frames were still on the heap");
	else if (!taken.is_known || (!taken.site.count && !taken.moved))
		add_gap(java, jvm, index, 1, jvm__trouble(jvm));
	else
		add_site(java, jvm, index, taken.site);
	return taken.moved ? RUNTIME_CALLER : RUNTIME_STUCK;
}

/* Without a stack, the address alone names a compiled method, but not an interpreted one. */
static void name_leaf(struct java_stage *java, const struct record *record)
{
	struct jvm *jvm = jvm_of(java, record->pid);
	uint64_t pc = record->sample.ip;
	struct java_blob blob;
	struct java_site site;

	if (!jvm || !jvm__advance(jvm, record->time) || !jvm__heap_at(jvm, pc))
		return;
	if (!java_blob__find(&blob, jvm, pc) ||
	    (blob.is_nmethod && !java_nmethod__site(&blob, jvm, pc, true, &site))) {
		add_gap(java, jvm, 0, 1, jvm__trouble(jvm));
	} else if (blob.is_nmethod) {
		site.count = 1;
		add_site(java, jvm, 0, site);
	} else {
		add_gap(java, jvm, 0, 1, "they are in the interpreter or a stub; add -g");
	}
}

static struct error *start(struct stage *stage)
{
	struct java_stage *java = stage->state;

	java->walker = (struct runtime_walker){ serves, step };
	if (sampling__has_language_frames(stage->context->sampling))
		stage->context->walker = &java->walker;
	return NULL;
}

static void take_sample(struct java_stage *java, struct record *record)
{
	const struct u64_vec *words = &java->edits.words;

	if (!record->sample.callchain_length && record->cpumode == PERF_RECORD_MISC_USER)
		name_leaf(java, record);
	if (words->len)
		sample__add_extra(&record->sample, &java->extras, EXTRA_LANGUAGE, words->items,
				  words->len * sizeof(*words->items));
	language_edits__clear(&java->edits);
	java->has_gap = false;
}

static void take(struct stage *stage, struct record *record)
{
	struct java_stage *java = stage->state;

	if (record->kind == RECORD_MAPPING && stage->context->walker)
		note_mapping(stage, record);
	else if (record->kind == RECORD_SAMPLE && java->jvms.entries.len)
		take_sample(java, record);
	else if ((record->kind == RECORD_COMM && record->comm.exec) ||
		 (record->kind == RECORD_EXIT && record->pid == record->tid))
		forget(java, record->pid);
	stage__pass(stage, record);
}

static void renew(struct stage *stage)
{
	struct java_stage *java = stage->state;

	vec__for_each(entry, &java->jvms.entries)
		if (entry->value)
			jvm_of(java, entry->key)->functions = &stage->context->header->functions;
}

static void deinit(struct stage *stage)
{
	struct java_stage *java = stage->state;

	vec__for_each(entry, &java->jvms.entries)
		forget(java, entry->key);
	u64_map__deinit(&java->jvms);
	vec__free(&java->edits.words);
	vec__free(&java->extras);
}

const struct stage_type java_stage = {
	.state_size = sizeof(struct java_stage),
	.start = start,
	.take = take,
	.renew = renew,
	.deinit = deinit,
};
