"""Runs profiler and its peers in turns on the same inputs, and prints a Markdown table.

Exits with 1 if answers disagree or a program fails. A missed target is shown, but is no failure:
times depend on the machine.
"""
import argparse
import os
import platform
import re
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import rows_calls
import rows_gate
import rows_hardware
import rows_heap
import rows_java
import rows_large
import rows_long
import rows_memory
import rows_python
import rows_page
import rows_record
import rows_report
import rows_scale
import rows_service
import rows_source
import rows_trace
import rows_tui
import rows_waits
from figures import HEADING, Failure, Unavailable
from workbench import Workbench

# Each row is a function of the workbench that yields figures.
ROWS = {**rows_report.ROWS, **rows_record.ROWS, **rows_source.ROWS, **rows_tui.ROWS,
        **rows_page.ROWS, **rows_calls.ROWS, **rows_waits.ROWS, **rows_python.ROWS,
        **rows_trace.ROWS, **rows_heap.ROWS, **rows_java.ROWS, **rows_service.ROWS,
        **rows_large.ROWS, **rows_hardware.ROWS, **rows_scale.ROWS, **rows_memory.ROWS,
        **rows_gate.ROWS,
        **rows_long.ROWS}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Rows: " + ", ".join(ROWS))
    parser.add_argument("rows", nargs="*", default=["*"], help="names or patterns (default: all)")
    parser.add_argument("--profiler", default="./profiler")
    parser.add_argument("--replayer", default="build/tests/replay/profiler")
    parser.add_argument("--perf", default="perf")
    parser.add_argument("--samply", default="samply")
    parser.add_argument("--workloads", type=Path, default=Path(__file__).with_name("workloads"),
                        help="a folder with another pymix.py and heavy.cpp")
    parser.add_argument("--cache", type=Path, required=True, help="where recorded inputs are kept")
    parser.add_argument("--turns", type=int, default=3, help="timed runs of each program")
    arguments = parser.parse_args()
    if arguments.turns < 1:
        parser.error("--turns must be at least 1")
    for pattern in arguments.rows:
        if not any(fnmatch(name, pattern) for name in ROWS):
            parser.error(f"no row is named '{pattern}'; choose from {', '.join(ROWS)}")
    return arguments


def describe_machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
            f"Linux {platform.release()}")


def print_row(name, bench):
    """Returns whether the row is free of failures."""
    try:
        for figure in ROWS[name](bench):
            print(figure.markdown(name), flush=True)
    except Unavailable as reason:
        print(f"| {name} | not measured: {reason} | | | | | | |", flush=True)
    except Failure as reason:
        print(f"| {name} | **failed** | | | | | | |", flush=True)
        print(f"bench: {name}: {reason}", file=sys.stderr)
        return False
    return True


def main():
    arguments = parse_arguments()
    names = [name for name in ROWS if any(fnmatch(name, pattern) for pattern in arguments.rows)]
    arguments.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=arguments.cache) as scratch:
        bench = Workbench(arguments, Path(scratch))
        try:
            peer = bench.output([bench.tool("perf"), "--version"]).strip()
        except (Unavailable, Failure) as reason:
            sys.exit(f"bench: {reason}")
        print(f"{describe_machine()}; {peer}; medians of {arguments.turns} turns.\n\n{HEADING}")
        return 0 if all([print_row(name, bench) for name in names]) else 1


if __name__ == "__main__":
    sys.exit(main())
