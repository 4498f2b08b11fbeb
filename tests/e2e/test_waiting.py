"""Time spent blocked, and time on the wall clock."""
import os
import re
import signal
from collections import Counter

import pytest

from harness import needs_root, profiler, run
from recording import CLOCK, paced, recorder, waiting

pytestmark = needs_root


def blocked_by_function(*flags):
    """The nanoseconds of offcpu-time under each function."""
    totals = Counter()
    for sample in profiler("script", "-F", "event,period,ip,sym", *flags).stdout.split("\n\n"):
        if "offcpu-time" in sample:
            heading, *frames = sample.strip().splitlines()
            for name in {frame.split()[1] for frame in frames}:
                totals[name] += int(heading.split()[0])
    return totals


@pytest.mark.parametrize("flags", [[], ["--call-graph", "dwarf"]], ids=" ".join)
def test_blocked_time_is_what_the_program_measured(flags):
    output = profiler("record", "--off-cpu", *flags, paced(), "waits").stdout
    blocked = blocked_by_function()
    measured = {name: int(time) for name, time in map(str.split, output.splitlines())}
    for name, time in measured.items():
        assert blocked[name] == pytest.approx(time, abs=0.05 * sum(measured.values()))
    assert blocked["_start"] >= blocked["nap"] + blocked["contend"]
    assert "offcpu-time" in run("perf", "report", "--stdio", "-g", "none", "--no-inline").stdout


def test_a_preempted_thread_is_not_blocked():
    cpu = min(os.sched_getaffinity(0))
    profiler("record", "--off-cpu", "taskset", "-c", cpu, "sh", "-c",
             f"{paced()} spin 200 & {paced()} spin 200; wait")
    blocked = blocked_by_function()
    assert blocked["spin"] < 20e6 and max(blocked.values()) > 200e6


def test_a_thread_that_is_still_blocked_at_the_end_counts():
    with recorder("--off-cpu", paced(), "stages") as process:
        assert process.stdout.readline() == "ready\n"
        run("sleep", 0.5)
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert blocked_by_function()["await_go"] > 300e6


def test_a_thread_that_was_blocked_before_we_attached_counts():
    with waiting(paced(), "crowd", 2, 1) as workload:
        profiler("record", "--off-cpu", "-p", workload.pid, "sleep", 0.5)
    blocked = blocked_by_function()
    assert blocked["await_go"] > 450e6
    assert blocked["member"] == pytest.approx(2 * blocked["await_go"], rel=0.2)


@pytest.mark.parametrize("delay", [50, 400])
def test_threads_and_children_that_block_during_a_delay_count(delay):
    profiler("record", "--off-cpu", "-D", delay, "sh", "-c", f"sleep 1 | {paced()} crowd 2 1")
    blocked = blocked_by_function()
    assert blocked["await_go"] > 400e6
    assert blocked["member"] == pytest.approx(2 * blocked["await_go"], rel=0.2)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="hardware: needs two CPUs")
def test_latency_weighs_the_serial_part_by_the_wall_clock():
    undisturbed = ["chrt", "--fifo", 1]
    if run(*undisturbed, "true", status=None).returncode:
        pytest.skip("may not use real-time scheduling")
    profiler("record", *CLOCK, "--latency", *undisturbed, paced(), "amdahl")
    text = profiler("report", "--stdio", "-q", "--latency", "--sort", "symbol").stdout
    latency, overhead = map(float, re.search(r"([\d.]+)% +([\d.]+)% +\[.\] serial", text).groups())
    assert latency == pytest.approx(50, abs=5) and overhead == pytest.approx(33, abs=5)
