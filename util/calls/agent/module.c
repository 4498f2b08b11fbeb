#include "util/calls/agent/module.h"

#include <fcntl.h>

#include "util/calls/agent/patch.h"
#include "util/calls/agent/thunk.h"

struct address_table hooked_function__by_site, hooked_function__by_pointer;

static struct module *_Atomic modules;

struct module *module__at(uintptr_t address)
{
	struct module *module = modules;

	while (module && !module__holds(module, module->facts.whole, address))
		module = module->next;
	return module;
}

/* Only we can open the name: it may be relative, or within a chroot, or a descriptor of ours. */
static bool ask_about_file(const struct link_map *map, struct image_facts *facts)
{
	const char *name = *map->l_name ? map->l_name : "/proc/self/exe";
	AUTO_CHUNK struct chunk *chunk = link__claim();

	if (!chunk) {
		link__count_loss();
		return false;
	}

	struct question *question = &chunk->question;
	int fd = SYSCALL(openat, AT_FDCWD, name, O_RDONLY | O_CLOEXEC);

	question->kind = ASK_IMAGE;
	/* In a pid namespace, our tid is not the number that /proc knows us by. */
	system__read_link("/proc/thread-self", question->file.thread,
			  sizeof(question->file.thread));
	question->file.fd = fd;
	question->file.dynamic = (uintptr_t)map->l_ld - map->l_addr;
	string__copy(question->name, sizeof(question->name), name);

	bool answered = link__ask(chunk);

	SYSCALL(close, fd);
	*facts = chunk->answer.facts;
	return answered && facts->image != CALLS_NONE;
}

static bool overlaps(const struct module *module, uintptr_t bias, struct code_range range)
{
	return module->bias + module->facts.whole.start < bias + range.end &&
	       bias + range.start < module->bias + module->facts.whole.end;
}

/*
 * A module is forgotten only when another takes its place. The loader's word that it is closing
 * is no use: that also comes at exit, while other threads and destructors still call into it.
 */
static void forget_overlapping(uintptr_t bias, struct code_range range)
{
	for (struct module *_Atomic *link = &modules; *link;) {
		struct module *module = *link;

		if (!overlaps(module, bias, range)) {
			link = &module->next;
			continue;
		}
		for (struct hooked_function *each = module->functions; each; each = each->sibling)
			address_table__remove(hooked_function__table(each->hook), &each->entry);
		*link = module->next;
	}
}

/* A library that comes back to where it was keeps all that was learnt about it. */
static struct module *find_or_add_module(uintptr_t bias, const struct image_facts *facts)
{
	struct module *module = module__at(bias + facts->whole.start);

	if (module && module->bias == bias && module->facts.image == facts->image)
		return module;
	forget_overlapping(bias, facts->whole);
	module = system__allocate(sizeof(*module));
	if (module) {
		*module = (struct module){ .next = modules, .bias = bias, .facts = *facts };
		modules = module;
	}
	return module;
}

struct module *module__load(const struct link_map *map)
{
	EXCLUSIVE();
	struct image_facts facts;

	if (!ask_about_file(map, &facts))
		return NULL;

	struct module *module = find_or_add_module(map->l_addr, &facts);

	if (module)
		module__patch(module);
	return module;
}

static struct hooked_function *add_function(struct module *module, uintptr_t address,
					    enum hook hook)
{
	struct hooked_function *function = system__allocate(sizeof(*function));

	if (!function)
		return NULL;
	function->entry.address = address;
	function->module = module;
	function->sibling = module->functions;
	function->hook = hook;
	module->functions = function;
	address_table__add(hooked_function__table(hook), &function->entry);
	return function;
}

/* A copy, since the library that defines an import may be unloaded before the one that calls it. */
static const char *keep_name(const char *name)
{
	size_t size = 1;

	while (name[size - 1] && size < PATH_MAX)
		size++;

	char *copy = system__allocate(size);

	if (copy)
		string__copy(copy, size, name);
	return copy;
}

static void (*trampoline_for(enum quirk quirk))(void)
{
	if (quirk == QUIRK_EXEC)
		return trampoline__exec_entry;
	return quirk == QUIRK_LOADER ? trampoline__loader_entry : trampoline__function_entry;
}

uintptr_t module__bind(struct module *module, const char *name, uintptr_t target, enum quirk quirk,
		       bool shown)
{
	static const struct call_plan unshown = { .marks = MARK_HIDDEN };
	EXCLUSIVE();

	for (struct hooked_function *each = module->functions; each; each = each->sibling) {
		uintptr_t thunk = each->entry.address - MACHINE_THUNK_CALL_SIZE;

		if (each->import && thunk__target(thunk) == target &&
		    string__equal(each->import, name))
			return thunk;
	}

	uintptr_t thunk = thunk__new_import(target, trampoline_for(quirk));
	const char *import = thunk ? keep_name(name) : NULL;
	struct hooked_function *function =
		import ? add_function(module, thunk + MACHINE_THUNK_CALL_SIZE, HOOK_IMPORT) : NULL;

	if (!function) {
		board->unpatched++;
		return target;
	}
	function->import = import;
	function->quirk = quirk;
	function->plan = shown ? NULL : &unshown;
	return thunk;
}

static const struct call_plan *ask_for_plan(const struct hooked_function *function)
{
	AUTO_CHUNK struct chunk *chunk = link__claim();

	if (!chunk)
		return NULL;

	struct question *question = &chunk->question;

	question->kind = ASK_PLAN;
	question->image = function->module->facts.image;
	question->function.hook = function->hook;
	question->function.address = function->entry.address - function->module->bias;
	string__copy(question->name, sizeof(question->name), function->import ?: "");
	if (!link__ask(chunk))
		return NULL;

	const struct call_plan *plan = &chunk->answer.plan;
	size_t size = offsetof(struct call_plan, fetches) +
		      (plan->argument_fetches + plan->result_fetches) * sizeof(plan->fetches[0]);
	void *copy = system__allocate(size);

	return copy ? __builtin_memcpy(copy, plan, size) : NULL;
}

RARE const struct hooked_function *hooked_function__learn(uintptr_t address, enum hook hook)
{
	/*
	 * A pointer that leads nowhere is asked about at every call, so it must not take the lock.
	 */
	if (link__is_down || (hook == HOOK_POINTER && !module__at(address)))
		return NULL;

	EXCLUSIVE();
	struct hooked_function *function = address_table__find(hooked_function__table(hook),
							       address);
	struct module *module = function ? NULL : module__at(address);

	if (module)
		function = add_function(module, address, hook);
	if (function && !function->plan)
		function->plan = ask_for_plan(function);
	return function && function->plan ? function : NULL;
}
