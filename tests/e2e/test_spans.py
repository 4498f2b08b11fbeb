"""Spans, markers and the probes of returns, on programs whose calls are known."""
import functools
import json
import os
import platform
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness import (PROFILER, ROOT, WORKLOADS, build, needs_root, profiler, refusal, report_rows,
                     run, written)
from probing import FOLDER, GROUP, add, built, hits, listed, remove_probes  # noqa: F401
from recording import EVERY_FAULT, NOBODY, recorder, running, wait_until, waiting

pytestmark = needs_root

SLOW = 40e6


def program():
    return built("g++", ("spans.cpp",), (), "spans")


@functools.cache
def go_program():
    run("go", "build", "-o", f"{FOLDER.name}/served", WORKLOADS / "spans.go")
    return f"{FOLDER.name}/served"


def spans(*flags):
    result = json.loads(profiler("report", "--spans=1000", "--json", *flags).stdout)
    return {span["name"]: span for span in result["spans"]}


def durations(span):
    return {each["arguments"]: each["duration"] for each in span["slowest"]}


def touches(*flags, sort="symbol"):
    return {row.keys: row.samples for row in report_rows(sort, "-e", "page-faults", *flags)
            if "touch" in row.keys[-1]}


def probes_of(pid):
    return profiler("probe", "-l", f"profiler_pid{pid}:*").stdout


def test_the_slow_call_is_found_with_its_arguments_and_its_samples():
    profiler("record", *EVERY_FAULT, "--span", "request", program(), "requests")
    span = spans()["request"]
    times = sorted(durations(span).values())
    assert set(durations(span)) == {f'id={n} path="{"/slow" if n == 7 else "/fast"}"'
                                    for n in range(10)}
    assert durations(span)['id=7 path="/slow"'] >= SLOW
    assert [span[key] for key in ("count", "unpaired", "total", "p50", "p99", "longest")] == \
        [10, 0, sum(times), times[4], times[9], times[9]]
    assert all(bucket["count"] == sum(bucket["from"] <= time < bucket["to"] for time in times)
               for bucket in span["histogram"])
    assert re.search(r'ms .* spans +id=7 path="/slow"', profiler("report", "--spans").stdout)

    assert touches(sort="span,symbol") == {("request", "[.] touch_in_slow"): 1,
                                           ("request", "[.] touch_in_fast"): 9,
                                           ("N/A", "[.] touch_outside"): 10}
    longest = ("--slower-than", f"{times[9]}ns")
    assert spans(*longest)["request"]["count"] == 1
    assert touches(*longest, sort="arguments,symbol") == \
        {('"id=7 path=""/slow"""', "[.] touch_in_slow"): 1}
    shutil.copy("perf.data", "perf.data.old")
    for view in ("script",), ("diff",), \
            ("export", "--format", "folded", "-e", "page-faults", "-o", "-"):
        assert set(re.findall(r"touch_\w+", profiler(*view, *longest).stdout)) == {"touch_in_slow"}
    assert "save it to a file" in refusal("report", "-i", "-", *longest, text=False,
                                          input=profiler("record", "-o", "-", "--span", "request",
                                                         program(), "requests", text=False).stdout
                                          ).decode()
    assert "span:request" in run("perf", "script", "-F", "event").stdout


def test_exceptions_jumps_and_recursion():
    profiler("record", "--span", "thrower", "--span", "jumper", "--span", "recurse depth",
             program(), "departures")
    found = spans()
    assert sorted(durations(found["thrower"])) == \
        ["number=0", "number=1 [threw]", "number=2", "number=3 [threw]"]
    assert durations(found["thrower"])["number=3 [threw]"] >= SLOW
    assert sorted(durations(found["jumper"])) == ["number=0", "number=2"]
    assert found["jumper"]["unpaired"] == 2
    assert list(durations(found["recurse"])) == [f"depth={n}" for n in range(99, -1, -1)]


def test_a_tail_call_is_timed_to_its_end_or_marked():
    profiler("record", "--span", "nap", "--span", "delegate", program(), "tail-calls")
    found = spans()
    assert set(durations(found["nap"])) == {"milliseconds=40",
                                            "milliseconds=40 [until a tail call]"}
    assert durations(found["nap"])["milliseconds=40"] >= SLOW
    assert (found["delegate"]["count"], found["delegate"]["unpaired"]) == (1, 0)
    assert found["delegate"]["longest"] >= SLOW
    assert "until a tail call" in profiler("report", "--spans").stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instructions are x86's")
def test_a_span_whose_probes_share_an_instruction_or_must_move():
    binary = build(written("brief.c", """#include <unistd.h>
        #define SEPARATE __attribute__((noipa))
        long total;
        SEPARATE void empty(void) {}
        SEPARATE void count(long *n) { __atomic_add_fetch(n, 1, __ATOMIC_SEQ_CST); }
        SEPARATE int hop(void) { return getpid(); }
        SEPARATE int nap(int microseconds) { return usleep(microseconds); }
        int (*volatile pointer)(void) = hop;
        int main(void) {
            for (int i = 0; i < 3; i++) {
                empty(), count(&total), pointer(), nap(1000);
                __asm__ volatile("lock incq %0" : "+m"(total));
            }
        }"""), "-fcf-protection=none")
    profiler("record", *(f"--span={name}" for name in ("empty", "count", "hop", "nap")), binary)
    found = spans()
    assert [(span["count"], span["unpaired"]) for span in found.values()] == [(3, 0)] * 4
    assert [found[name]["longest"] for name in ("empty", "count", "hop")] == [1, 1, 1]
    assert set(durations(found["hop"])) == {"[until a tail call]"}
    assert set(durations(found["nap"])) == {"microseconds=1000"} and found["nap"]["p50"] >= 1e6


def test_goroutines_keep_their_spans_and_their_samples_apart():
    profiler("record", *EVERY_FAULT, "--span", "main.request", go_program())
    span = spans()["main.request"]
    assert sorted(durations(span)) == [f"id={n}" for n in range(4)] and span["unpaired"] == 0
    assert min(durations(span).values()) >= SLOW
    assert touches("--slower-than", "1ms") == {("[.] main.touchInside",): 4}


def test_a_running_program_whose_file_is_gone_and_a_killed_recorder():
    copy = shutil.copy(program(), "a b")
    with waiting(f"./{copy}", "wait") as process:
        with recorder("-p", process.pid, "--span", "request") as killed:
            assert probes_of(killed.pid)
            killed.send_signal(signal.SIGKILL)
        wait_until(lambda: not probes_of(killed.pid))
        Path("perf.data").unlink()
        Path(copy).unlink()
        with recorder("-p", process.pid, "--span", "request") as record:
            process.communicate()
            record.communicate()
    assert (process.returncode, record.returncode, probes_of(record.pid)) == (0, 0, "")
    assert spans()["request"]["count"] == 10


def test_probes_that_outlived_their_remover_go_with_the_next_span():
    with running("true") as gone:
        gone.wait()
    profiler("probe", "-x", program(), f"profiler_pid{gone.pid}:left=request")
    profiler("record", "--span", "usleep", program(), "requests")
    assert probes_of(gone.pid) == "" and spans()["usleep"]["count"] == 1


def test_a_span_between_markers_shows_their_text():
    profiler("record", "--span", "order=sdt_shop:order__start, sdt_shop:order__done", "--span",
             "syscalls:sys_enter_clock_nanosleep,syscalls:sys_exit_clock_nanosleep", program(),
             "orders")
    orders, sleeps = spans().values()
    assert orders["name"] == "order" and sleeps["count"] == 1
    assert durations(orders).keys() == {'arg1="hammer" arg2=3 arg3=-7 arg4=12',
                                        'arg1="a box of nails" arg2=-2 arg3=-7 arg4=12'}
    assert orders["longest"] >= sleeps["longest"] >= SLOW


def test_lost_records_never_join_two_spans():
    """The last start that fits a full ring must not pair with an end on another CPU."""
    fast = build(written("fast.c", """#define _GNU_SOURCE
        #include <sched.h>
        #include <signal.h>
        #include <stdlib.h>
        #include <unistd.h>
        __attribute__((noipa)) void begin(int n) {}
        __attribute__((noipa)) void end(void) {}
        void move(char *cpu) {
            cpu_set_t set = { 0 };
            CPU_SET(atoi(cpu), &set);
            sched_setaffinity(0, sizeof(set), &set);
        }
        int main(int argc, char **argv) {
            move(argv[1]);
            kill(getppid(), SIGSTOP);
            for (int i = 0; i < 1000; i++)
                begin(1);
            end();
            begin(2);
            move(argv[2]);
            end();
            kill(getppid(), SIGCONT);
        }"""))
    cpus = os.sched_getaffinity(0)
    profiler("record", "-m", 2, *EVERY_FAULT, "--span", "begin,end", fast, min(cpus), max(cpus))
    assert spans()["begin"]["count"] == 0 and spans()["begin"]["unpaired"] > 0
    assert "were lost" in profiler("report", "--spans").stderr


@pytest.mark.parametrize("span, message", [
    ("requets", "did you mean 'request'"), ("sdt_shop:order__start", "only a start"),
    ("request,request", "the same"), ("a,b,c", "a START and an END"), ("request,", "a START and"),
    ("sdt_shop:order__strt,request", "did you mean 'order__start'"),
    ("request nosuch", "unknown variable")])
def test_a_bad_span_is_refused_before_anything_runs(span, message):
    assert message in refusal("record", "--span", span, program(), "wait")
    assert not Path("perf.data").exists()


def test_a_recording_without_spans_says_how_to_get_them():
    profiler("record", "true")
    for flags in ["--spans"], ["--slower-than", "1ms"]:
        assert "record --span" in refusal("report", "--stdio", *flags)


def test_markers_are_listed_probed_and_recorded():
    names = ["sdt_shop:order__done", "sdt_shop:order__start"]
    assert profiler("list", "--raw-dump", "sdt", program()).stdout.split() == names
    profiler("buildid-cache", "--add", program())
    assert profiler("list", "--raw-dump", "sdt").stdout.split() == names
    assert re.fullmatch(r"p:sdt_shop/order__done \S+/spans:0x\w+\(0x\w+\)\n",
                        profiler("probe", "-D", "%order__done").stdout)

    profiler("record", "-e", "sdt_shop:*", program(), "orders")
    lines = profiler("script", "-F", "event,trace").stdout.splitlines()
    assert [line.split()[0] for line in lines] == [f"{name}:" for name in names[::-1]] * 2
    assert lines[2].endswith(" arg2=-2 arg3=-7 arg4=12")
    assert "2,,sdt_shop:order__done" in \
        profiler("stat", "-x,", "-e", "sdt_shop:order__done", program(), "orders").stderr

    add(program(), chosen="sdt_shop:order__start item=arg1:string arg2")
    assert hits(program(), "orders")["chosen"][0] == 'item="hammer" arg2=3'
    assert "not one of" in refusal("probe", "-x", program(), "-D", "%shop:order__start arg5")


def test_a_return_probe_harms_neither_exceptions_nor_go():
    add(program(), thrown="thrower%return $retval", deep="recurse%return $retval")
    assert listed()["thrown__return"].startswith("thrower%return")
    assert hits(program(), "departures") == {"thrown": ["arg1=100", "arg1=102"],
                                             "deep": [f"arg1={n}" for n in range(100)]}
    add(go_program(), entered="main.grow", left="main.grow%return")
    assert {name: len(found) for name, found in hits(go_program()).items()} == \
        {"entered": 4 * 301, "left": 4 * 301}


def test_a_result_that_a_tail_call_has_yet_to_make_is_left_out():
    assert "tail call" in add(program(), napped="nap%return $retval").stderr
    assert hits(program(), "tail-calls") == {"napped": ["", ""]}


def test_a_probe_in_a_file_that_has_changed_is_refused():
    copy = shutil.copy(program(), "copy")
    add(copy, peek="request")
    Path(copy).touch()
    profiler("record", "-e", f"{GROUP}:peek", f"./{copy}", "requests")
    Path(copy).write_bytes(Path(PROFILER).read_bytes())
    assert "has changed" in refusal("record", "-e", f"{GROUP}:peek", "true")
    assert "changed" in listed()["peek"]


def test_the_tutorial_on_latency_word_for_word():
    shutil.copytree(ROOT / "examples", "examples")
    Path("profiler").symlink_to(PROFILER)
    steps = re.findall(r"```sh\n(.*?)```", (ROOT / "Documentation/latency.md").read_text(), re.S)
    shown = run("sh", "-e", "-c", "".join(steps), input="").stdout
    assert re.search(r"(?m)^ +1000 .* 0  handle_request$", shown)
    assert re.search(r'ms .* server +id=\d+ path="/\w+"', shown)
    assert re.search(r"ms +blocked", shown) and re.search(r"stock_lock +save_snapshot", shown)
    assert "count_stock" in Path("build/latency/slow.html").read_text()


@pytest.mark.extended
def test_the_slowest_queries_of_postgresql_and_where_they_waited():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    as_nobody = dict(user=NOBODY, group=NOBODY, extra_groups=[], cwd="/")
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, NOBODY, NOBODY)
        run(programs / "initdb", "--no-sync", "-U", "test", f"{folder}/data", **as_nobody)
        control = (programs / "pg_ctl", "-s", "-w", "-D", f"{folder}/data", "-l", f"{folder}/log")
        run(*control, "-o", f"-h '' -k {folder}", "start", **as_nobody)
        try:
            Path("script").write_text("SELECT 1;\nSELECT pg_sleep(0.2);\n")
            profiler("record", "--off-cpu", "--span",
                     "query=sdt_postgresql:query__start,sdt_postgresql:query__done",
                     "-p", Path(folder, "data/postmaster.pid").read_text().split()[0], "--",
                     programs / "pgbench", "-n", "-h", folder, "-U", "test", "-t", 3, "-f",
                     "script", "postgres")
        finally:
            run(*control, "-m", "immediate", "stop", **as_nobody)
    query = spans()["query"]
    assert query["count"] == 6 and durations(query)['arg1="SELECT pg_sleep(0.2);"'] >= 200e6
    waits = profiler("report", "--stdio", "--slower-than", "200ms", "-e", "offcpu-time", "--sort",
                     "arguments", "--no-children", "-g", "folded").stdout
    assert re.search(r"pg_sleep\(0.2\);.*\n.*WaitLatch;pg_sleep", waits)


def test_the_parts_of_a_stripped_function_that_have_no_names():
    program = build(written("parts.c", """#include <unistd.h>
        __attribute__((cold, noipa)) void rare(void) {}
        static __attribute__((noinline)) int doze(int ms) { usleep(ms * 1000); return getpid(); }
        __attribute__((noipa)) int split(int n) {
            int pid = getpid();
            return n ? rare(), rare(), 7 : pid + getppid();
        }
        __attribute__((noipa)) int delegate(int ms) { return doze(ms + 1); }
        int (*volatile calls[])(int) = { split, split, delegate };
        int main(void) { calls[0](0), calls[1](1), calls[2](39); }"""), "-rdynamic", "-s")
    profiler("record", "--span", "split", "--span", "delegate", program)
    split, delegate = spans().values()
    assert (split["count"], split["unpaired"]) == (2, 0) and delegate["longest"] >= SLOW


@pytest.mark.skipif(platform.machine() != "x86_64", reason="hardware: needs an x86-64 kernel")
def test_a_sample_that_falls_in_a_probe_has_the_stack_of_the_probed_code():
    program = build(written("busy.c", """int step(int n) { return n; }
        int never(void) { return 1; }
        int main(int argc, char **argv) {
            for (int i = 0; i < 10000; i++)
                step(i);
            return argc > 1 && never();
        }"""), "-O0")
    profiler("record", "-g", "-e", "cpu-clock", "--span", "step", program)
    text = profiler("script", "-F", "ip,sym,dso").stdout
    assert text.count("uprobes") < 10 < text.count(" step ") and text.count(" never ") < 3


def test_a_value_behind_a_null_pointer_is_not_shown_as_a_number():
    program = build(written("null.c", """#include <sys/sdt.h>
        struct order { long count; };
        __attribute__((noipa)) void ship(struct order *order) { STAP_PROBE1(shop, ship, 8L); }
        int main(void) { ship(&(struct order){ 0 }), ship(&(struct order){ 77 }), ship(0); }"""))
    profiler("record", "--span", "ship order->count", "--span", "a=sdt_shop:ship,ship%return",
             program)
    calls, marked = map(durations, spans().values())
    assert (set(calls), set(marked)) == ({"count=0", "count=77", "count=(fault)"}, {"arg1=8"})
    assert "two spans are named" in refusal("record", "--span", "ship", "--span", "ship", program)


def test_a_span_that_reaches_into_a_pause_is_not_timed():
    os.mkfifo("in")
    os.mkfifo("ack")
    profiler("record", "--span", "request", "--control", "fifo:in,ack", build("pausing.c"))
    assert sorted(each.split()[0] for each in durations(spans()["request"])) == \
        ["number=0", "number=4"]
