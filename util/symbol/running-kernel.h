/* What the kernel that we run on says about itself. */
#pragma once

#include "util/base/build-id.h"
#include "util/base/error.h"
#include "util/base/vec.h"

/* Its size is 0 if the kernel has none. */
struct build_id running_kernel__build_id(void);
struct build_id running_kernel__module_build_id(const char *name);

/* The address of _text, or 0 if it is hidden from us. Quick: only the top of kallsyms is read. */
uint64_t running_kernel__text(void);

enum { MODULE_NAME_SIZE = 64 };

struct kernel_module {
	char name[MODULE_NAME_SIZE];
	uint64_t start, size; /* @start is 0 if it is hidden from us */
};

struct kernel_modules VEC_MEMBERS(struct kernel_module);

/* Appends the modules that @path lists: /proc/modules, or a copy of it. */
struct error *kernel_modules__read(struct kernel_modules *modules, const char *path);
void kernel_modules__deinit(struct kernel_modules *modules);
