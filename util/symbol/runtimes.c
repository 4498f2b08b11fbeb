#include "util/symbol/runtimes.h"

#include <fnmatch.h>

#include "util/base/text.h"

#define V8_OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"
#define JVM_OPTIONS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define YJIT_ADVICE "run ruby 3.3 or later with --yjit --yjit-perf"

static const struct runtime runtimes[] = {
	{ { "node", "nodejs", "libnode.so*" },
	  "run node with " V8_OPTIONS ", or put those in NODE_OPTIONS",
	  NULL },
	{ { "deno" }, "run deno with --v8-flags=--perf-basic-prof", NULL },
	{ { "ruby", "ruby[0-9]*", "libruby*" },
	  YJIT_ADVICE,
	  "Ruby's interpreter, whose stacks show no Ruby methods; " YJIT_ADVICE },
	{ { "libjvm.so" },
	  "record with 'profiler record -g', or run java with " JVM_OPTIONS,
	  NULL },
	{ { "libcoreclr.so" }, "run it with DOTNET_PerfMapEnabled=1 in its environment", NULL },
	{ { "beam.smp" }, "run erl with +JPperf true", NULL },
};

const struct runtime *runtime__of_binary(const char *path)
{
	const char *name = text__basename(path);

	array__for_each(runtime, runtimes)
		for (const char *const *binary = runtime->binaries; *binary; binary++)
			if (**binary == *name && !fnmatch(*binary, name, 0))
				return runtime;
	return NULL;
}

const char *runtime__how_to_map(const struct runtime *runtime)
{
	return runtime ? runtime->how_to_map :
			 "most runtimes have an option to write one, such as node's "
			 "--perf-basic-prof or python's -X perf";
}
