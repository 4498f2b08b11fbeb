#include "builtin/perf-options.h"

bool perf_option__is_of(const struct perf_option *option, const struct command *command)
{
	SCOPED(words) struct words commands = { 0 };

	words__split(&commands, option->commands, " ");
	return words__contain(&commands, command->name);
}

/* clang-format off */
#define SAME(commands, letter, name, value, why) \
	{ commands, { letter, name, value, why, .parse = option__ignore } }

const struct perf_option needless_options[] = {
	SAME("record", 'T', "timestamp", NULL, "samples always have their time"),
	SAME("record", 0, "timestamp-boundary", NULL, "the first and last times are always kept"),
	SAME("record", 0, "sample-identifier", NULL, "samples always say which event they are of"),
	SAME("record", 0, "buildid-all", NULL, "every binary's build id is kept"),
	SAME("record", 0, "buildid-mmap", NULL, "every map has its build id"),
	SAME("record", 0, "aio", "[=N]", "the buffers never wait for the disk"),
	SAME("record", 0, "threads", "[=SPEC]", "threads join in as samples need them"),
	SAME("record", 0, "affinity", "MODE", "one thread reads all buffers from any CPU"),
	SAME("record", 0, "mmap-flush", "BYTES", "the buffers are always emptied whole"),
	SAME("record", 0, "no-buffering", NULL, "samples are written as they come"),
	SAME("record", 0, "off-cpu-thresh", "MS", "every wait is a sample, however short"),
	SAME("record top", 0, "no-bpf-event", NULL, "the loading of BPF programs is never recorded"),
	SAME("record top", 0, "num-thread-synthesize", "N", "one thread reads /proc"),
	SAME("record top", 0, "proc-map-timeout", "MS", "a process's maps are always read whole"),
	SAME("record", 0, "tail-synthesize", NULL, "every file describes the tasks that it samples"),
	SAME("top", 0, "namespaces", NULL, "containers' binaries are always found"),
	SAME("top", 0, "overwrite", NULL, "the buffers never wait for the screen"),
	SAME("top", 0, "force", NULL, "no file's owner is checked"),
	SAME("report annotate", 'm', "modules", NULL, "modules' symbols are always read"),
	SAME("report annotate", 0, "skip-empty", NULL, "events with no samples are always left out"),
	SAME("annotate", 0, "no-group", NULL, "each event always has its own table"),
	SAME("report annotate script", 0, "no-itrace", NULL, "instruction traces are never decoded"),
	SAME("report annotate script top", 0, "demangle-kernel", NULL, "its names are demangled too"),
	SAME("report script", 0, "unwind-style", "NAME", "there is one unwinder"),
	SAME("report top", 0, "source", NULL, "annotations start with their source"),
	SAME("annotate", 0, "skip-missing", NULL, "a function without code never stops the others"),
	SAME("annotate script top stat", 'v', "verbose", NULL, "whatever fails is always explained"),
	SAME("script", 0, "merge-callchains", NULL, "deferred call chains are always joined"),
	SAME("script", 'a', "all-cpus", NULL, "the samples of all CPUs are printed"),
	SAME("stat", 0, "no-affinity", NULL, "counters are read from any CPU"),
	SAME("stat", 0, "metric-no-group", NULL, "only braces make a group"),
	SAME("stat", 0, "metric-no-threshold", NULL, "no event is added for a threshold"),
	SAME("stat", 0, "metric-no-merge", NULL, "no event is added for a metric"),
	SAME("stat", 0, "bpf-counters", NULL, "the counts are the same without BPF"),
	SAME("stat", 0, "affinity", NULL, "counters are read from any CPU"),
	SAME("list", 0, "deprecated", NULL, "no event is left out for its age"),
	SAME("list", 0, "debug", NULL, "whatever fails is always explained"),
	SAME("list", 'd', "desc", NULL, "the events that are listed have no descriptions"),
	SAME("list", 0, "no-desc", NULL, "events are listed without descriptions"),
	{ 0 },
};

#define ABSENT(commands, letter, name, advice) { commands, { letter, name, .help = advice } }

#define NO_AUX "instruction traces need perf; 'record -b' samples branches, and 'calls' traces calls"
#define NO_SCRIPTS "pipe the text of 'profiler script' to your program, or use 'report --json'"
#define NO_METRICS "vendors' metrics need perf; -d adds caches, and -e takes vendors' events"
#define NO_TYPES "'report --mem-mode --sort symbol_daddr' shows the variables that were accessed"
#define NO_SWITCHES "record with --span START,END, and choose with --where span=NAME"
#define NO_DUMP "'profiler report -D' prints the records in time order"
#define NO_RECORDS "'report --stats' counts the records of each kind"
#define NO_GROUPS "each event is shown by itself; 'report --group' puts them side by side"
#define NO_COUNTS "'profiler stat --per-thread' counts events for each thread"

const struct perf_option absent_options[] = {
	ABSENT("record", 'S', "snapshot", NO_AUX),
	ABSENT("record", 0, "aux-sample", NO_AUX),
	ABSENT("record", 's', "stat", NO_COUNTS),
	ABSENT("record", 'n', "no-samples", NO_COUNTS),
	ABSENT("record", 0, "running-time", NO_COUNTS),
	ABSENT("record", 0, "transaction", "record with -j any, and sort by in_tx or abort"),
	ABSENT("record", 0, "kcore", "'profiler archive' packs what another machine needs"),
	ABSENT("record", 0, "vmlinux", "give it to 'profiler report'"),
	ABSENT("record", 0, "debuginfod", "set DEBUGINFOD_URLS for 'profiler report'"),
	ABSENT("record", 0, "setup-filter", "--filter takes conditions on tracepoints"),
	ABSENT("record", 0, "synth", "leave it out; running tasks are always described"),
	ABSENT("record", 0, "namespaces", "leave it out; containers' binaries are found anyway"),
	ABSENT("report annotate script", 0, "itrace", NO_AUX),
	ABSENT("annotate", 0, "group", NO_GROUPS),
	ABSENT("report", 0, "percent-type", "give it to 'profiler annotate'"),
	ABSENT("report annotate", 0, "gtk", "'profiler export --open' shows a page in a browser"),
	ABSENT("report script top", 0, "stitch-lbr", "'record -g' gives stacks of any depth"),
	ABSENT("report script top", 0, "switch-on", NO_SWITCHES),
	ABSENT("report script top", 0, "switch-off", NO_SWITCHES),
	ABSENT("report script top", 0, "show-on-off-events", NO_SWITCHES),
	ABSENT("top", 0, "group-sort-idx", NO_GROUPS),
	ABSENT("report top", 0, "branch-history", "use 'report -b', or 'script -F brstacksym'"),
	ABSENT("top", 0, "ignore-callees", "record, and give it to 'profiler report'"),
	ABSENT("report top", 0, "raw-trace", "sort by a tracepoint's fields, as in --sort EVENT.FIELD"),
	ABSENT("report", 'T', "threads", "use --sort tid --show-total-period"),
	ABSENT("report", 0, "pretty", "use --sort tid --show-total-period"),
	ABSENT("report", 0, "disable-order", NO_DUMP),
	ABSENT("report", 0, "ns", "'script --ns' prints times in nanoseconds"),
	ABSENT("report", 0, "parallelism", "--latency weighs samples by how many threads ran"),
	ABSENT("report", 0, "samples", "'script --symbols NAME' prints a function's samples"),
	ABSENT("report", 0, "show-ref-call-graph", NO_GROUPS),
	ABSENT("report", 0, "socket-filter", "give the socket's CPUs to --cpu"),
	ABSENT("report", 0, "total-cycles", "use -b --sort symbol_from,symbol_to,cycles"),
	ABSENT("report", 0, "show-cpu-utilization", "--sort dso tells the kernel from the rest"),
	ABSENT("report", 0, "showcpuutilization", "--sort dso tells the kernel from the rest"),
	ABSENT("annotate", 0, "data-type", NO_TYPES),
	ABSENT("annotate", 0, "code-with-type", NO_TYPES),
	ABSENT("annotate", 0, "type-stat", NO_TYPES),
	ABSENT("annotate", 0, "insn-stat", NO_TYPES),
	ABSENT("script", 's', "script", NO_SCRIPTS),
	ABSENT("script", 'g', "gen-script", NO_SCRIPTS),
	ABSENT("script", 'l', "list", NO_SCRIPTS),
	ABSENT("script", 0, "dlfilter", NO_SCRIPTS),
	ABSENT("script", 0, "dlarg", NO_SCRIPTS),
	ABSENT("script", 0, "list-dlfilters", NO_SCRIPTS),
	ABSENT("script", 0, "call-trace", NO_AUX),
	ABSENT("script", 0, "call-ret-trace", NO_AUX),
	ABSENT("script", 0, "insn-trace", NO_AUX),
	ABSENT("script", 0, "graph-function", NO_AUX),
	ABSENT("script", 0, "xed", NO_AUX),
	ABSENT("script", 0, "max-blocks", NO_AUX),
	ABSENT("script", 0, "guest-code", NO_AUX),
	ABSENT("script", 0, "dump-unsorted-raw-trace", NO_DUMP),
	ABSENT("script", 0, "debug-mode", NO_RECORDS),
	ABSENT("script", 0, "show-bpf-events", NO_RECORDS),
	ABSENT("script", 0, "show-namespace-events", NO_RECORDS),
	ABSENT("script", 0, "show-round-events", NO_RECORDS),
	ABSENT("script", 0, "show-text-poke-events", NO_RECORDS),
	ABSENT("script", 'L', "Latency", "read this recording with perf"),
	ABSENT("script", 0, "addr-range", "choose functions by name with --symbols"),
	ABSENT("script", 0, "per-event-dump", "each line names its event, so split them with grep"),
	ABSENT("script", 0, "show-kernel-path", "'profiler buildid-list' says which file was read"),
	ABSENT("stat", 'M', "metrics", NO_METRICS),
	ABSENT("stat", 'T', "transaction", NO_METRICS),
	ABSENT("stat", 0, "topdown", NO_METRICS),
	ABSENT("stat", 0, "td-level", NO_METRICS),
	ABSENT("stat", 0, "smi-cost", NO_METRICS),
	ABSENT("stat", 0, "iostat", NO_METRICS),
	ABSENT("stat", 0, "record-tpebs", NO_METRICS),
	ABSENT("stat", 0, "tpebs-mode", NO_METRICS),
	ABSENT("stat", 0, "metric-only", "with -x, the last two fields of each line are its metric"),
	ABSENT("stat", 0, "for-each-cgroup", "run one 'profiler stat -G NAME' for each"),
	ABSENT("stat", 0, "pmu-filter", "name the PMU in the event, as in -e PMU/EVENT/"),
	ABSENT("stat", 0, "hybrid-merge", "each kind of core has its line, as their counts differ"),
	ABSENT("stat", 0, "percore-show-thread", "use --per-core or -A"),
	ABSENT("top", 'b', "branch-any", "use 'record -b', then 'report -b'"),
	ABSENT("top", 'j', "branch-filter", "use 'record -j', then 'report -b'"),
	ABSENT("top", 'D', "dump-symtab", "'nm' lists a binary's symbols"),
	ABSENT("top", 'f', "count-filter", "use --percent-limit"),
	ABSENT("top", 0, "sym-annotate", "press 'a' on the function's row"),
	ABSENT("list", 0, "cputype", "give the kind's PMU to --unit, as in --unit cpu_atom"),
	ABSENT("list", 'v', "long-desc", "the vendor's manual describes its events"),
	{ 0 },
};
/* clang-format on */
