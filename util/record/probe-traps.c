/*
 * The stage that puts a thread back in its own code while it passes a span's probe.
 *
 * A probe is a breakpoint, after which the kernel runs the instruction that it replaced in a page
 * of its own. A sample that falls then shows the thread one byte past the probe, which may be in
 * the next function, or in that page, which has no names and no unwind tables.
 */
#include "arch/disassembly.h"
#include "arch/registers.h"
#include "util/base/hash.h"
#include "util/record/stage.h"

#define STEPPING_PAGE "[uprobes]"

/* A later step could be that of another tool's probe. */
#define LONGEST_STEP NSEC_PER_MSEC

struct probe_hit {
	uint64_t address, time;
};

struct probe_traps {
	struct u64_map threads; /* numbers @latest */
	VEC(struct probe_hit) latest;
	/* By process and address: whether the next byte is out of its reach. */
	struct u64_map probes;
	struct u64_vec registers;
};

static bool wanted(const struct sampling *sampling)
{
	vec__for_each(definition, &sampling->spans)
		vec__for_each(event, &definition->events)
			if (event->has_fields)
				return arch__host() && arch__host()->probe_slot_size;
	return false;
}

static const struct map *map_at(const struct stage *stage, const struct record *record,
				uint64_t address)
{
	struct machine *machine = stage->context->machine;

	return machine__find_map(machine, machine__thread(machine, record->pid, record->tid),
				 PERF_RECORD_MISC_USER, address);
}

/* An instruction of one byte, such as a push, does lead there. */
static bool never_goes_to_next_byte(const struct stage *stage, const struct record *record)
{
	const struct map *map = map_at(stage, record, record->sample.ip);
	const struct arch *arch = map ? arch__by_elf_machine(dso__elf_machine(map->dso)) : NULL;
	struct effect effect;
	size_t size = SIZE_MAX;

	if (!arch)
		return false;

	uint64_t address = dso__address(map->dso,
					map__offset(map, record->sample.ip, record->time));
	const uint8_t *code = dso__code(map->dso, address, &size);

	return code && arch->disassembly->flow(code, size, address, &effect) &&
	       (effect.length > 1 || !effect_flow__goes_onward(effect.flow));
}

static struct probe_hit *latest_hit(struct probe_traps *traps, uint32_t tid)
{
	uint32_t number = u64_map__number(&traps->threads, tid);

	return number < traps->latest.len ? &traps->latest.items[number] :
					    vec__extend(&traps->latest, 1);
}

static void note_hit(struct stage *stage, const struct record *record)
{
	struct probe_traps *traps = stage->state;
	uint64_t key = hash__pair(record->pid, record->sample.ip);

	*latest_hit(traps, record->tid) = (struct probe_hit){ record->sample.ip, record->time };
	if (!u64_map__find(&traps->probes, key))
		*u64_map__at(&traps->probes, key) = never_goes_to_next_byte(stage, record);
}

static uint64_t true_address(struct stage *stage, const struct record *record, uint64_t address)
{
	struct probe_traps *traps = stage->state;
	const uint64_t *is_past = u64_map__find(&traps->probes,
						hash__pair(record->pid, address - 1));
	const struct probe_hit *hit = latest_hit(traps, record->tid);

	if (is_past && *is_past && record->cpumode == PERF_RECORD_MISC_KERNEL)
		return address - 1;

	const struct map *map = record->time - hit->time < LONGEST_STEP ?
					map_at(stage, record, address) :
					NULL;

	if (!map || strcmp(dso__name(map->dso), STEPPING_PAGE) != 0)
		return address;
	return hit->address + address % arch__host()->probe_slot_size;
}

static void correct(struct stage *stage, struct record *record)
{
	const struct arch_registers *registers = arch__host()->registers;
	uint64_t pc_bit = UINT64_C(1) << registers->by_number[registers->pc].sample_bit;
	struct probe_traps *traps = stage->state;
	struct sample *sample = &record->sample;

	if (record->cpumode == PERF_RECORD_MISC_USER)
		sample->ip = true_address(stage, record, sample->ip);
	if (sample->user_regs_abi == PERF_SAMPLE_REGS_ABI_NONE ||
	    !(sample->user_regs_mask & pc_bit))
		return;

	size_t pc = sample__user_reg_index(sample, pc_bit);
	uint64_t address = true_address(stage, record, sample->user_regs[pc]);

	if (address == sample->user_regs[pc])
		return;
	traps->registers.len = 0;
	vec__append(&traps->registers, sample->user_regs,
		    __builtin_popcountll(sample->user_regs_mask));
	traps->registers.items[pc] = address;
	sample->user_regs = traps->registers.items;
}

static void take(struct stage *stage, struct record *record)
{
	/* Of all tracepoints, only a probe fires in user space. */
	if (record->kind == RECORD_SAMPLE && record->sample.raw &&
	    record->cpumode == PERF_RECORD_MISC_USER)
		note_hit(stage, record);
	else if (record->kind == RECORD_SAMPLE)
		correct(stage, record);
	stage__pass(stage, record);
}

static void forget(struct stage *stage)
{
	struct probe_traps *traps = stage->state;

	u64_map__deinit(&traps->threads);
	u64_map__deinit(&traps->probes);
	vec__free(&traps->latest);
	vec__free(&traps->registers);
}

const struct stage_type probe_trap_stage = {
	.wanted = wanted,
	.state_size = sizeof(struct probe_traps),
	.take = take,
	.renew = forget,
	.deinit = forget,
};
