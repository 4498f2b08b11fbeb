#include "util/symbol/kinds.h"

#include "util/symbol/internal.h"

#define BUILD_WITH_DEBUG_INFO "build it with -g, or install its debug package"
#define GIVE_KERNEL_IMAGE \
	"give the kernel's image to --vmlinux, or run as root where there is a /proc/kcore"

static const struct dso_traits user_binary = {
	.address = dso__elf_address,
	.load = dso__load_elf,
	.find = dso__elf_symbol,
	.source = dso__elf_source,
	.identify = dso__elf_identify,
	.has_files = true,
	.without_lines = BUILD_WITH_DEBUG_INFO,
	.code = dso__elf_code,
	.frames = DSO_FRAMES_CFI,
};

static const struct dso_traits jit = {
	.place = dso__jit_place,
	.address = dso__jit_address,
	.tag_bits = ~JIT_ADDRESS_MASK,
	.load = dso__load_jit,
	.identify = dso__jit_identify,
	.twins = dso__jit_twins,
	.source = dso__jit_source,
	.generated = true,
	.without_lines = "only a jitdump file holds a JIT's lines; run node with --perf-prof",
	.code = dso__jit_code,
	.without_code = "only a jitdump file holds a JIT's code; run node with --perf-prof",
	.frames = DSO_FRAMES_POINTER,
};

static const struct dso_traits kernel = {
	.address = dso__kernel_address,
	.load = dso__load_kernel,
	.find = dso__kernel_symbol,
	.identify = dso__elf_identify,
	.has_files = true,
	.in_kernel = true,
	.without_lines = "give a kernel with debug info to --vmlinux",
	.code = dso__kernel_code,
	.without_code = GIVE_KERNEL_IMAGE,
};

static const struct dso_traits module = {
	.address = dso__kernel_address,
	.load = dso__load_kernel,
	.identify = dso__elf_identify,
	.has_files = true,
	.in_kernel = true,
	.without_lines = BUILD_WITH_DEBUG_INFO,
	.code = dso__kernel_code,
	.unrelocated = true,
	.without_code = GIVE_KERNEL_IMAGE,
};

static const struct dso_traits source_file = {
	.tag_bits = ~(uint64_t)UINT32_MAX,
	.find = dso__source_symbol,
	.identify = dso__source_identify,
	.source = dso__source_line,
	.generated = true,
	.without_lines = "the runtime does not know the file",
	.is_source = true,
};

static const struct dso_traits memory = {
	.without_lines = "it holds no code",
	.frames = DSO_FRAMES_NONE,
};

const struct dso_traits *dso__traits(const struct dso *dso)
{
	static const struct dso_traits *const kinds[] = {
		[DSO_FILE] = &user_binary,   [DSO_VDSO] = &user_binary, [DSO_JIT] = &jit,
		[DSO_KERNEL] = &kernel,	     [DSO_MODULE] = &module,	[DSO_MEMORY] = &memory,
		[DSO_SOURCE] = &source_file,
	};

	return kinds[dso->origin.kind];
}
