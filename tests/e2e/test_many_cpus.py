"""Unwinding on several threads gives what it does on one."""
import os
from collections import Counter

from harness import ROOT, build, profiler, refusal, run, stacks
from recording import CLOCK

REPLAYER = os.environ.get("REPLAYER", ROOT / "build/tests/replay/profiler")


def replayed(threads):
    """The samples of copied.data, twice over, as if they had come from 64 CPUs."""
    run(REPLAYER, "record", "-g", *CLOCK, "--unwind-threads", threads, "true",
        env={**os.environ, "REPLAY": "copied.data"})
    return profiler("script", "-F", "tid,time,ip,sym,dso").stdout


def test_a_replay_does_not_depend_on_the_number_of_threads():
    """Two libraries with frames of different sizes take turns at one address."""
    first = build("mappings.c", "-shared", "-fPIC", "-DWORK=first", output="a.so")
    second = build("mappings.c", "-shared", "-fPIC", "-DWORK=other", "-O0", output="b.so")
    profiler("record", *CLOCK, "-F", 20000, "--call-graph", "dwarf,2048", "-o", "copied.data",
             build("mappings.c"), "in-turn", first, second)
    alone = replayed(1)
    assert replayed(5) == alone
    assert stacks() == 2 * stacks("-i", "copied.data")
    callers = Counter(tuple(stack[:2]) for stack in stacks("--no-inline"))
    assert min(callers["first", "main"], callers["other", "main"]) > 50, callers


def test_threads_unwind_a_running_program():
    program = build("stacks.c", "-fno-optimize-sibling-calls")
    profiler("record", "-g", *CLOCK, "-F", 20000, "--unwind-threads", 4, program, "deep", 20, 2)
    found = [stack for stack in stacks() if stack[0] == "leaf"]
    assert len(found) > 200
    assert {tuple(stack[:22]) for stack in found} == {("leaf", *["recurse"] * 20, "deep")}


def test_no_threads_are_refused():
    assert "must be at least 1" in refusal("record", "--unwind-threads", 0, "true")
