#include "ui/stdio/tasks.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "util/base/arena.h"
#include "util/base/hash.h"
#include "util/base/text.h"

enum { DEEPEST_INDENT = 64, MAPS_INDENT = 33 };

/* A child shares the list that its parent had when it was forked. */
struct listed_map {
	struct mapping mapping;
	const struct listed_map *earlier;
};

struct listed_task {
	uint32_t pid, tid, depth;
	const char *comm;
	const struct listed_map *maps;
	struct listed_task *parent, *first_child, *last_child, *next_sibling;
};

struct task_tree {
	struct listed_task root; /* is none itself */
	struct u64_map by_tid;
	struct arena arena;
};

static void task_tree__deinit(struct task_tree *tree)
{
	u64_map__deinit(&tree->by_tid);
	arena__deinit(&tree->arena);
}

static struct listed_task *add_task(struct task_tree *tree, struct listed_task *parent,
				    uint32_t pid, uint32_t tid)
{
	struct listed_task fresh = { pid, tid, parent->depth + 1, parent->comm, .parent = parent };
	struct listed_task *task = arena__dup(&tree->arena, &fresh, sizeof(fresh));

	*(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = task;
	parent->last_child = task;
	*u64_map__at(&tree->by_tid, tid) = (uintptr_t)task;
	return task;
}

static struct listed_task *task_of(struct task_tree *tree, uint32_t pid, uint32_t tid)
{
	uint64_t known = *u64_map__at(&tree->by_tid, tid);

	return known ? (void *)(uintptr_t)known : add_task(tree, &tree->root, pid, tid);
}

static void follow_fork(struct task_tree *tree, const struct record *record)
{
	const struct listed_map *maps =
		task_of(tree, record->fork.parent_pid, record->fork.parent_pid)->maps;
	struct listed_task *parent = task_of(tree, record->fork.parent_pid,
					     record->fork.parent_tid);
	struct listed_task *child = add_task(tree, parent, record->pid, record->tid);

	if (record->pid == record->tid && !record->fork.synthesized)
		child->maps = maps;
}

static void follow(struct task_tree *tree, const struct record *record)
{
	if (record->tid == RECORD_UNKNOWN || record->pid == RECORD_UNKNOWN)
		return;
	if (record->kind == RECORD_FORK) {
		follow_fork(tree, record);
	} else if (record->kind == RECORD_COMM) {
		struct listed_task *task = task_of(tree, record->pid, record->tid);

		task->comm = arena__strdup(&tree->arena, record->comm.name);
		task->maps = record->comm.exec ? NULL : task->maps;
	} else if (record->kind == RECORD_MAPPING) {
		struct listed_task *process = task_of(tree, record->pid, record->pid);
		struct listed_map map = { record->mapping, process->maps };

		map.mapping.path = arena__strdup(&tree->arena, map.mapping.path);
		process->maps = arena__dup(&tree->arena, &map, sizeof(map));
	} else if (record->kind == RECORD_SAMPLE) {
		task_of(tree, record->pid, record->tid);
	}
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

static void print_maps(const struct listed_task *task, struct strbuf *scratch)
{
	AUTO_VEC VEC(struct mapping) maps = { 0 };

	for (const struct listed_map *map = task->maps; map; map = map->earlier)
		vec__push(&maps, map->mapping);
	vec__sort(&maps, by_start);
	vec__for_each(map, &maps)
		printf("%*s%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " %s %s\n", MAPS_INDENT, "",
		       map->start, map->start + map->size, map->protection & PROT_READ ? 'r' : '-',
		       map->protection & PROT_WRITE ? 'w' : '-', map->executable ? 'x' : '-',
		       map->flags & MAP_SHARED ? 's' : 'p', map->pgoff,
		       map->identity.build_id.size ? build_id__text(&map->identity.build_id).hex :
						     "0",
		       text__printable(scratch, map->path));
}

static const struct listed_task *next_in_tree(const struct listed_task *task)
{
	if (task->first_child)
		return task->first_child;
	while (task && !task->next_sibling)
		task = task->parent;
	return task ? task->next_sibling : NULL;
}

struct error *tasks__print(struct reader *reader, bool with_maps)
{
	SCOPED(task_tree) struct task_tree tree = { .root = { .tid = RECORD_UNKNOWN } };
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	const struct record *record;

	do {
		TRY(reader__next(reader, &record));
		if (record)
			follow(&tree, record);
	} while (record);
	puts("#      pid      tid     ppid  comm");
	for (const struct listed_task *task = &tree.root; (task = next_in_tree(task));) {
		printf("  %8d %8d %8d |%*s%s\n", (int)task->pid, (int)task->tid,
		       (int)task->parent->tid, (int)MIN(task->depth, DEEPEST_INDENT), "",
		       text__printable(&scratch, task->comm ?: "[unknown]"));
		if (with_maps)
			print_maps(task, &scratch);
	}
	return NULL;
}
