/*
 * The agent's start, and what the dynamic loader tells it; see rtld-audit(7).
 *
 * The loader audits with one copy of the agent and preloads another. The auditor does all the work:
 * it hears of each module before that is relocated, and so before its constructors, without coming
 * between dlopen() and its caller. The preloaded copy only lends its room for thunks.
 */
#include "util/calls/agent/exec.h"
#include "util/calls/agent/memory.h"
#include "util/calls/agent/thunk.h"

static const struct special_import {
	const char *name;
	enum quirk quirk;
} special_imports[] = {
	{ "setjmp", QUIRK_LANDING },	   { "_setjmp", QUIRK_LANDING },
	{ "__sigsetjmp", QUIRK_LANDING },  { "__cxa_begin_catch", QUIRK_LANDING },
	{ "dlopen", QUIRK_LOADER },	   { "dlmopen", QUIRK_LOADER },
	{ "dlsym", QUIRK_LOADER },	   { "dlvsym", QUIRK_LOADER },
	{ "prctl", QUIRK_RENAME },	   { "pthread_setname_np", QUIRK_RENAME },
	{ "vfork", QUIRK_VFORK },	   { "swapcontext", QUIRK_SWITCH },
	{ "jump_fcontext", QUIRK_SWITCH },
};

/* The starts of names that the compiler calls, not the programmer. */
static const char *const compiler_helpers[] = {
	"_Unwind_",	     "__cxa_atexit",   "__cxa_finalize", "__libc_start_main",
	"__gxx_personality", "__tls_get_addr", "__asan_",	 "__tsan_",
	"__ubsan_",	     "__sanitizer_",
};

static char **environment;
static uintptr_t vdso;
static const uintptr_t *libunwind_cookie;

__attribute__((constructor)) static void keep_environment(UNUSED int argc, UNUSED char **argv,
							  char **envp)
{
	environment = envp;
}

static const char *variable(const char *prefix)
{
	for (char **each = environment; *each; each++)
		if (string__after(*each, prefix))
			return string__after(*each, prefix);
	return NULL;
}

/* The auxiliary vector follows the environment, which nothing has moved yet. */
static uintptr_t auxiliary_value(uint64_t type)
{
	char **end = environment;

	while (*end)
		end++;
	for (const ElfW(auxv_t) *entry = (void *)(end + 1); entry->a_type != AT_NULL; entry++)
		if (entry->a_type == type)
			return entry->a_un.a_val;
	return 0;
}

/* Returning 0 makes the loader drop the auditor. */
EXPORTED unsigned int la_version(unsigned int version)
{
	char path[sizeof(settings.agent_path)];

	string__copy(path, sizeof(path), variable(BOARD_VARIABLE "=") ?: "");
	/* The first is that of the innermost recorder. */
	for (char *at = path; *at; at++)
		*at = *at == ':' ? '\0' : *at;
	vdso = auxiliary_value(AT_SYSINFO_EHDR);
	if (!link__open(path) || !system__init(&settings.clock))
		return 0;
	thunks__place(0);
	/* The program's name is the last thing on the stack. */
	memory__init(auxiliary_value(AT_EXECFN));
	return MIN(version, LAV_CURRENT);
}

static const char *file_name(const char *path)
{
	for (const char *at = path; *at; at++)
		if (*at == '/')
			path = at + 1;
	return path;
}

static struct module *load(const struct link_map *map, Lmid_t namespace)
{
	struct module *module = module__load(map);

	if (module)
		module->is_apart = namespace != LM_ID_BASE;
	memory__note_module(module);
	exec__note_module(module);
	return module;
}

EXPORTED unsigned int la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
	*cookie = 0;
	if (string__after(file_name(map->l_name), "libunwind.so.8"))
		libunwind_cookie = cookie;
	if (string__equal(map->l_name, settings.agent_path))
		thunks__place((uintptr_t)map->l_ld - (uintptr_t)_DYNAMIC);
	else if (!vdso || map->l_addr != vdso)
		*cookie = (uintptr_t)load(map, lmid);
	return LA_FLG_BINDTO | LA_FLG_BINDFROM;
}

static enum quirk quirk_of(const char *name, const struct module *caller, bool in_libunwind)
{
	/* It heeds only its caller's namespace, and no exception could pass a springboard. */
	if (caller->is_apart && string__equal(name, "dl_iterate_phdr"))
		return QUIRK_LOADER;
	if (in_libunwind &&
	    (string__after(name, "_Unwind_Raise") || string__after(name, "_Unwind_Resume")))
		return QUIRK_THROW;
	array__for_each(import, special_imports)
		if (string__equal(name, import->name))
			return import->quirk;
	return exec__is_import(name) ? QUIRK_EXEC : QUIRK_NONE;
}

static bool is_compiler_helper(const char *name)
{
	array__for_each(prefix, compiler_helpers)
		if (string__after(name, *prefix))
			return true;
	return false;
}

/* Decides where an entry of the PLT leads. An instrumented callee reports its calls itself. */
EXPORTED uintptr_t la_symbind64(Elf64_Sym *sym, UNUSED unsigned int ndx, uintptr_t *refcook,
				uintptr_t *defcook, unsigned int *flags, const char *symname)
{
	struct module *caller = (struct module *)*refcook, *callee = (struct module *)*defcook;

	if (!caller || !sym->st_value || (*flags & LA_SYMB_DLSYM))
		return sym->st_value;

	enum quirk quirk = quirk_of(symname, caller, defcook == libunwind_cookie);
	bool shown = settings.libcalls && module__is_instrumented(caller) &&
		     !module__is_instrumented(callee) && !is_compiler_helper(symname);

	if (!shown && quirk == QUIRK_NONE)
		return sym->st_value;
	return module__bind(caller, symname, sym->st_value, quirk, shown);
}
