/* The symbols of the kernel and its modules: from their ELF files, or else from a kallsyms list. */
#include <errno.h>
#include <sys/utsname.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/symbol/cache.h"
#include "util/symbol/elf-symbols.h"
#include "util/symbol/internal.h"
#include "util/symbol/kcore.h"
#include "util/symbol/module-layout.h"
#include "util/symbol/running-kernel.h"

static bool kernel_is_running(const struct dso *dso)
{
	struct build_id running = running_kernel__build_id();
	const struct origin *origin = &dso->origin;
	struct utsname host;

	if (origin->guest)
		return false;
	if (dso->kernel.kernel_id.size)
		return build_id__equal(&dso->kernel.kernel_id, &running);
	return origin->local && origin->release && !uname(&host) &&
	       !strcmp(origin->release, host.release);
}

bool dso__is_running(const struct dso *dso)
{
	const char *module = dso->origin.module;

	if (!module || !dso__build_id(dso)->size)
		return kernel_is_running(dso);

	struct build_id running = running_kernel__module_build_id(module);

	return kernel_is_running(dso) && build_id__equal(dso__build_id(dso), &running);
}

static bool ran_since_boot(const struct origin *origin)
{
	return origin->live || (origin->local && origin->written_ns > clock__boot());
}

static struct error *read_list(struct kallsyms *list, const char *path)
{
	if (strcmp(path, RUNNING_KALLSYMS) != 0)
		return kallsyms__read(list, path);
	TRY(running_kernel__read_symbols(&list->contents));
	kallsyms__index(list);
	return NULL;
}

/* The kernel and all its modules read one list once. */
static struct error *shared_list(struct dsos *dsos, const char *path, struct kallsyms **list)
{
	HOLD(&dsos->kallsyms_lock);

	vec__for_each(known, &dsos->kallsyms) {
		*list = &(*known)->list;
		if (!strcmp((*known)->path, path))
			return NULL;
	}

	AUTO_FREE struct shared_kallsyms *new = NEW(struct shared_kallsyms);
	struct error *failure = read_list(&new->list, path);

	if (failure) {
		kallsyms__deinit(&new->list);
		return failure;
	}
	new->path = mem__strdup(path);
	*list = &new->list;
	vec__push(&dsos->kallsyms, TAKE(new));
	return NULL;
}

static struct error *take_kernel(struct dso *dso, struct kallsyms *list)
{
	uint64_t start = dso->kernel.from_stext ? list->stext : list->text;

	HOLD(&dso->dsos->kallsyms_lock);

	if (kallsyms__is_empty(list) && !kallsyms__is_hidden(list)) {
		dso__set_trouble(dso, DSO_MISSING,
				 "its list of symbols is not in the format of /proc/kallsyms");
		return error__new("lists no functions");
	}
	if (kallsyms__is_empty(list)) {
		dso__set_trouble(
			dso, DSO_HIDDEN,
			"the kernel hides its addresses from this user; run as root, or set "
			"kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1");
		return error__new("its addresses are hidden");
	}
	if (start && dso->kernel.start)
		dso->base = start;
	else if (dso->kernel.start)
		dso->doubt =
			"its list of symbols lacks the kernel's start, so it fits only the boot "
			"in which it was made";
	dso->kallsyms = list;
	return NULL;
}

/* A list that is not @proven to be of this module must at least have it at the recorded address. */
static struct error *take_module(struct dso *dso, const struct kallsyms *list, bool proven)
{
	uint64_t start = kallsyms__module_start(list, dso->origin.module, dso->kernel.start);

	if (!start)
		return error__new("does not list the module");
	if (!proven && start != dso->kernel.start)
		return error__new("lists the module at another address");
	kallsyms__add_module(list, dso->origin.module, start, &dso->own_symtab);
	symtab__build(&dso->own_symtab);
	return NULL;
}

static bool try_list(struct dso *dso, const char *path, bool proven)
{
	struct kallsyms *list = NULL;
	struct error *failure = shared_list(dso->dsos, path, &list);

	if (failure && error__code(failure) != ENOENT)
		dso__set_trouble(dso, DSO_MISSING, "%s", error__message(failure));
	if (!failure)
		failure = dso->origin.module ? take_module(dso, list, proven) :
					       take_kernel(dso, list);
	search__note(&dso->search, path, failure, "symbols");
	if (!failure)
		dso->trouble = DSO_FINE;
	return !failure;
}

static bool try_cached_list(struct dso *dso, const struct build_id *id, bool proven)
{
	if (!id->size)
		return false;

	AUTO_FREE char *path = cache__member_path(dso->origin.cache, id, "kallsyms");

	return try_list(dso, path, proven);
}

/* The kernel moves at each boot, so without its recorded start only that boot's list fits. */
static bool try_lists(struct dso *dso)
{
	const struct kernel_origin *kernel = &dso->kernel;
	bool has_own_id = dso->origin.module && dso__build_id(dso)->size;

	if (kernel->kallsyms)
		return try_list(dso, kernel->kallsyms, true);
	if (has_own_id && try_cached_list(dso, dso__build_id(dso), true))
		return true;
	if (kernel->start && try_cached_list(dso, &kernel->kernel_id, false))
		return true;
	return dso__is_running(dso) && (kernel->start || ran_since_boot(&dso->origin)) &&
	       try_list(dso, RUNNING_KALLSYMS, has_own_id);
}

/* Gives the module's files the layout that it had when loaded, which only a list can tell. */
static bool place_sections(struct dso *dso)
{
	const struct search *files = dso__files(dso);
	struct binary *each[] = { files->binary, files->symbols, files->debug };

	if (!try_lists(dso)) {
		dso__set_trouble(dso, DSO_MISSING,
				 "the kernel moved its code while loading it; give that kernel's "
				 "list of symbols to --kallsyms");
		return false;
	}
	array__for_each(file, each)
		if (*file)
			module__place_sections(*file, &dso->own_symtab);
	symtab__deinit(&dso->own_symtab);
	dso->own_symtab = (struct symtab){ 0 };
	return true;
}

static bool try_files(struct dso *dso)
{
	const struct binary *file = dso__files(dso)->symbols;

	if (!file || file->is_module != !!dso->origin.module)
		return false;
	if (file->is_module && module__moves_at_load(file) && !place_sections(dso))
		return false;
	if (!file->is_module &&
	    !elf_symbols__value(file, dso->kernel.from_stext ? "_stext" : "_text", &dso->base))
		return false;
	if (!file->is_module && !dso->kernel.start)
		dso->base = 0;
	dso__load_elf(dso);
	return true;
}

static void explain(struct dso *dso)
{
	const char *prefix = dso->origin.guest ? "guest" : "";

	if (dso->trouble)
		return;
	if (dso->search.mismatch)
		dso__set_trouble(dso, DSO_MISMATCHED, "its file is not the one that ran (%s)",
				 dso->search.mismatch);
	else if (dso->origin.module)
		dso__set_trouble(dso, DSO_MISSING,
				 "the module was not found; use --%skallsyms, or --%s with a "
				 "directory that holds lib/modules",
				 prefix, dso->origin.guest ? "guestmount" : "symfs");
	else if (!dso->kernel.start && !dso->origin.guest)
		dso__set_trouble(dso, DSO_HIDDEN,
				 "the kernel's addresses were hidden from the recorder; record as "
				 "root, or give that boot's list to --kallsyms");
	else
		dso__set_trouble(dso, DSO_MISSING,
				 "that kernel is not running here; use --%skallsyms or --%svmlinux",
				 prefix, prefix);
}

void dso__load_kernel(struct dso *dso)
{
	const struct origin *origin = &dso->origin;
	bool is_module = origin->module;
	bool seeks_image = dso->kernel.start && !dso->kernel.kallsyms &&
			   !dso->dsos->config.ignore_vmlinux;

	dso__files(dso);
	if (origin->given && dso->search.mismatch)
		feedback__warn(dso->dsos->feedback, "%s is not the kernel that ran (%s)",
			       origin->given, dso->search.mismatch);
	if ((is_module || origin->given || seeks_image) && try_files(dso))
		return;
	if (origin->given && !dso->search.mismatch)
		feedback__warn(dso->dsos->feedback, "%s cannot be used: %s", origin->given,
			       dso->search.unreadable ?: "it has no kernel's symbols");
	dso->base = is_module ? 0 : dso->kernel.start;
	dso->files_unused = !is_module || dso->search.symbols;
	if (!try_lists(dso))
		explain(dso);
}

uint64_t dso__kernel_address(struct dso *dso, uint64_t offset)
{
	dso__symtab(dso);
	return dso->base + offset;
}

const struct symbol *dso__kernel_symbol(struct dso *dso, uint64_t address)
{
	const struct symtab *symtab = dso__symtab(dso);

	if (!dso->kallsyms)
		return symtab__find(symtab, address);

	HOLD(&dso->dsos->kallsyms_lock);

	return kallsyms__find(dso->kallsyms, address);
}

void dso__list_kernel_symbols(struct dso *dso)
{
	HOLD(&dso->dsos->kallsyms_lock);

	for (size_t i = 0; i < dso->kallsyms->parts.len; i++) {
		const struct symtab *part = kallsyms__part(dso->kallsyms, i);

		vec__append(&dso->own_symtab.symbols, part->symbols.items, part->symbols.len);
	}
}

static const uint8_t *running_code(struct dso *dso, uint64_t address, size_t *size)
{
	const char *module = dso->origin.module;
	struct kallsyms *list = NULL;

	if (!dso__is_running(dso) || access("/proc/kcore", R_OK) ||
	    !succeeded(shared_list(dso->dsos, RUNNING_KALLSYMS, &list)))
		return NULL;

	uint64_t start = dso->kernel.from_stext ? list->stext : list->text;

	if (module)
		start = kallsyms__module_start(list, module, dso->kernel.start);
	if (!start || !dso->kernel.start)
		return NULL;
	return kcore__read("/proc/kcore", address - dso__address(dso, 0) + start, size,
			   &dso->arena);
}

const uint8_t *dso__kernel_code(struct dso *dso, uint64_t address, size_t *size)
{
	return (dso__binary(dso) ? dso__elf_code : running_code)(dso, address, size);
}
