"""Building programs for `profiler calls`, and reading what it prints."""
import platform
import re
import textwrap
from pathlib import Path

import pytest

from harness import build, profiler, written

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="calls needs x86-64")

WITH_ARGUMENTS = ["gcc -pg", "gcc -pg -mfentry -fcf-protection", "gcc -fpatchable-function-entry=5",
                  "clang -pg", "clang -pg -mfentry", "clang -fpatchable-function-entry=5"]
WITHOUT_ARGUMENTS = ["gcc -finstrument-functions", "clang -finstrument-functions"]


def instrumented(source, *flags, how="gcc -pg", output=None):
    cc, *instrumentation = how.split()
    if source.endswith(".cpp"):
        cc = {"gcc": "g++", "clang": "clang++"}.get(cc, cc)
    return build(Path("calls", source), "-D_GNU_SOURCE", *instrumentation, *flags, cc=cc,
                 output=output)


def snippet(name, text, *flags, how="gcc -pg"):
    """Builds a program of a few lines."""
    return instrumented(str(written(name, text)), *flags, how=how)


def plugin(output="libtax.so", *flags, how="gcc -pg"):
    return instrumented("tax.c", "-shared", "-fPIC", *flags, how=how, output=output)


def tree(text):
    return textwrap.dedent(text).strip("\n").splitlines()


def threads_of(text):
    """Each thread's lines, in order of first appearance, as if no other thread had come between.

    Addresses become PTR, and the comments of closing braces are left out.
    """
    threads = {}
    for tid, line in re.findall(r"(?m)^.*?\[ *(\d+)\] \| (.*)$", text):
        line = re.sub(r"(?<=[};]) /\* [^*]*(?<!\d) \*/$", "", line)
        line = re.sub(r"0x[0-9a-f]{6,}", "PTR", line)
        lines = threads.setdefault(tid, [])
        indent, brace, result = line.partition("}")
        if brace and not indent.strip() and lines and re.fullmatch(rf"{indent}\S.* {{", lines[-1]):
            line = lines.pop().removesuffix(" {") + (result or ";")
        lines.append(line)
    return list(threads.values())


def traced(*argv, **options):
    """The lines of each thread, from a run that gives no warning."""
    result = profiler("calls", *argv, **options)
    assert result.stderr == ""
    return threads_of(result.stdout)


def report(*flags):
    """Maps each function to its total and self time in nanoseconds, and its calls."""
    units = {"us": 1e3, "ms": 1e6, "s": 1e9}
    result = profiler("calls", "report", *flags)
    assert result.stderr == ""
    rows = [line.split(None, 5) for line in result.stdout.splitlines()[2:]]
    return {name: (float(total) * units[unit], float(own) * units[own_unit], int(calls))
            for total, unit, own, own_unit, calls, name in rows}


def call_counts(*flags):
    return {name: row[2] for name, row in report(*flags).items()}
