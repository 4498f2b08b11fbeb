#include "util/record/prologue.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "arch/registers.h"
#include "util/base/clock.h"
#include "util/record/procfs.h"
#include "util/record/sampling.h"
#include "util/symbol/jit-files.h"
#include "util/symbol/kinds.h"
#include "util/symbol/maps.h"
#include "util/symbol/running-kernel.h"

static struct record *add(struct prologue *prologue, enum record_kind kind, uint32_t pid,
			  uint32_t tid)
{
	struct record *record = vec__extend(&prologue->records, 1);

	record->kind = kind;
	record->pid = pid;
	record->tid = tid;
	return record;
}

/* @pid is RECORD_UNKNOWN for the kernel. */
static void add_mapping(struct prologue *prologue, uint32_t pid, struct mapping mapping)
{
	bool in_kernel = pid == RECORD_UNKNOWN;
	struct record *record = add(prologue, RECORD_MAPPING, pid, in_kernel ? 0 : pid);

	record->cpumode = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	record->mapping = mapping;
	record->mapping.executable = true;
	record->mapping.path = arena__strdup(&prologue->arena, mapping.path);
}

static void add_thread(struct prologue *prologue, uint32_t pid, uint32_t tid, uint32_t parent,
		       const char *comm)
{
	struct record *fork = add(prologue, RECORD_FORK, pid, tid);

	fork->fork.parent_pid = fork->fork.parent_tid = tid == pid ? parent : pid;
	fork->fork.synthesized = true;
	add(prologue, RECORD_COMM, pid, tid)->comm.name = arena__strdup(&prologue->arena, comm);
}

void prologue__add_kernel(struct prologue *prologue)
{
	struct kernel_start start = kallsyms__start_of(RUNNING_KALLSYMS);

	/* Finding where the text ends would take reading all of kallsyms. */
	add_mapping(prologue, RECORD_UNKNOWN,
		    (struct mapping){ .start = start.address,
				      .size = UINT64_MAX - start.address,
				      .pgoff = start.address,
				      .path = start.is_stext ? "[kernel.kallsyms]_stext" :
							       "[kernel.kallsyms]_text",
				      .identity.build_id = running_kernel__build_id() });
}

/* @line is from a maps file. The path points into it. */
static bool parse_mapping(char *line, struct mapping *mapping)
{
	struct file_identity *identity = &mapping->identity;
	char access[5];
	uint64_t end;
	int path_at;

	line[strcspn(line, "\n")] = '\0';
	/* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these from fields of these sizes */
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &end, access, &mapping->pgoff, &identity->major,
		   &identity->minor, &identity->inode, &path_at) != 7)
		return false;
	mapping->size = end - mapping->start;
	mapping->path = line[path_at] ? line + path_at : "//anon";
	mapping->protection = (access[2] == 'x' ? PROT_EXEC : 0) |
			      (access[0] == 'r' ? PROT_READ : 0) |
			      (access[1] == 'w' ? PROT_WRITE : 0);
	mapping->flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	return true;
}

/* Anonymous code that exactly fills a hole in a file's mappings is a copy, for huge pages. */
static struct mapping with_origin(const struct mapping *before, struct mapping mapping,
				  const struct mapping *after)
{
	uint64_t bias = before->start - before->pgoff;

	if ((mapping.identity.inode && !strstr(mapping.path, "/anon_hugepage")) ||
	    !before->identity.inode || before->identity.inode != after->identity.inode ||
	    strcmp(before->path, after->path) || before->start + before->size != mapping.start ||
	    mapping.start + mapping.size != after->start ||
	    (!(before->protection & PROT_EXEC) && after->start - after->pgoff != bias))
		return mapping;
	mapping.path = before->path;
	mapping.identity = before->identity;
	mapping.pgoff = mapping.start - bias;
	return mapping;
}

/* Sets @found unless the thread has no memory, as a leader that has exited has none. */
static struct error *add_code(struct prologue *prologue, uint32_t pid, uint32_t tid, bool *found)
{
	AUTO_FREE char *path = mem__printf("/proc/%u/task/%u/maps", pid, tid), *line = NULL;
	AUTO_FCLOSE FILE *maps = fopen(path, "re");
	SCOPED(arena) struct arena lines = { 0 };
	AUTO_VEC VEC(struct mapping) all = { 0 };
	size_t room = 0;

	if (!maps)
		return errno == ENOENT || errno == ESRCH ? NULL : error__system(errno, "%s", path);
	while (getline(&line, &room, maps) > 0) {
		struct mapping mapping = { 0 };

		*found = true;
		if (parse_mapping(arena__strdup(&lines, line), &mapping))
			vec__push(&all, mapping);
	}
	vec__for_each(each, &all) {
		bool has_neighbours = each > all.items && each < vec__last(&all);

		if (each->protection & PROT_EXEC)
			add_mapping(prologue, pid,
				    has_neighbours ? with_origin(each - 1, *each, each + 1) :
						     *each);
	}
	return NULL;
}

struct error *prologue__add_process(struct prologue *prologue, uint32_t pid)
{
	AUTO_VEC struct u32_vec tids = { 0 };
	struct task_status status;
	char comm[COMM_SIZE];
	bool found = false;

	if (!procfs__status(pid, &status))
		return NULL;
	procfs__list_threads(pid, &tids);
	vec__for_each(tid, &tids)
		if (procfs__comm(*tid, comm))
			add_thread(prologue, pid, *tid, status.parent_pid, comm);
	vec__for_each(tid, &tids)
		if (!found)
			TRY(add_code(prologue, pid, *tid, &found));
	return NULL;
}

void prologue__add_blocked(struct prologue *prologue, uint32_t tid, uint32_t event)
{
	const struct arch_registers *registers = arch__host()->registers;
	unsigned int pc_bit = registers->by_number[registers->pc].sample_bit;
	unsigned int sp_bit = registers->by_number[registers->sp].sample_bit;
	struct task_status status;
	uint64_t pc, sp;

	if (!procfs__status(tid, &status) || !procfs__blocked_at(tid, &pc, &sp))
		return;

	AUTO_FREE void *stack = mem__zalloc(1, LARGEST_STACK_COPY);
	struct iovec ours = { stack, LARGEST_STACK_COPY }, theirs = { (void *)sp, ours.iov_len };
	ssize_t copied = process_vm_readv((pid_t)tid, &ours, 1, &theirs, 1, 0);
	size_t size = MAX(copied, 0);
	uint64_t values[] = { pc_bit < sp_bit ? pc : sp, pc_bit < sp_bit ? sp : pc };
	struct record *record = add(prologue, RECORD_SAMPLE, status.pid, tid);

	record->event = event;
	record->cpumode = PERF_RECORD_MISC_USER;
	record->time = clock__now();
	record->sample = (struct sample){
		.ip = pc,
		.user_regs_abi = sp > UINT32_MAX ? PERF_SAMPLE_REGS_ABI_64 :
						   PERF_SAMPLE_REGS_ABI_32,
		.user_regs_mask = UINT64_C(1) << pc_bit | UINT64_C(1) << sp_bit,
		.user_regs = arena__dup(&prologue->arena, values, sizeof(values)),
		.user_stack = arena__dup(&prologue->arena, stack, size),
		.user_stack_size = size,
	};
}

void prologue__deinit(struct prologue *prologue)
{
	vec__free(&prologue->records);
	arena__deinit(&prologue->arena);
}

void origins__note(struct origins *origins, struct machine *machine, const struct record *record)
{
	if (record->cpumode != PERF_RECORD_MISC_USER || !record->mapping.size)
		return;

	const struct thread *thread = machine__thread(machine, record->pid, record->tid);
	uint32_t id = dso__id(maps__find(thread->maps, record->mapping.start)->dso);

	if (id >= origins->by_dso.len)
		vec__extend(&origins->by_dso, id + 1 - origins->by_dso.len);
	if (origins->by_dso.items[id].path)
		return;
	origins->by_dso.items[id] = record->mapping;
	origins->by_dso.items[id].path = arena__strdup(&origins->paths, record->mapping.path);
}

void origins__deinit(struct origins *origins)
{
	vec__free(&origins->by_dso);
	arena__deinit(&origins->paths);
}

void prologue__add_thread(struct prologue *prologue, const struct thread *thread,
			  const struct origins *origins)
{
	AUTO_FREE char *own_jit = mem__printf(JIT_MAP_FORMAT, thread->pid);

	add_thread(prologue, thread->pid, thread->tid, 0, thread->comm);
	for (size_t i = 0; thread->tid == thread->pid && i < thread->maps->count; i++) {
		const struct map *map = maps__at(thread->maps, i);
		struct mapping mapping = origins->by_dso.items[dso__id(map->dso)];

		/* Code inherited from a JIT is described in the parent's files. */
		if (dso__traits(map->dso)->generated && strcmp(dso__path(map->dso), own_jit))
			mapping.path = dso__path(map->dso);
		mapping.start = map->start;
		mapping.size = map->end - map->start;
		mapping.pgoff = map->start - map->bias;
		add_mapping(prologue, thread->pid, mapping);
	}
}

void prologue__add_machine(struct prologue *prologue, const struct machine *machine,
			   const struct origins *origins)
{
	AUTO_VEC struct thread_list threads = { 0 };

	machine__list_threads(machine, &threads);
	vec__for_each(thread, &threads)
		prologue__add_thread(prologue, *thread, origins);
}
