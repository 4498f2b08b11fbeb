#include "util/calls/agent/thunk.h"

#include <sys/mman.h>

_Static_assert(offsetof(struct thunk_data, entry.address) == THUNK_TARGET_OFFSET, "see layout.h");
_Static_assert(offsetof(struct thunk_data, hook) == THUNK_HOOK_OFFSET, "see layout.h");
_Static_assert(sizeof(struct thunk_data) <= THUNK_SIZE, "see layout.h");

uint8_t *thunk__returns;
struct address_table thunk__by_return_address;

static uint8_t *imports;
static size_t return_count, import_count;

void thunks__place(intptr_t distance)
{
	thunk__returns = (uint8_t *)((uintptr_t)machine__return_thunks + distance);
	imports = (uint8_t *)((uintptr_t)machine__import_thunks + distance);
}

/* All thunks have the same code, so a page of them is written once, before any of it can run. */
static bool prepare_page(uint8_t *page)
{
	/* A fork may have come between an earlier attempt and its being counted. */
	SYSCALL(mprotect, page, MACHINE_PAGE_SIZE, PROT_READ | PROT_WRITE);
	for (size_t at = 0; at < MACHINE_PAGE_SIZE; at += THUNK_SIZE)
		machine__write_thunk(page + at);
	return !SYSCALL(mprotect, page, MACHINE_PAGE_SIZE, PROT_READ | PROT_EXEC);
}

static struct thunk_data *add_thunk(uint8_t *area, size_t *count, size_t limit, uintptr_t target,
				    void (*hook)(void))
{
	uint8_t *code = area + *count * THUNK_SIZE;
	struct thunk_data *data = (struct thunk_data *)(code + THUNK_DATA_DISTANCE);

	if (*count == limit || ((uintptr_t)code % MACHINE_PAGE_SIZE == 0 && !prepare_page(code)))
		return NULL;
	++*count;
	data->entry.address = target;
	data->hook = hook;
	return data;
}

static uintptr_t code_of(const struct thunk_data *data)
{
	return data ? (uintptr_t)data - THUNK_DATA_DISTANCE : 0;
}

RARE uintptr_t thunk__new_return(uintptr_t return_address)
{
	EXCLUSIVE();
	struct thunk_data *data = address_table__find(&thunk__by_return_address, return_address);

	/* The first is not used, as there is none before it to hold its primer. */
	if (!return_count && !add_thunk(thunk__returns, &return_count, RETURN_THUNKS, 0, NULL))
		return 0;
	if (!data) {
		data = add_thunk(thunk__returns, &return_count, RETURN_THUNKS, return_address,
				 trampoline__function_return);
		if (data)
			address_table__add(&thunk__by_return_address, &data->entry);
	}
	return code_of(data);
}

uintptr_t thunk__new_import(uintptr_t target, void (*hook)(void))
{
	return code_of(add_thunk(imports, &import_count, IMPORT_THUNKS, target, hook));
}
