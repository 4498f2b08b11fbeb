/* The executable and its libraries, and their functions, each learnt at its first call. */
#pragma once

#include <link.h>

#include "util/calls/agent/link.h"
#include "util/calls/agent/table.h"

/* Modules and functions are never freed, so a pointer to one stays good after dlclose(). */
struct module {
	struct module *_Atomic next;
	uintptr_t bias;
	bool is_apart; /* in a namespace that dlmopen() made */
	struct image_facts facts;
	struct hooked_function *functions;
	_Atomic uintptr_t springboard; /* 0 until it is needed */
};

/* Imports that the agent must see called, even when they are not shown. */
enum quirk {
	QUIRK_NONE,
	QUIRK_EXEC, /* see exec.h */
	QUIRK_LANDING, /* a jump or an exception ends here */
	QUIRK_LOADER, /* acts on behalf of the module that it returns to */
	QUIRK_RENAME, /* may change the thread's name */
	QUIRK_SWITCH, /* see fiber.h */
	QUIRK_THROW, /* an unwinder that cannot pass thunks */
	QUIRK_VFORK,
};

struct hooked_function {
	struct address_entry entry; /* by where its hook returns to, or else by its own address */
	const struct call_plan *_Atomic plan; /* NULL until its first call */
	struct module *module; /* for an import, the one that calls it */
	struct hooked_function *sibling;
	enum hook hook;
	enum quirk quirk;
	const char *import; /* the name */
};

extern struct address_table hooked_function__by_site, hooked_function__by_pointer;

/* Asks about a module that is mapped and not yet relocated, and patches it. May return NULL. */
struct module *module__load(const struct link_map *map);

struct module *module__at(uintptr_t address);

static inline bool module__is_instrumented(const struct module *module)
{
	return module && module->facts.is_instrumented;
}

static inline bool module__holds(const struct module *module, struct code_range range,
				 uintptr_t address)
{
	return address - module->bias - range.start < range.end - range.start;
}

/*
 * Where @module should call to reach the import @name at @target: a thunk, or failing that @target.
 */
uintptr_t module__bind(struct module *module, const char *name, uintptr_t target, enum quirk quirk,
		       bool shown);

/* NULL if @address is in no module, or if the recorder does not answer. */
const struct hooked_function *hooked_function__learn(uintptr_t address, enum hook hook);

static inline struct address_table *hooked_function__table(enum hook hook)
{
	return hook == HOOK_POINTER ? &hooked_function__by_pointer : &hooked_function__by_site;
}

/* The same. The function has a plan. */
static inline const struct hooked_function *hooked_function__at(uintptr_t address, enum hook hook)
{
	const struct hooked_function *function = address_table__find(hooked_function__table(hook),
								     address);

	return likely(function && function->plan) ? function :
						    hooked_function__learn(address, hook);
}
