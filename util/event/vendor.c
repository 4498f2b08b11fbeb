/* The library is large and seldom needed, so it is opened only for a name that we do not know. */
#include "util/event/vendor.h"

#include <dlfcn.h>
#include <errno.h>

/* From its manual, so that building needs no header. */
enum { PFM_KERNEL = 0x01, PFM_USER = 0x08, PFM_FOR_PERF_EVENTS = 1, PFM_NOT_FOUND = -4 };

struct pfm_request {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

struct error *vendor_event__encode(const char *name, struct perf_event_attr *attr)
{
	void *library = dlopen("libpfm.so.4", RTLD_NOW);

	if (!library)
		return error__system(ENOENT, "libpfm4, which knows the makers' names, is missing");

	int (*initialize)(void) = dlsym(library, "pfm_initialize");
	const char *(*explain)(int code) = dlsym(library, "pfm_strerror");
	int (*encode)(const char *name, int levels, int os,
		      struct pfm_request *request) = dlsym(library, "pfm_get_os_event_encoding");
	struct perf_event_attr encoded = { .size = PERF_ATTR_SIZE_VER2 };
	int code = initialize() ?:
				  encode(name, PFM_KERNEL | PFM_USER, PFM_FOR_PERF_EVENTS,
					 &(struct pfm_request){ .attr = &encoded });

	if (code == PFM_NOT_FOUND)
		return error__system(ENOENT, "libpfm4 knows no event '%s' on this CPU", name);
	if (code)
		return error__new("libpfm4 refuses '%s': %s", name, explain(code));
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	attr->config2 = encoded.config2;
	attr->exclude_user = encoded.exclude_user;
	attr->exclude_kernel = encoded.exclude_kernel;
	attr->exclude_hv = encoded.exclude_user || encoded.exclude_kernel;
	return NULL;
}
