#include "util/machine/machine.h"

#include "util/base/text.h"
#include "util/machine/threads.h"
#include "util/symbol/maps.h"
#include "util/unwind/link-register.h"
#include "util/unwind/unwind.h"

/* The pid in the mappings of a guest kernel that serves for every virtual machine. */
enum { ANY_GUEST = 0 };

struct machine {
	struct dsos *dsos;
	const struct header *header;
	struct threads threads;
	struct kernel_maps host;
	VEC(struct kernel_maps) guests;
	struct u64_map guest_by_pid;
	struct u64_map cgroups; /* by id, each a handle in @cgroup_paths */
	struct intern_table cgroup_paths;
	struct unwinder *unwinder; /* made for the first stack copy */
	struct rules link_rules; /* for chains that come with the link register and no copy */
	struct u64_vec marked_chain, linked_chain;
};

struct machine *machine__new(struct dsos *dsos, const struct header *header)
{
	struct machine *machine = NEW(struct machine);

	machine->dsos = dsos;
	machine->header = header;
	return machine;
}

void machine__free(struct machine *machine)
{
	if (!machine)
		return;
	unwinder__free(machine->unwinder);
	rules__deinit(&machine->link_rules);
	vec__free(&machine->marked_chain);
	vec__free(&machine->linked_chain);
	threads__deinit(&machine->threads);
	u64_map__deinit(&machine->cgroups);
	intern_table__deinit(&machine->cgroup_paths);
	kernel_maps__deinit(&machine->host);
	vec__for_each(guest, &machine->guests)
		kernel_maps__deinit(guest);
	vec__free(&machine->guests);
	u64_map__deinit(&machine->guest_by_pid);
	free(machine);
}

static void kernel_maps__insert(struct kernel_maps *kernel, struct map map)
{
	maps__insert(dso__kind(map.dso) == DSO_KERNEL ? &kernel->image : &kernel->loaded, map);
}

static struct kernel_maps *add_guest(struct machine *machine, uint32_t pid)
{
	uint64_t *index = u64_map__find(&machine->guest_by_pid, pid);

	if (index)
		return &machine->guests.items[*index];
	*u64_map__at(&machine->guest_by_pid, pid) = machine->guests.len;
	return vec__extend(&machine->guests, 1);
}

/* Only `perf kvm` describes a guest's kernel in the recording. */
static struct kernel_maps *assume_guest(struct machine *machine, uint32_t pid)
{
	struct kernel_maps *guest = add_guest(machine, pid);
	AUTO_VEC struct map_vec maps = { 0 };

	dsos__map_guest(machine->dsos, machine->header, pid, &maps);
	vec__for_each(map, &maps)
		kernel_maps__insert(guest, *map);
	return guest;
}

static const struct map *find_guest_map(struct machine *machine, uint32_t pid, uint64_t address)
{
	const uint64_t *index = u64_map__find(&machine->guest_by_pid, pid);

	if (!index)
		index = u64_map__find(&machine->guest_by_pid, ANY_GUEST);
	return kernel_maps__find(index ? &machine->guests.items[*index] :
					 assume_guest(machine, pid),
				 address);
}

/*
 * The modules that were there at the start come in any order, and from Linux 6.4 the kernel gives
 * each a size that may reach over others.
 */
static void stop_at_next_module(const struct kernel_maps *kernel, struct map *map)
{
	for (size_t i = 0; i < kernel->loaded.count; i++) {
		const struct map *other = maps__at(&kernel->loaded, i);

		if (other->start == other->bias && other->start > map->start)
			map->end = MIN(map->end, other->start);
	}
}

static bool changes_code(const struct maps *maps, const struct map *added)
{
	for (size_t i = maps__count_below(maps, added->start);
	     i < maps->count && maps__at(maps, i)->start < added->end; i++)
		if (dso__kind(maps__at(maps, i)->dso) != DSO_MEMORY)
			return true;
	return dso__kind(added->dso) != DSO_MEMORY;
}

/* A copy in huge pages may reach beyond the code on either side. */
static void insert_user_map(struct maps *maps, struct map map, const struct mapping *mapping)
{
	const struct map *first = maps__search(maps, map.start);
	const struct map *middle = maps__search(maps, map.start + mapping->size / 2);
	struct map code;
	bool is_copy = (first && map__is_copied_by(first, mapping, &code)) ||
		       (middle && map__is_copied_by(middle, mapping, &code));
	bool is_of_code = changes_code(maps, &map);

	maps__insert(maps, map);
	maps->has_jit |= dso__kind(map.dso) == DSO_JIT;
	if (is_copy)
		maps__insert(maps, code);
	if (is_of_code)
		maps->code_version = maps->version;
}

static void apply_mapping(struct machine *machine, const struct record *record)
{
	struct map map = dsos__map(machine->dsos, machine->header, record);

	switch (record->cpumode) {
	case PERF_RECORD_MISC_KERNEL:
		if (!record->time && dso__kind(map.dso) == DSO_MODULE)
			stop_at_next_module(&machine->host, &map);
		kernel_maps__insert(&machine->host, map);
		break;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		kernel_maps__insert(add_guest(machine, record->pid), map);
		break;
	case PERF_RECORD_MISC_GUEST_USER:
		break; /* samples do not say which of a guest's processes they are from */
	default:
		insert_user_map(machine__thread(machine, record->pid, record->tid)->maps, map,
				&record->mapping);
	}
}

static void apply_ksymbol(struct machine *machine, const struct record *record)
{
	uint64_t start = record->ksymbol.start;

	if (record->ksymbol.removed)
		maps__remove(&machine->host.loaded, start, start + record->ksymbol.size);
	else
		maps__insert(&machine->host.loaded, dsos__map_ksymbol(machine->dsos, record));
}

void machine__apply(struct machine *machine, const struct record *record)
{
	switch (record->kind) {
	case RECORD_MAPPING:
		apply_mapping(machine, record);
		break;
	case RECORD_KSYMBOL:
		apply_ksymbol(machine, record);
		break;
	case RECORD_CGROUP:
		*u64_map__at(&machine->cgroups, record->cgroup.id) =
			intern_table__add_string(&machine->cgroup_paths, record->cgroup.path);
		break;
	case RECORD_COMM:
		threads__comm(&machine->threads, record);
		break;
	case RECORD_FORK:
		threads__fork(&machine->threads, record);
		break;
	case RECORD_EXIT:
		threads__exit(&machine->threads, record);
		break;
	default:
		break;
	}
}

struct thread *machine__thread(struct machine *machine, uint32_t pid, uint32_t tid)
{
	return threads__get(&machine->threads, pid, tid);
}

const char *machine__cgroup(const struct machine *machine, uint64_t id)
{
	const uint64_t *path = u64_map__find(&machine->cgroups, id);

	return path ? intern_table__string(&machine->cgroup_paths, *path) : NULL;
}

void machine__list_threads(const struct machine *machine, struct thread_list *list)
{
	threads__list(&machine->threads, list);
}

struct kernel_maps *machine__kernel_maps(struct machine *machine)
{
	return &machine->host;
}

const struct map *machine__find_map(struct machine *machine, const struct thread *thread,
				    uint8_t cpumode, uint64_t address)
{
	switch (cpumode) {
	case PERF_RECORD_MISC_USER:
		return maps__find(thread->maps, address);
	case PERF_RECORD_MISC_KERNEL:
		return kernel_maps__find(&machine->host, address);
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return find_guest_map(machine, thread->pid, address);
	default:
		return NULL;
	}
}

/* A recording that does not name its architecture is taken to be from this one. */
static const struct arch *recorded_arch(const struct header *header)
{
	return header && header->arch ? arch__by_name(header->arch) : arch__host();
}

struct unwinder *machine__new_unwinder(const struct machine *machine)
{
	return unwinder__new(recorded_arch(machine->header), !machine->header);
}

/* Our recorder marks the chains that the kernel cut short, but perf does not. */
uint32_t machine__chain_limit(const struct machine *machine, uint32_t event)
{
	const struct header *header = machine->header;

	if (!header || event >= header->events.len ||
	    (header->version && text__starts_with(header->version, "profiler ")))
		return UINT32_MAX;
	return header->events.items[event].attr.sample_max_stack ?: USUAL_MAX_STACK;
}

static struct callchain recorded_chain(struct machine *machine, const struct record *record)
{
	uint32_t limit = machine__chain_limit(machine, record->event);

	if (likely(record->sample.callchain_length < limit))
		return callchain__of(record);
	return callchain__limited(record, limit, &machine->marked_chain);
}

struct callchain machine__unwind(struct machine *machine, const struct thread *thread,
				 const struct record *record, struct runtime_walker *walker)
{
	const struct sample *sample = &record->sample;

	if (sample->user_regs_abi == PERF_SAMPLE_REGS_ABI_NONE)
		return recorded_chain(machine, record);
	if (!sample->user_stack) {
		if (!machine->link_rules.arch)
			machine->link_rules.arch = recorded_arch(machine->header);
		return callchain__with_link(recorded_chain(machine, record), record,
					    &machine->link_rules, thread->maps,
					    &machine->linked_chain);
	}
	if (!machine->unwinder)
		machine->unwinder = machine__new_unwinder(machine);
	return unwinder__callchain(machine->unwinder, thread->maps, record, walker);
}

bool machine__try_unwind(const struct machine *machine, const struct record *record,
			 struct chain_room *room, uint64_t *maps_version)
{
	const struct maps *maps = threads__maps(&machine->threads, record->pid);

	if (!maps || !machine->unwinder ||
	    record->sample.user_regs_abi == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	*maps_version = maps->version;
	return unwinder__try(machine->unwinder, maps, record, room);
}
