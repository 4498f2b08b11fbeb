#include "util/symbol/bpf-programs.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

#include "util/base/build-id.h"
#include "util/base/cleanup.h"

enum { MOST_FUNCTIONS = 256 }; /* the kernel's limit for one program */

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static void add_program(struct bpf_functions *functions, uint32_t id)
{
	uint64_t starts[MOST_FUNCTIONS] = { 0 };
	uint32_t sizes[MOST_FUNCTIONS] = { 0 };
	uint8_t tags[MOST_FUNCTIONS][BPF_TAG_SIZE] = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MOST_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = MOST_FUNCTIONS,
		.jited_func_lens = (uintptr_t)sizes,
		.nr_prog_tags = MOST_FUNCTIONS,
		.prog_tags = (uintptr_t)tags,
	};
	union bpf_attr attr;

	/* An initialiser need not clear the rest of a union, and the kernel insists on zeros. */
	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;

	AUTO_CLOSE int fd = bpf(BPF_PROG_GET_FD_BY_ID, &attr);

	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	if (fd < 0 || bpf(BPF_OBJ_GET_INFO_BY_FD, &attr))
		return;
	for (uint32_t i = 0; i < MIN(info.nr_jited_ksyms, MOST_FUNCTIONS) && starts[i]; i++) {
		struct bpf_function *function = vec__extend(functions, 1);
		struct build_id tag = build_id__from(tags[i], BPF_TAG_SIZE);

		function->start = starts[i];
		function->size = sizes[i];
		snprintf(function->name, sizeof(function->name), "bpf_prog_%.16s%s%.16s",
			 build_id__text(&tag).hex, info.name[0] ? "_" : "", info.name);
	}
}

void bpf_functions__add_new(struct bpf_functions *functions, uint32_t *last_id)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	for (attr.start_id = *last_id; !bpf(BPF_PROG_GET_NEXT_ID, &attr);
	     attr.start_id = *last_id) {
		*last_id = attr.next_id;
		add_program(functions, *last_id);
	}
}
