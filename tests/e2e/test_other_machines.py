"""Kernels and CPUs that no guest has, as tests/workloads/other-machine.c pretends to be them."""
import os
from pathlib import Path

import pytest

from binaries import named, needs_namespaces, spinner
from harness import PROFILER, build, profiler, run, shares

needs_two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0),
                                    reason="hardware: needs CPUs 0 and 1")


def on(machine, *argv, before=(), **options):
    library = build("other-machine.c", "-D_GNU_SOURCE", "-shared", "-fPIC")
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return run(*before, "env", f"MACHINE={machine}", f"LD_PRELOAD={library}",
               f"ASAN_OPTIONS={sanitizer}", PROFILER, *argv, **options)


def test_linux_4_18_records_without_a_word():
    result = on("4.18", "record", "-q", "-g", "-e", "cpu-clock:u", spinner())
    assert result.stderr == ""
    assert named() == {"spin"}
    on("4.18", "stat", "-r", 3, "sh", "-c", "exit 7", status=7)
    on("4.18", "stat", "--timeout", 10, "sleep", 100, timeout=50)


@pytest.mark.parametrize("machine, asked, granted, warning", [
    ("amd", "cycles:upp", "cycles:upp", None),
    ("amd", "cycles:uppp", "cycles:upp", "lacks the precision"),
    ("amd", "cycles:uP", "cycles:uP", None),
    ("imprecise", "cycles:upp", "cycles:u", "lacks the precision"),
    ("imprecise", "cycles:uP", "cycles:uP", None),
    ("no-counters", "cycles:upp", "cpu-clock:u", "cannot sample cycles")])
def test_precision_is_the_best_there_is(machine, asked, granted, warning):
    said = on(machine, "record", "-e", asked, "true").stderr
    assert profiler("evlist").stdout.split() == [granted]
    assert warning in said if warning else "this machine" not in said


def on_hybrid(*argv):
    for pmu, number, cpus in ("cpu_core", 4, "0"), ("cpu_atom", 10, f"1-{os.cpu_count() - 1}"):
        Path("pmus", pmu).mkdir(parents=True, exist_ok=True)
        Path("pmus", pmu, "type").write_text(f"{number}\n")
        Path("pmus", pmu, "cpus").write_text(f"{cpus}\n")
    mount = 'mount --bind pmus /sys/bus/event_source/devices && exec "$@"'
    return on("hybrid", *argv, before=("unshare", "--mount", "sh", "-c", mount, "sh"))


def on_each_kind():
    return "sh", "-c", f"taskset 1 {spinner('big', output='big')} 150; " \
                       f"taskset 2 {spinner('little', output='little')} 150"


def hybrid_counts(events, *command):
    lines = on_hybrid("stat", "-x;", "-e", events, *command).stderr.splitlines()
    return {cells[2]: cells[0] for cells in (line.split(";") for line in lines)}


@needs_namespaces
@needs_two_cpus
def test_each_kind_of_core_is_counted_and_not_extrapolated():
    counts = hybrid_counts("task-clock:u,{cycles:u,instructions:u},cpu_atom/branches/u,"
                           "cpu_atom/config=0x3c/u,r3c:u", *on_each_kind())
    whole = float(counts.pop("task-clock:u")) * 1e6
    assert set(counts) == {"cpu_core/cycles/u", "cpu_atom/cycles/u", "cpu_core/instructions/u",
                           "cpu_atom/instructions/u", "cpu_atom/branches/u",
                           "cpu_atom/config=0x3c/u", "cpu_core/r3c/u"}
    core, atom = (int(counts[f"cpu_{kind}/cycles/u"]) for kind in ("core", "atom"))
    assert min(core, atom) > whole / 20
    assert core + atom == pytest.approx(whole, rel=0.1)
    assert int(counts["cpu_atom/branches/u"]) == pytest.approx(atom, rel=0.1)
    assert int(counts["cpu_atom/config=0x3c/u"]) == pytest.approx(atom, rel=0.1)
    assert int(counts["cpu_core/r3c/u"]) == pytest.approx(core, rel=0.1)


@needs_namespaces
@needs_two_cpus
def test_an_event_of_only_one_kind_of_core():
    assert list(hybrid_counts("bus-cycles:u", "taskset", 1, "true")) == ["cpu_core/bus-cycles/u"]
    assert list(hybrid_counts("cycles:u", "--cputype=atom", "true")) == ["cpu_atom/cycles/u"]
    assert hybrid_counts("cpu_atom/bus-cycles/u", "taskset", 1, "true") == \
        {"cpu_atom/bus-cycles/u": "<not supported>"}


@needs_namespaces
@needs_two_cpus
def test_one_profile_covers_both_kinds_of_core():
    on_hybrid("record", "-e", "cycles:u", *on_each_kind())
    assert profiler("evlist").stdout.split() == ["cycles:u"]
    assert {"big", "little"} <= set(shares("symbol"))
