"""Where the time on the wall clock went, and who made a thread wait."""
import json
import os
import re
import time
from collections import Counter
from pathlib import Path

import pytest

from binaries import needs_namespaces
from harness import PROFILER, build, needs_root, profiler, run
from recording import (CLOCK, NOBODY, needs_usual_paranoia, ordinary_user, paced, recorder,
                       waiting)

pytestmark = needs_root

MS = 1e6


@pytest.fixture(scope="module")
def waiter(tmp_path_factory):
    return build("waiter.c", "-fno-optimize-sibling-calls",
                 output=tmp_path_factory.mktemp("waiter") / "waiter")


def record(*argv):
    """The nanoseconds that the program measured itself, by function."""
    measured = Counter()
    for line in profiler("record", "--off-cpu", *argv).stdout.splitlines():
        measured[line.split()[0]] += int(line.split()[1])
    return measured


def rows(event, keys, *flags, under=None, command=profiler):
    only = ["--parent", f"^{under}$", "--exclude-other"] if under else []
    text = command("report", "--json", "--no-children", "-g", "none", "-e", event, "--sort", keys,
                   *only, *flags).stdout
    return json.loads(text)["events"][0]["rows"]


def times(event, key, *flags, **options):
    return Counter({row[key]: row["self"] for row in rows(event, key, *flags, **options)})


def states(*flags, **options):
    return times("wall-time", "state", *flags, **options)


@pytest.mark.parametrize("flags", [[], ["--call-graph", "dwarf"], ["-e", "page-faults"]],
                         ids=" ".join)
def test_threads_that_share_a_cpu_add_up(waiter, flags):
    measured = record(*flags, waiter, "rivals")
    competing, dozing = states(under="compete"), states(under="doze")
    assert competing.total() == pytest.approx(measured["compete"], rel=0.03)
    assert competing["runnable"] > competing["running"] > 10 * competing["blocked"]
    assert times("runqueue-time", "state", under="compete") == {"runnable": competing["runnable"]}

    assert dozing.total() == pytest.approx(measured["doze"], rel=0.03, abs=MS)
    assert 0.2 * MS < dozing["blocked"] and dozing["blocked"] < dozing["runnable"]
    assert "[unknown process]" not in times("offcpu-time", "waker")


def test_a_stall_is_clipped_to_the_window(waiter):
    measured = record(waiter, "stall")
    [stall] = rows("offcpu-time", "waker", under="stall")
    assert stall["waker"] == "[interrupt]" and 399 * MS < stall["longest"] <= measured["stall"]

    end, = re.findall(rf"([\d.]+): +{stall['longest']} ",
                      profiler("script", "-F", "time,period").stdout)
    window = f"{float(end) - 0.3:.6f},{float(end) - 0.1:.6f}"
    assert states("--time", window) == {"blocked": pytest.approx(200 * MS, abs=MS)}


def test_a_wait_has_its_lock_its_waker_and_the_kernels_stack(waiter):
    record(waiter, "server")
    [wait] = rows("offcpu-time", "lock,waker,waker_thread,waker_stack,symbol", under="look_up")
    assert (wait["lock"], wait["waker"], wait["samples"]) == ("table+0x8", "reindex", 1)
    assert re.fullmatch(r"\d+:indexer", wait["waker_thread"])
    assert "reindex < indexer < start_thread" in wait["waker_stack"]
    assert wait["kernel"] and "futex" in wait["symbol"]

    [replies] = rows("offcpu-time", "lock,waker", under="read_reply")
    assert (replies["lock"], replies["waker"], replies["samples"]) == (None, "reply", 2)

    assert states(under="await_work")["blocked"] > 0.9 * 2 * wait["self"]
    assert "blocked" not in states("--hide-idle", under="await_work")
    assert states("--hide-idle", under="look_up")["blocked"] == wait["self"]
    assert "blocked" not in states("--hide-idle=look_up", under="look_up")

    by_perf = run("perf", "report", "--stdio", "-g", "none", "--no-inline").stdout
    assert "offcpu-time" in by_perf and "runqueue-time" in by_perf and "look_up" in by_perf


@needs_namespaces
def test_wakers_are_found_in_a_container(waiter):
    run("unshare", "--pid", "--fork", "--mount-proc", PROFILER, "record", "--off-cpu", waiter,
        "server")
    assert set(times("offcpu-time", "waker", under="look_up")) == {"reindex"}


def test_a_program_that_hangs_already_is_explained(waiter):
    with waiting(waiter, "hang") as workload:
        before = time.monotonic_ns()
        with recorder("--off-cpu", "-p", workload.pid) as process:
            time.sleep(0.2)
            workload.stdin.close()
            assert process.wait(60) == 0
        elapsed = time.monotonic_ns() - before
    waits = rows("offcpu-time", "lock,waker,symbol", under="look_up")
    wait = waits[0]
    assert wait["lock"] == "table+0x8" and wait["waker"] == "hold_until_told"
    assert wait["kernel"] and "futex" in wait["symbol"] and 190 * MS < wait["self"] < elapsed

    me = Path("/proc/self/comm").read_text().strip()
    assert times("offcpu-time", "waker", under="hold_until_told").most_common()[0][0] == f"[{me}]"


def test_threads_that_block_during_a_delay_count_until_the_end():
    with recorder("--off-cpu", "-D", 200, paced(), "crowd", 2, 1) as process:
        assert process.stdout.readline() == "ready\n"
        time.sleep(0.6)
        process.terminate()
        process.wait(60)
    assert states(under="member")["blocked"] == \
        pytest.approx(2 * states(under="await_go")["blocked"], rel=0.2)


def test_a_wait_across_files_is_counted_once(waiter):
    measured = record("--switch-output=150ms", waiter, "stall")
    inputs = [word for piece in Path().glob("perf.data.2*") for word in ("-i", piece)]
    assert len(inputs) > 2
    assert states(*inputs, under="stall").total() == pytest.approx(measured["stall"], rel=0.03)


def test_lost_samples_cost_stacks_but_no_time(waiter):
    stderr = profiler("record", "--off-cpu", "-m", "128K", waiter, "rally", 2000).stderr
    assert "were lost" in stderr and "left out" not in stderr
    assert "[no stack]" in times("wall-time", "symbol")
    events = profiler("script", "--show-task-events", "-G", "-F", "time").stdout
    start, end = map(float, re.findall(r"([\d.]+): PERF_RECORD_(?:FORK|EXIT)", events)[:2])
    assert min(times("wall-time", "tid").values()) > 0.8 * (end - start) * 1000 * MS


@needs_usual_paranoia
def test_an_ordinary_user_gets_the_totals_and_hears_what_root_would_add():
    with ordinary_user() as as_user:
        result = as_user("record", "--off-cpu", build("waiter.c"), "rivals")
        by_thread = times("wall-time", "tid", command=as_user)
        by_state = states(command=as_user)
        assert "counts as blocked; record as root" in \
            as_user("report", "--stdio", "-e", "wall-time").stderr
    assert "no stacks, wakers or locks" in result.stderr
    assert len(by_thread) == 5 and by_state["runnable"] > by_state["running"] > 0
    assert by_state["blocked"] > 300 * MS
    assert by_state.total() > sum(map(int, result.stdout.split()[1::2])) + by_state["blocked"] / 2


def test_the_report_says_when_wakings_were_not_seen():
    profiler("record", "--off-cpu", "sleep", 0.02)
    assert "counts as blocked" not in profiler("report", "--stdio").stderr
    with ordinary_user():
        said = run("setpriv", f"--reuid={NOBODY}", "--inh-caps=+perfmon", "--ambient-caps=+perfmon",
                   "./profiler", "record", "--off-cpu", "sleep", 0.02).stderr
        if "will have no wakers" not in said:
            pytest.skip("hardware: this kernel lets anybody trace, or has no CAP_PERFMON")
        for event in "offcpu-time", "wall-time":
            assert "counts as blocked" in profiler("report", "--stdio", "-e", event).stderr


def test_top_shows_a_wait_that_has_not_ended(waiter):
    with waiting(waiter, "hang") as workload:
        text = profiler("top", "--stdio", "--off-cpu", "--sort", "state,lock", "-p", workload.pid,
                        "sleep", 0.2).stdout
    assert "wall-time" in text and re.search(r"blocked +table\+0x8", text)


def test_keys_say_what_they_need():
    profiler("record", "true")
    assert "--off-cpu" in profiler("report", "--stdio", "--sort", "waker").stderr


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="hardware: needs two CPUs")
def test_latency_weighs_the_serial_part_by_the_wall_clock():
    undisturbed = ["chrt", "--fifo", 1]
    if run(*undisturbed, "true", status=None).returncode:
        pytest.skip("may not use real-time scheduling")
    profiler("record", *CLOCK, "--latency", *undisturbed, paced(), "amdahl")
    text = profiler("report", "--stdio", "-q", "--latency", "--sort", "symbol").stdout
    latency, overhead = map(float, re.search(r"([\d.]+)% +([\d.]+)% +\[.\] serial", text).groups())
    assert latency > overhead + 5
