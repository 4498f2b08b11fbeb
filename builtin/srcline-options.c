#include "builtin/srcline-options.h"

#define ARG(...) OPTION_FIELD(struct srcline_config, __VA_ARGS__)

const struct option_spec srcline_options[] = {
	{ 0, "addr2line", "PATH", "the external addr2line, GNU's or LLVM's", ARG(addr2line) },
	{ 0, "addr2line-style", "LIST", "resolvers to try, in order (default: libdw,addr2line)",
	  ARG(styles) },
	{ 0, "addr2line-timeout", "MS", "how long addr2line may stay silent (default: 5000)",
	  ARG(timeout_ms) },
	{ 0 },
};
