"""record --heap, on programs whose allocations are known."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import PROFILER, build, needs_root, profiler, refusal, run, written

KIB = 1024


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))


def program(*flags):
    return build("heap.c", "-D_GNU_SOURCE", "-fno-builtin", "-fno-ipa-cp", *flags)


def record(*command, interval="=1", **options):
    return profiler("record", "--heap" + interval, "-F", "99", "--", *command, **options)


def heap(*flags, key="symbol"):
    """By event without its "heap-", and then by row: its own bytes and blocks."""
    events = json.loads(profiler("report", "--json", "--no-children", "-s", key, *flags).stdout)
    return {event["name"][5:]: {row[key]: (row["self"], row["allocations"])
                                for row in event["rows"]}
            for event in events["events"] if event["unit"] == "bytes"}


def test_allocated_peak_and_leaked_are_exact():
    assert record(program(), "phases").stderr.count("\n") == 1
    assert heap() == {"allocated": {"hold": (5000000, 1), "leak": (3000, 2), "churn": (2100, 7)},
                      "peak": {"hold": (5000000, 1), "leak": (1000, 1)},
                      "leaked": {"leak": (3000, 2)}}
    assert not os.listdir("tmp")
    folded = profiler("export", "--format", "folded", "-e", "heap-leaked").stdout
    assert re.fullmatch(r"heap;_start;.*;main;phases;leak 3000\n", folded)
    assert re.search(r"99.98% +4.77 MiB +1 +\[\.\] hold", profiler(
        "report", "--stdio", "--no-children", "-e", "heap-peak", "-s", "symbol").stdout)
    line = Path(__file__).parents[1].joinpath("workloads/heap.c").read_text().splitlines().index(
        "\tsink = malloc(size);") + 1
    assert heap(key="srcline")["leaked"] == {f"heap.c:{line}": (3000, 2)}
    assert "malloc" in profiler("annotate", "--stdio", "hold").stdout
    assert "heap-allocated" in run("perf", "script", "-F", "event,ip,sym").stdout


def test_a_range_of_time_has_its_own_peak_and_shows_what_grew():
    record(program(), "phases")
    lines = profiler("script", "--ns", "-G", "-F", "time,period,event").stdout.splitlines()
    at = {int(words[1]): words[0][:-1] for words in map(str.split, lines)
          if words[2] == "heap-allocated:"}
    assert heap("--time", f",{at[1000]}")["leaked"] == {"hold": (5000000, 1), "leak": (1000, 1)}
    later = heap("--time", f"{at[2000]},")
    assert later["leaked"] == {"leak": (2000, 1)} and later["peak"] == {"leak": (3000, 2)}


@needs_root
def test_slow_spans_select_the_peak_and_the_leaks_too():
    profiler("record", "--heap=1", "--span", "hold", "--", program(), "phases")
    held = {"hold": (5000000, 1)}
    assert heap("--slower-than", "1ns") == {"allocated": held, "peak": held}


def test_all_of_mallocs_kin():
    record(program(), "kin")
    assert heap()["leaked"] == {"kin": (3000 + 200 + 128 + 10 + 20 + 40 + 60000 + 700000, 8),
                                "hold": (77, 1)}


def test_blocks_are_freed_on_other_threads():
    record(program(), "threads")
    found = heap()
    assert found["allocated"]["churn"] == (4 * 500 * 64, 2000) and found["peak"]["hold"][1] == 400
    assert found["leaked"]["leak"] == (44, 4) and not {"hold", "churn"} & set(found["leaked"])


def test_each_process_answers_for_its_own_blocks():
    record(program(), "children")
    assert heap()["leaked"] == {"hold": (123456, 1), "leak": (20100, 2)}


def test_a_child_of_vfork_uses_its_parents_heap():
    record(program(), "borrower")
    assert heap()["leaked"] == {"leak": (10, 1)}


def test_a_fibers_stack_is_copied_with_care():
    record(program(), "fibers")
    assert heap()["leaked"]["leak"] == (200, 2)


def test_stacks_are_whole_after_the_first_thread_has_ended():
    record(program(), "survivor")
    assert ";survive;leak 321\n" in profiler("export", "--format", "folded", "-e",
                                             "heap-leaked").stdout


@pytest.mark.parametrize("interval", ["=1", ""])
def test_the_gate_knows_that_a_large_block_is_no_guess(interval):
    for size in "30000000", "40000000":
        record(program(), "leak", size, interval=interval)
    gate = "diff", "--fail-above", "10", "-e", "heap-leaked"
    assert "heap-leaked grew in heap [.] leak" in profiler(*gate, status=2).stderr
    profiler(*gate, "perf.data", "perf.data")


def test_the_cpu_is_sampled_at_a_lower_rate():
    profiler("record", "--heap", "-e", "cpu-clock", program(), "leak", "1")
    assert re.search(r"cpu-clock.*sample_freq[ }:=]+1000\b", profiler("evlist", "-v").stdout)


def test_a_crash_loses_nothing():
    record(program(), "crash", "4242", status=128 + signal.SIGKILL)
    assert heap()["leaked"] == {"leak": (4242, 1)}


@pytest.mark.parametrize("allocator",
                         ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "plugin"])
def test_every_operator_new_counts_once_for_its_caller(allocator):
    if allocator == "plugin":
        record(program(), "plugin", build("heap.cpp", "-shared", "-fPIC", output="plugin.so"))
    else:
        record(build("heap.cpp", *["-Wl,--no-as-needed", f"-l:{allocator}"] * bool(allocator)))
    found = heap()
    assert found["leaked"]["forms"] == (255 * KIB, 8) and "pairs" not in found["leaked"]
    assert found["allocated"]["pairs"] == (6 * 128, 6)


def small_allocator(*, with_operators):
    """Flags that link an allocator whose operator new, if it has one, calls its malloc."""
    source = written("small.c", """#include <stddef.h>
void *__libc_malloc(size_t size);
void *malloc(size_t size) { return __libc_malloc(size); }
""" + "void *_Znwm(size_t size) { return malloc(size); }\n" * with_operators)
    library = build(source, "-shared", "-fPIC", "-fno-builtin", output="small.so")
    return "-Wl,--no-as-needed", library


def test_an_operator_new_that_calls_malloc_counts_once():
    source = written("once.cpp", "int *volatile kept;\nint main() { kept = new int; }\n")
    record(build(source, *small_allocator(with_operators=True)))
    assert heap()["allocated"]["main"] == (4, 1)


@pytest.mark.parametrize("allocator", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_an_allocators_own_interface_is_seen(allocator):
    record(build("heap_interfaces.c", "-D_GNU_SOURCE", "-fno-builtin", "-Wl,--no-as-needed",
                 f"-l:{allocator}"))
    found = heap()
    assert found["leaked"]["leaks"] == (7000, 3) and "pairs" not in found["leaked"]
    assert (found["allocated"]["leaks"], found["allocated"]["pairs"]) == ((11000, 5), (300, 3))


def test_a_program_finds_no_interface_that_is_not_there():
    record(build("heap_interfaces.c", "-D_GNU_SOURCE"), status=7)


@pytest.mark.parametrize("has_allocator", [False, True])
def test_a_plugin_keeps_its_own_operators(has_allocator):
    source = written("own.cpp", """#include <cstdlib>
static int calls;
void *operator new(size_t size) { return calls++, malloc(size + 1); }
int *volatile kept;
extern "C" void run() { kept = new int; exit(40 + calls); }
""")
    host = program(*small_allocator(with_operators=False)) if has_allocator else program()
    record(host, "plugin", build(source, "-shared", "-fPIC", output="own.so"), status=41)
    assert heap()["leaked"]["run"] == (5, 1)


def test_sampling_has_no_bias_between_small_and_large_blocks():
    record(program(), "sizes", interval="")
    found = heap()["allocated"]
    assert found["churn"] == pytest.approx((1000 * KIB * KIB, 5 * KIB * KIB), rel=0.1)
    assert found["churn_large"] == pytest.approx((1000 * KIB * KIB, 2560), rel=0.1)


@pytest.mark.parametrize("ending", [signal.SIGKILL,
                                    pytest.param(signal.SIGSTOP, marks=pytest.mark.extended)])
def test_the_program_runs_on_without_its_recorder(ending):
    with subprocess.Popen([PROFILER, "record", "--heap=1", program(), "outlive"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "begun\n"
        recorder.send_signal(ending)
        recorder.stdin.close()
        assert recorder.stdout.readline() == "errno kept\n"
        recorder.send_signal(signal.SIGCONT)
        complaints = recorder.stderr.read()
    if ending == signal.SIGKILL:
        assert complaints == ""
    else:
        assert "were lost" in complaints


def test_a_child_that_outlives_the_recording_is_left_in_peace():
    script = "(while [ -e /proc/$PPID/exe ]; do sleep 0.05; done; /bin/echo alive >&2) &"
    said = record("sh", "-c", script).stderr
    assert "run on unrecorded" in said and said.endswith("samples) ]\nalive\n")


def test_what_cannot_be_seen_is_said():
    assert "no library could be preloaded" in record(program("-static"), "leak", "1").stderr
    own = written("own.c", "#include <stddef.h>\nstatic char pool[99999];\n"
                  "void *malloc(size_t n) { static size_t used; return pool + (used += n) - n; }\n"
                  "void free(void *p) {}\nint main(void) { return !malloc(5); }\n")
    assert "has an allocator built in" in record(build(own, "-fno-builtin")).stderr
    assert "did not come from malloc" in record(program(), "mapped").stderr
    assert "--heap=1 records every" in record(program(), "leak", "1", interval="=1G").stderr
    taker = written("taker.c", "#include <stdlib.h>\nvoid *(*volatile get)(size_t);\n"
                    "int main(void) { get = malloc; }\n")
    assert "built in" not in record(build(taker, "-fno-pie", "-no-pie")).stderr
    assert "PYTHONMALLOC=malloc" in record("/usr/bin/python3", "-S", "-c", "", interval="").stderr
    assert "give a command" in refusal("record", "--heap", "-p", os.getpid())
    assert "from 1" in refusal("record", "--heap=0", "true")


def test_a_pause_leaves_out_allocations_but_not_frees():
    os.mkfifo("in")
    os.mkfifo("ack")
    profiler("record", "--heap=1", "--control", "fifo:in,ack", build("pausing.c"))
    found = heap()
    assert found["allocated"] == {"request": (1000 + 8000 + 16000, 3)}
    assert found["leaked"] == {"request": (8000 + 16000, 2)}
