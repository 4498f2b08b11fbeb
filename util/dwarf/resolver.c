#include "util/dwarf/resolver.h"

#include "util/base/file.h"

static char *dwp_beside(const char *path)
{
	AUTO_FREE char *dwp = path ? mem__printf("%s.dwp", path) : NULL;
	AUTO_CLOSE int fd = -1;

	return dwp && succeeded(file__open_regular(dwp, &fd, NULL)) ? TAKE(dwp) : NULL;
}

/* A stale package does no harm: its units are matched by their ids. */
char *resolver__find_dwp(struct dso *dso)
{
	return dwp_beside(dso__debug_file(dso)->path) ?: dwp_beside(dso__path(dso));
}
