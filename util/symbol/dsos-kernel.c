/* From the kernel's mapping records to dsos: the image, modules, BPF programs and guests. */
#include <inttypes.h>

#include "util/base/text.h"
#include "util/symbol/internal.h"
#include "util/symbol/locations.h"
#include "util/symbol/running-kernel.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define GUEST_NAME "[guest.kernel.kallsyms]"

/* Old recordings spell it "[kernel.kallsyms._text]". */
static bool names_image(const char *path)
{
	return text__starts_with(path, "[kernel.") || text__starts_with(path, "[guest.kernel");
}

static bool names_module(const char *path)
{
	return !names_image(path) && (path[0] == '[' || strstr(text__basename(path), ".ko"));
}

/* perf lists the image under the path of its vmlinux, if it had one. */
static struct build_id recorded_id(const struct header *header, const struct record *record,
				   const char *module)
{
	vec__for_each(file, &header->files) {
		if (file->cpumode != record->cpumode || names_module(file->path) != !!module ||
		    (record->cpumode == PERF_RECORD_MISC_GUEST_KERNEL && file->pid != record->pid))
			continue;
		if (!module && !names_image(file->path) && !strstr(file->path, "vmlinu"))
			continue;

		AUTO_FREE char *name = module_name(file->path);

		if (!module || !strcmp(name, module))
			return file->identity.build_id;
	}
	return (struct build_id){ 0 };
}

static struct build_id identify(const struct header *header, const struct record *record,
				const char *module)
{
	if (header)
		return recorded_id(header, record, module);
	if (record->cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		return (struct build_id){ 0 };
	return module ? running_kernel__module_build_id(module) : running_kernel__build_id();
}

static void set_guest_origin(struct dso *dso, uint32_t pid)
{
	const struct symbol_config *config = &dso->dsos->config;
	struct origin *origin = &dso->origin;

	origin->guest = true;
	origin->local = false;
	origin->release = NULL;
	origin->recorded.pid = pid;
	origin->given = origin->module ? NULL : config->guest_vmlinux;
	dso->kernel.kallsyms = config->guest_kallsyms;
	/* The host's modules are not the guest's, so with no mount there is no root to look in. */
	origin->symfs = arena__printf(&dso->arena, "%s/%u", config->guest_mount ?: "/dev/null",
				      pid);
	if (config->guest_mount && !config->guest_kallsyms)
		dso->kernel.kallsyms = arena__printf(&dso->arena, "%s/proc/kallsyms",
						     origin->symfs);
}

/* @start is where offset 0 lies. */
static struct dso *intern_kernel_dso(struct dsos *dsos, const struct header *header,
				     const struct record *record, const char *module,
				     uint64_t start)
{
	const struct mapping *mapping = &record->mapping;
	bool guest = record->cpumode == PERF_RECORD_MISC_GUEST_KERNEL, is_new;
	bool from_stext = !module && strstr(mapping->path, "_stext");
	struct build_id id = mapping->identity.build_id.size ? mapping->identity.build_id :
							       identify(header, record, module);
	AUTO_FREE char *key = mem__printf("kernel %u %d %d %s %p", guest ? record->pid : 0,
					  from_stext, !start, build_id__text(&id).hex,
					  id.size ? NULL : (const void *)header);
	const char *image = guest ? GUEST_NAME : KERNEL_NAME;
	struct dso *dso = dsos__intern(dsos, key, module ? mapping->path : image, &is_new);

	if (!is_new)
		return dso;
	dso__set_origin(dso, module ? DSO_MODULE : DSO_KERNEL, header);
	dso->origin.recorded.identity.build_id = id;
	dso->origin.recorded.cpumode = record->cpumode;
	dso->kernel = (struct kernel_origin){ module ? identify(header, record, NULL) : id,
					      dsos->config.kallsyms, from_stext, start };
	if (module) {
		dso->origin.module = arena__strdup(&dso->arena, module);
		dso->name = arena__printf(&dso->arena, "[%s]", module);
	} else {
		dso->origin.given = dsos->config.vmlinux;
	}
	if (guest)
		set_guest_origin(dso, record->pid);
	return dso;
}

static struct dso *latest_image(const struct dsos *dsos)
{
	for (size_t id = dsos->list.len; id--;)
		if (dso__kind(dsos->list.items[id]) == DSO_KERNEL)
			return dsos->list.items[id];
	return NULL;
}

struct map dsos__map_kernel(struct dsos *dsos, const struct header *header,
			    const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	struct map map = { mapping->start, mapping->start + mapping->size, mapping->start, NULL };

	if (map.end < map.start)
		map.end = UINT64_MAX;
	if (!strcmp(mapping->path, "__entry_SYSCALL_64_trampoline") && latest_image(dsos)) {
		/* A second mapping of the part of the image at the address in @pgoff. */
		map.dso = latest_image(dsos);
		map.bias -= mapping->pgoff - map.dso->kernel.start;
	} else if (names_image(mapping->path)) {
		/* @pgoff is the address of the symbol that the name ends in. */
		map.bias = mapping->pgoff;
		map.dso = intern_kernel_dso(dsos, header, record, NULL, mapping->pgoff);
		if (!mapping->size)
			map.end = UINT64_MAX;
	} else {
		AUTO_FREE char *module = module_name(mapping->path);

		map.dso = intern_kernel_dso(dsos, header, record, module, mapping->start);
	}
	return map;
}

struct map dsos__map_ksymbol(struct dsos *dsos, const struct record *record)
{
	uint64_t start = record->ksymbol.start, size = record->ksymbol.size;
	AUTO_FREE char *key = mem__printf("ksymbol %" PRIu64, size);
	bool is_new;
	struct dso *dso = dsos__intern(dsos, key, record->ksymbol.name, &is_new);

	if (is_new) {
		dso->origin.kind = DSO_MODULE;
		symtab__add(&dso->own_symtab,
			    (struct candidate){ .symbol = { 0, size, dso->path } });
		symtab__build(&dso->own_symtab);
		dso->binary_stage.done = dso->debug_stage.done = dso->symbol_stage.done = true;
	}
	return (struct map){ start, start + size, start, dso };
}

void dsos__map_guest(struct dsos *dsos, const struct header *header, uint32_t pid,
		     struct map_vec *maps)
{
	const struct symbol_config *config = &dsos->config;
	struct record record = { .cpumode = PERF_RECORD_MISC_GUEST_KERNEL, .pid = pid };
	AUTO_FREE char *mounted = mem__printf("%s/%u/proc/modules", config->guest_mount ?: "", pid);
	SCOPED(kernel_modules) struct kernel_modules modules = { 0 };

	if (!config->guest_kallsyms && !config->guest_vmlinux && !config->guest_mount &&
	    !config->guest_modules)
		return;
	record.mapping.path = GUEST_NAME;
	vec__push(maps, dsos__map_kernel(dsos, header, &record));
	if (config->guest_modules)
		feedback__warn_of(dsos->feedback,
				  kernel_modules__read(&modules, config->guest_modules));
	else if (config->guest_mount)
		error__free(kernel_modules__read(&modules, mounted)); /* it may have none */
	vec__for_each(module, &modules) {
		AUTO_FREE char *name = mem__printf("[%s]", module->name);

		record.mapping = (struct mapping){ module->start, module->size, .path = name };
		vec__push(maps, dsos__map_kernel(dsos, header, &record));
	}
}
