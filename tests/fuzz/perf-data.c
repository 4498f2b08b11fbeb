/* Reads the input as a recording, and sums it into a table as report would. */
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/profile/reading.h"
#include "util/profile/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void summarize(struct reader *reader)
{
	/* A recording must not lead the fuzzer to this machine's files. */
	AUTO(dsos)
	struct dsos *dsos = dsos__new(&(struct symbol_config){ .symfs = "/nonexistent" }, NULL);
	AUTO(profile)
	struct profile *profile =
		profile__new(dsos, NULL, PROFILE_STACKS | PROFILE_TIMES | PROFILE_ATTRIBUTES, NULL);
	struct view view = { .filter = &(struct filter){ 0 }, .children = true };

	error__free(profile__read(profile, reader, &(struct selection){ 0 }));
	error__free(sort_order__parse(&view.order, SORT_ORDER_DEFAULT, NULL));
	table__free(table__new(profile, &view));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);
	AUTO_FREE char *path = mem__printf("/proc/self/fd/%d", fd);
	AUTO(reader) struct reader *reader = NULL;

	if (succeeded(file__write_all(fd, path, bytes, size)) &&
	    succeeded(reader__open(path, NULL, &reader)))
		summarize(reader);
	return 0;
}
