"""Counting system calls, beside perf and strace."""
import os
import re
from collections import Counter

from figures import Unavailable, require_agreement, speedup

BLOCKS = 300_000
COPY = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={BLOCKS}", "status=none"]


def summary(bench):
    if os.geteuid():
        raise Unavailable("tracepoints need root")
    ours, perf, strace = bench.race(
        bench.profiler("trace", "-s", "-o", "ours", *COPY),
        bench.perf("trace", "-s", "-o", "perf", "--", *COPY),
        [bench.tool("strace"), "-c", "-U", "name,calls", "-o", "strace", *COPY])
    counts = [Counter({name: int(calls) for name, calls in re.findall(
        r"(?m)^ *(read|write) +(\d+)", (bench.scratch / output).read_text())})
        for output in ("ours", "strace")]
    require_agreement("system calls", *counts)
    measure = f"`trace -s`, {2 * BLOCKS:,} system calls"
    yield speedup(measure, ours, "perf", perf, 1)
    yield speedup(measure, ours, "strace", strace, 10)


ROWS = {"trace-summary": summary}
