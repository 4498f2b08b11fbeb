"""Tracing every call, beside uftrace."""
import re
from collections import Counter
from functools import partial
from pathlib import Path

from figures import at_most, require_agreement, seconds, speedup

CALLS = 5_000_000
LOADS = 50


def build(bench, name, *flags):
    source = Path(__file__).absolute().with_name("calls_workload.c")
    bench.run([bench.tool("gcc"), "-O2", "-g", "-pg", *flags, "-o", name, source])
    return bench.scratch / name


def call_counts(bench, tracer):
    report = bench.output([*tracer, "report"])
    return Counter({name: int(count) for count, name in
                    re.findall(r"(?m)(\d+) +(step|scale|look_up|weigh)$", report)})


def recording(options, target, bench):
    program = build(bench, "workload")
    tracers = [bench.profiler("calls"), [bench.tool("uftrace")]]
    ours, uftrace = bench.race(*([*tracer, "record", *options, program, CALLS]
                                 for tracer in tracers))
    for tracer in tracers:
        require_agreement("calls", call_counts(bench, tracer),
                          Counter(step=CALLS // 2, scale=CALLS // 2))
    yield speedup(f"`{' '.join(['calls record', *options])}`, {CALLS:,} calls", ours, "uftrace",
                  uftrace, target)


def strings(place, bench):
    program = build(bench, "workload")
    tracers = [bench.profiler("calls"), [bench.tool("uftrace")]]
    ours, uftrace = bench.race(*([*tracer, "record", "-a", program, place, CALLS]
                                 for tracer in tracers))
    for tracer in tracers:
        require_agreement("calls", call_counts(bench, tracer),
                          Counter(look_up=CALLS // 2, weigh=CALLS // 2))
    yield speedup(f"`calls record -a`, {CALLS:,} calls with a string on the {place}", ours,
                  "uftrace", uftrace, 2)


def dlopen(bench):
    """A run without loads is subtracted, so that the tracer's start does not count."""
    loader = [build(bench, "workload"), "dlopen",
              build(bench, "small.so", "-DLIBRARY", "-shared", "-fPIC")]
    tracer = bench.profiler("calls", "record", "-a")
    alone, idle, traced = bench.race([*loader, LOADS], [*tracer, *loader, 0],
                                     [*tracer, *loader, LOADS])
    require_agreement("calls", call_counts(bench, bench.profiler("calls")),
                      Counter(step=LOADS, scale=LOADS))
    yield at_most(f"time added to each of {LOADS} dlopens by `calls record -a`",
                  1000 * (traced.wall - idle.wall - alone.wall) / LOADS, 20, " ms",
                  ours=seconds(traced.wall), beside=f"untraced {seconds(alone.wall)}")


ROWS = {
    "calls": partial(recording, [], 2.5),
    "calls-arguments": partial(recording, ["-a"], 2),
    "calls-stack-strings": partial(strings, "stack"),
    "calls-heap-strings": partial(strings, "heap"),
    "calls-dlopen": dlopen,
}
