/* The maps that a thread had at one time. They may be searched while the machine goes on. */
#pragma once

#include "util/symbol/maps.h"

/*
 * Some recordings stretch the image over the whole address space, so what is loaded into the
 * kernel lies in a layer above it: order does not matter, and unloading leaves no hole.
 */
struct kernel_maps {
	struct maps image;
	struct maps loaded; /* modules, BPF programs and trampolines */
};

static inline const struct map *kernel_maps__find(struct kernel_maps *kernel, uint64_t address)
{
	return maps__find(&kernel->loaded, address) ?: maps__find(&kernel->image, address);
}

/* Versions only rise, so a change to either layer raises this. */
static inline uint64_t kernel_maps__version(const struct kernel_maps *kernel)
{
	return MAX(kernel->image.version, kernel->loaded.version);
}

static inline void kernel_maps__deinit(struct kernel_maps *kernel)
{
	maps__deinit(&kernel->image);
	maps__deinit(&kernel->loaded);
}

struct snapshot {
	struct maps user;
	struct kernel_maps kernel;
};

/* A JIT's code moves under its map, and the first change after a snapshot copies all the maps. */
static inline bool snapshot__suits(const struct maps *user)
{
	enum { MOST_MAPS = 2048 };

	return !user->has_jit && user->count <= MOST_MAPS;
}

/* It shares their memory, so nothing may change them during this or snapshot__deinit(). */
static inline void snapshot__take(struct snapshot *snapshot, struct maps *user,
				  struct kernel_maps *kernel)
{
	*snapshot = (struct snapshot){ 0 };
	maps__copy(&snapshot->user, user);
	maps__copy(&snapshot->kernel.image, &kernel->image);
	maps__copy(&snapshot->kernel.loaded, &kernel->loaded);
}

static inline void snapshot__deinit(struct snapshot *snapshot)
{
	maps__deinit(&snapshot->user);
	kernel_maps__deinit(&snapshot->kernel);
}

static inline bool snapshot__is_of(const struct snapshot *snapshot, const struct maps *user,
				   const struct kernel_maps *kernel)
{
	return snapshot->user.version == user->version &&
	       kernel_maps__version(&snapshot->kernel) == kernel_maps__version(kernel);
}

/* Guests are not in a snapshot. */
static inline bool cpumode__is_host(uint8_t cpumode)
{
	return cpumode == PERF_RECORD_MISC_USER || cpumode == PERF_RECORD_MISC_KERNEL;
}

/* The map that holds @address in @cpumode, or NULL. */
static inline const struct map *snapshot__find(struct snapshot *snapshot, uint8_t cpumode,
					       uint64_t address)
{
	if (cpumode == PERF_RECORD_MISC_USER)
		return maps__find(&snapshot->user, address);
	return cpumode == PERF_RECORD_MISC_KERNEL ? kernel_maps__find(&snapshot->kernel, address) :
						    NULL;
}
