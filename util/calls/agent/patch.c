#include "util/calls/agent/patch.h"

#include <sys/mman.h>

enum { BRIDGE_SEARCH_STEP = 1 << 20 };

/* A page near some patched code, through which that code reaches the agent. */
struct bridge {
	struct bridge *next;
	uintptr_t address;
};

static void (*const trampolines[])(void) = {
	[HOOK_ENTRY] = trampoline__function_entry, [HOOK_MCOUNT] = trampoline__mcount,
	[HOOK_ENTER] = trampoline__profile_enter,  [HOOK_EXIT] = trampoline__profile_exit,
	[HOOK_NOTHING] = trampoline__nothing,
};

static bool reaches(struct code_range code, uintptr_t address)
{
	return machine__can_call(code.start, address) && machine__can_call(code.end, address);
}

/* The search goes down first, to stay out of the way of the heap. */
static uint8_t *map_page_near(struct code_range code)
{
	static const intptr_t steps[] = { -BRIDGE_SEARCH_STEP, BRIDGE_SEARCH_STEP };

	array__for_each(step, steps) {
		for (uintptr_t at = code.start + *step; reaches(code, at); at += *step) {
			uint8_t *page = system__mapping(
				SYSCALL(mmap, at, MACHINE_PAGE_SIZE, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1));

			if (page)
				return page;
		}
	}
	return NULL;
}

/* An address within reach of all of @code that leads to the entry hook, or 0. */
static uintptr_t bridge_for(struct code_range code)
{
	static struct bridge *bridges;

	if (reaches(code, (uintptr_t)trampoline__function_entry))
		return (uintptr_t)trampoline__function_entry;
	for (const struct bridge *bridge = bridges; bridge; bridge = bridge->next)
		if (reaches(code, bridge->address))
			return bridge->address;

	struct bridge *bridge = system__allocate(sizeof(*bridge));
	uint8_t *page = bridge ? map_page_near(code) : NULL;

	if (!page)
		return 0;
	machine__write_bridge(page, (uintptr_t)trampoline__function_entry);
	if (SYSCALL(mprotect, page, MACHINE_PAGE_SIZE, PROT_READ | PROT_EXEC))
		return 0;
	*bridge = (struct bridge){ bridges, (uintptr_t)page };
	bridges = bridge;
	return bridge->address;
}

/*
 * Turns an import such as mcount into a private, absolute symbol, which the loader does not look
 * up. Unlike a definition in a preloaded library, this holds under RTLD_DEEPBIND and dlmopen().
 */
static void define_symbol(ElfW(Sym) * symbol, enum hook hook)
{
	symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
	symbol->st_other = STV_HIDDEN;
	symbol->st_shndx = SHN_ABS;
	symbol->st_value = (uintptr_t)trampolines[hook];
}

static bool apply(const struct patch *patch, uintptr_t bias, struct code_range segment)
{
	void *place = (void *)(bias + patch->address);

	if (patch->kind == PATCH_UNSAFE)
		return false;
	if (patch->kind == PATCH_SYMBOL) {
		define_symbol(place, patch->hook);
		return true;
	}
	if (patch->kind == PATCH_RELOCATION) {
		ElfW(Rela) *relocation = place;

		relocation->r_info = ELF64_R_INFO(ELF64_R_SYM(relocation->r_info),
						  MACHINE_PLT_RELOCATION);
		return true;
	}

	uintptr_t bridge = bridge_for(segment);

	return bridge && machine__patch_entry(place, bridge);
}

static void apply_batch(const struct patch_batch *batch, uintptr_t bias)
{
	struct code_range pages = { (bias + batch->segment.start) & -MACHINE_PAGE_SIZE,
				    bias + batch->segment.end };
	size_t size = pages.end - pages.start;

	/* Without giving up execution: where regaining it is forbidden, this fails in good time. */
	if (SYSCALL(mprotect, pages.start, size, batch->protection | PROT_WRITE)) {
		board->unpatched += batch->count;
		return;
	}
	for (uint32_t i = 0; i < batch->count; i++)
		if (!apply(&batch->patches[i], bias, pages))
			board->unpatched++;
	SYSCALL(mprotect, pages.start, size, batch->protection);
}

void module__patch(const struct module *module)
{
	AUTO_CHUNK struct chunk *chunk = module->facts.patch_count ? link__claim() : NULL;
	uint32_t done = 0;

	while (chunk && done < module->facts.patch_count) {
		chunk->question.kind = ASK_PATCHES;
		chunk->question.image = module->facts.image;
		chunk->question.first_patch = done;
		if (!link__ask(chunk) || !chunk->answer.batch.count)
			break;
		apply_batch(&chunk->answer.batch, module->bias);
		done += chunk->answer.batch.count;
	}
	board->unpatched += module->facts.patch_count - done;
}
