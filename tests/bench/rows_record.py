"""Recording: start-up, the recorder's own cost, and what `-g` stores."""
import os
import re
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

from figures import Figure, at_least, at_most, require_agreement, seconds, speedup

WORKLOADS = {
    "pymix": lambda bench: bench.pymix(1000),
    "gxx": lambda bench: bench.compilation(),
}


def record_true(bench):
    commands = [program("record", "true") for program in (bench.profiler, bench.perf)]
    for command in commands:
        bench.run(command)  # fills the build-id cache
    ours, perf = bench.race(*commands)
    yield speedup("`record true`", ours, "perf", perf, 5)


def cpu_ticks(bench, workload):
    """The CPU time of `record -g` itself, and of its workload."""
    recorder = bench.start(bench.profiler("record", "-g", "--", *workload))
    os.waitid(os.P_PID, recorder.pid, os.WEXITED | os.WNOWAIT)
    fields = Path(f"/proc/{recorder.pid}/stat").read_text().rpartition(")")[2].split()
    bench.finish(recorder)
    user, system, children_user, children_system = map(int, fields[11:15])
    return user + system, children_user + children_system


def recorder_share(bench, workload):
    """The percentage of a core that the recorder takes for each busy one, less its start-up."""
    start_up, _ = cpu_ticks(bench, ["true"])
    own, busy = cpu_ticks(bench, workload)
    return 100 * (own - start_up) / busy


def whole_stacks(name, bench):
    workload = WORKLOADS[name](bench)
    bench.run(bench.profiler("record", "-g", "--", *workload))
    stacks = bench.output(bench.profiler("script", "--no-inline", "-F", "tid,ip,sym"))
    samples = stacks.count("\n\n")
    by_perf = bench.output(bench.perf("report", "--stdio", "--no-inline", "-g", "none", "-n",
                                      "--no-children", "--sort", "comm"))
    require_agreement("samples", Counter(all=samples),
                      Counter(all=sum(map(int, re.findall(r"(?m)^ +[\d.]+% +(\d+)", by_perf)))))
    lost = int(re.search(r"Total Lost Samples: (\d+)", by_perf)[1])

    yield at_least(f"whole stacks of {name}, {samples:,} samples",
                   100 - 100 * stacks.count("[truncated]") / samples, 99, "%")
    yield Figure("lost samples", f"{lost:,}", "0", not lost)
    if name == "pymix":
        yield at_most("bytes a sample", (bench.scratch / "perf.data").stat().st_size / samples,
                      400, "")
    [shares] = bench.in_turns(partial(recorder_share, bench), workload)
    yield at_most("the recorder's share of a core", median(shares), 5, "%")


def workload_seconds(bench, recorder):
    """Timed from inside, so that the recorder's start and end do not count."""
    elapsed = bench.scratch / "elapsed"
    bench.run([*recorder, bench.tool("time"), "-f", "%e", "-o", elapsed, *bench.pymix(1000)])
    return float(elapsed.read_text())


def slowdown(bench):
    alone, ours, perf = map(median, bench.in_turns(
        partial(workload_seconds, bench), [], bench.profiler("record", "-g", "--"),
        bench.perf("record", "--call-graph", "dwarf", "--")))
    yield Figure(f"slowdown of pymix ({seconds(alone)} alone) by `-g`, beside perf's dwarf mode",
                 f"{ours / alone - 1:+.1%}", f"≤ {perf / alone - 1:+.1%}", ours <= perf,
                 ours=seconds(ours), beside=f"perf {seconds(perf)}")


ROWS = {
    "record-true": record_true,
    **{f"record-{name}": partial(whole_stacks, name) for name in WORKLOADS},
    "record-slowdown": slowdown,
}
