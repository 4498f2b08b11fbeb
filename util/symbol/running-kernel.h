/* What the kernel that we run on says about itself. */
#pragma once

#include "util/base/build-id.h"
#include "util/base/error.h"
#include "util/symbol/kallsyms.h"

/* Its size is 0 if the kernel has none. */
struct build_id running_kernel__build_id(void);
struct build_id running_kernel__module_build_id(const char *name);

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* Appends RUNNING_KALLSYMS to @list, with a line more for the start of each module. */
struct error *running_kernel__read_symbols(struct strbuf *list);

enum { MODULE_NAME_SIZE = 64 };

struct kernel_module {
	char name[MODULE_NAME_SIZE];
	uint64_t start; /* 0 if it is hidden from us */
	uint64_t size; /* at least that of its code, but short of the next module */
	bool is_loading;
};

struct kernel_modules VEC_MEMBERS(struct kernel_module);

/* The modules that @path lists, by address: /proc/modules, or a copy of it. */
struct error *kernel_modules__read(struct kernel_modules *modules, const char *path);
void kernel_modules__deinit(struct kernel_modules *modules);
