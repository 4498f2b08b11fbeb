"""The recorder under load: the samples of 64 CPUs, and a storm of forks."""
import hashlib
import json
import os
from functools import partial
from statistics import median

from figures import Failure, Figure, Unavailable, at_least, seconds

# Those that tests/replay/drain.c makes up.
CPUS, FREQUENCY = 64, 4000
LAPS = ["cold", "warm"]

WORKLOADS = {
    "pymix": lambda bench: bench.pymix(1500),
    "gxx": lambda bench: bench.compilation(),
}

STORM = "i=0; while [ $i -lt 1500 ]; do /bin/true; i=$((i + 1)); done"


def replay(bench, threads, *before):
    """Seconds for each sample, by lap and by the names that the replayer gives them."""
    laps = map(json.loads, bench.lines([
        "env", "REPLAY=copied.data", *before, bench.tool("replayer"), "record", "-g", "-e",
        "cpu-clock", "--no-language-frames", "--unwind-threads", threads, "-o",
        f"{threads}.data", "true"]))
    return {(lap, name): value / 1e9 / spent["samples"]
            for lap, spent in zip(LAPS, laps) for name, value in spent.items()}


def medians(turns):
    return {name: median(turn[name] for turn in turns) for name in turns[0]}


def digest(bench, threads):
    text = bench.output(bench.profiler("script", "-i", f"{threads}.data", "-F", "tid,time,ip",
                                       "--no-inline"))
    return hashlib.sha256(text.encode()).digest()


def throughput(measure, cost, **cells):
    return at_least(f"{measure}: CPUs at {FREQUENCY:,} Hz", 1 / cost / FREQUENCY, CPUS, "",
                    ours=f"{1e-3 / cost:,.0f}k samples/s", **cells)


def many_cpus(name, bench):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise Unavailable("it takes two CPUs")
    counts = [count for count in (1, 2, 4, 8, 16) if count <= len(cpus)]
    bench.run(bench.profiler("record", "-e", "cpu-clock", "-F", 20000, "--call-graph",
                             "dwarf,16384", "-o", "copied.data", "--", *WORKLOADS[name](bench)))
    # On one CPU, the time of the work that threads can share is free of their waits.
    *costs, parts = map(medians, bench.in_turns(
        lambda run: replay(bench, *run), *[[count] for count in counts],
        [2, bench.tool("taskset"), "-c", cpus[0]]))
    (bench.scratch / "copied.data").unlink()
    if len({digest(bench, count) for count in counts}) > 1:
        raise Failure("the stacks depend on the number of threads")

    for lap in LAPS:
        for count, cost in zip(counts, costs):
            yield throughput(f"{name}, {lap}, on {count} thread{'s' * (count > 1)}",
                             cost[lap, "wall"],
                             beside=f"{1e-3 / cost[lap, 'cpu']:,.0f}k for each core")
        whole, shared = parts[lap, "cpu"], parts[lap, "shared"]
        yield throughput("projected for 8 threads", whole - shared + shared / 8,
                         beside=f"{shared / whole:.0%} of the work is shared")
    yield throughput("the thread that copies from the rings", parts["warm", "copying"])


def storm_seconds(bench, recorder):
    """The storm's time from inside, and the CPU time of the recorder and the storm together."""
    elapsed = bench.scratch / "elapsed"
    before = os.times()
    bench.run([*recorder, bench.tool("time"), "-f", "%e", "-o", elapsed, "sh", "-c", STORM])
    after = os.times()
    return float(elapsed.read_text()), sum(after[2:4]) - sum(before[2:4])


def forks(bench):
    for ours_flags, perf_flags in ([], []), (["-g"], ["--call-graph", "dwarf"]):
        turns = bench.in_turns(partial(storm_seconds, bench), [],
                               bench.profiler("record", *ours_flags, "--"),
                               bench.perf("record", *perf_flags, "--"))
        for index, what in enumerate(["time", "CPU time, with the recorder's,"]):
            alone, ours, perf = (median(turn[index] for turn in runs) for runs in turns)
            yield Figure(f"{what} of a storm of forks ({seconds(alone)} alone) under "
                         f"`{' '.join(['record', *ours_flags])}`", f"{ours / alone - 1:+.1%}",
                         f"< {perf / alone - 1:+.1%}", ours < perf, ours=seconds(ours),
                         beside=f"perf {seconds(perf)}")


ROWS = {**{f"cpus-{name}": partial(many_cpus, name) for name in WORKLOADS}, "forks": forks}
