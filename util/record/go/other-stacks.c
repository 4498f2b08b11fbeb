#include "util/record/go/other-stacks.h"

#include "util/base/lock.h"
#include "util/base/subprocess.h"
#include "util/record/go/bpf.h"
#include "util/record/rates.h"
#include "util/symbol/live.h"
#include "util/unwind/walk.h"

enum {
	SLACK = 100000, /* nanoseconds between a copy and its sample */
	MOST_FILES = 1 << 16,
	MOST_WAITING_BYTES = 256 << 20,
};

struct other_stacks {
	struct runtime_walker walker;
	struct stage_context *context;

	pthread_mutex_t lock; /* guards these three */
	struct u64_map seen; /* files, by a hash */
	bool can_copy;
	struct go_bpf *bpf; /* NULL until a program needs it */

	VEC(struct go_stack_head *) waiting; /* by time; each is followed by its bytes */
	size_t first_waiting, waiting_bytes;
	struct stack_copy spare; /* of the sample at hand: the one that its walk is not on */
};

static enum runtime_step step(struct runtime_walker *walker, struct walk *walk,
			      UNUSED uint32_t index)
{
	struct other_stacks *stacks = (struct other_stacks *)walker;

	return walk__cross_to(walk, &stacks->spare) ? RUNTIME_CALLER : RUNTIME_DECLINES;
}

struct other_stacks *other_stacks__new(struct stage_context *context)
{
	struct other_stacks *stacks = NEW(struct other_stacks);

	stacks->walker.step = step;
	stacks->context = context;
	pthread_mutex_init(&stacks->lock, NULL);
	return stacks;
}

void other_stacks__free(struct other_stacks *stacks)
{
	if (!stacks)
		return;
	go_bpf__free(stacks->bpf);
	u64_map__deinit(&stacks->seen);
	for (size_t i = stacks->first_waiting; i < stacks->waiting.len; i++)
		free(stacks->waiting.items[i]);
	vec__free(&stacks->waiting);
	free(stacks);
}

/*
 * From the thread pointer to the running goroutine's address; 0 unless @elf is a Go program that
 * can call C. That variable is the first of those that start as zeros, and they end at the pointer.
 */
static int64_t find_tls_offset(Elf *elf)
{
	GElf_Shdr section;
	GElf_Phdr segment;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
		return 0;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t mask = MAX(segment.p_align, 1) - 1;

		if (segment.p_type != PT_TLS)
			continue;
		for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each));)
			if (gelf_getshdr(each, &section) && section.sh_type == SHT_NOBITS &&
			    section.sh_flags & SHF_TLS)
				return (int64_t)(section.sh_addr -
						 ((segment.p_vaddr + segment.p_memsz + mask) &
						  ~mask));
	}
	return 0;
}

static void serve(struct other_stacks *stacks, const struct binary *binary)
{
	int64_t offset = binary && binary->has_go && binary->is_program ?
				 find_tls_offset(binary->file.elf) :
				 0;

	if (!offset)
		return;
	if (!stacks->bpf)
		stacks->bpf = go_bpf__new(stacks->context->bpf_stubs,
					  rates__expected(stacks->context->sampling));
	stacks->can_copy = stacks->bpf;
	if (stacks->bpf)
		go_bpf__add_layout(stacks->bpf, offset);
}

/* Loading takes a while, so the command is looked at before it runs. */
void other_stacks__start(struct other_stacks *stacks)
{
	struct stage_context *context = stacks->context;
	const char *command = target__command(context->target);
	AUTO_FREE char *path = command ? subprocess__find(command) : NULL;
	AUTO(binary) struct binary *binary = NULL;

	HOLD(&stacks->lock);

	stacks->can_copy = go_bpf__attach(context->bpf_stubs, &context->sampling->events);
	if (stacks->can_copy && path && succeeded(binary__open(path, &binary)))
		serve(stacks, binary);
}

void other_stacks__follow(struct other_stacks *stacks, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	uint64_t key =
		hash__pair(hash__bytes(mapping->path, strlen(mapping->path)),
			   hash__bytes(&mapping->identity.build_id, sizeof(struct build_id)) +
				   mapping->identity.inode);

	HOLD(&stacks->lock);

	if (!stacks->can_copy || record->cpumode != PERF_RECORD_MISC_USER || !mapping->executable ||
	    u64_map__find(&stacks->seen, key))
		return;

	AUTO(binary) struct binary *binary = live__open_mapped(record);

	if (binary && stacks->seen.entries.len < MOST_FILES)
		u64_map__at(&stacks->seen, key);
	serve(stacks, binary);
}

static int receive(void *context, void *message, size_t size)
{
	struct other_stacks *stacks = context;
	struct go_stack_head *head = message, **items;

	if (size <= sizeof(*head) || head->size != size - sizeof(*head) ||
	    stacks->waiting_bytes > MOST_WAITING_BYTES)
		return 0;
	head = mem__dup(message, size);
	stacks->waiting_bytes += head->size;
	vec__push(&stacks->waiting, head);
	items = stacks->waiting.items;
	for (size_t i = stacks->waiting.len - 1;
	     i > stacks->first_waiting && items[i - 1]->time > head->time; i--) {
		items[i] = items[i - 1];
		items[i - 1] = head;
	}
	return 0;
}

void other_stacks__collect(struct other_stacks *stacks)
{
	HOLD(&stacks->lock);

	if (!stacks->bpf)
		return;
	if (stacks->first_waiting) {
		stacks->waiting.len -= stacks->first_waiting;
		memmove(stacks->waiting.items, stacks->waiting.items + stacks->first_waiting,
			stacks->waiting.len * sizeof(void *));
		stacks->first_waiting = 0;
	}
	go_bpf__collect(stacks->bpf, receive, stacks);
}

static void expire(struct other_stacks *stacks, uint64_t time)
{
	while (stacks->first_waiting < stacks->waiting.len &&
	       stacks->waiting.items[stacks->first_waiting]->time + SLACK < time) {
		stacks->waiting_bytes -= stacks->waiting.items[stacks->first_waiting]->size;
		free(stacks->waiting.items[stacks->first_waiting++]);
	}
}

static uint64_t distance(const struct go_stack_head *head, uint64_t time)
{
	return MAX(head->time, time) - MIN(head->time, time);
}

static uint64_t sampled(const struct sample *sample, uint8_t number)
{
	uint64_t bit = UINT64_C(1) << arch__host()->registers->by_number[number].sample_bit;

	return sample->user_regs[sample__user_reg_index(sample, bit)];
}

struct runtime_walker *other_stacks__walker(struct other_stacks *stacks,
					    const struct record *record)
{
	const struct go_stack_head *nearest = NULL;

	expire(stacks, record->time);
	/* A thread of the kernel has no registers in user space. */
	if (!record->sample.user_regs_abi || !record->sample.user_stack_size)
		return NULL;
	for (size_t i = stacks->first_waiting; i < stacks->waiting.len; i++) {
		const struct arch_registers *registers = arch__host()->registers;
		const struct go_stack_head *head = stacks->waiting.items[i];

		if (head->time > record->time + SLACK)
			break;
		if (head->sampled_sp == sampled(&record->sample, registers->sp) &&
		    head->sampled_pc == sampled(&record->sample, registers->pc) &&
		    (!nearest || distance(head, record->time) < distance(nearest, record->time)))
			nearest = head;
	}
	if (!nearest)
		return NULL;
	stacks->spare = (struct stack_copy){ (const uint8_t *)(nearest + 1), nearest->start,
					     nearest->size, sizeof(uint64_t) };
	return &stacks->walker;
}
