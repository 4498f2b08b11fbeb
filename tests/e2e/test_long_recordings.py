"""Recordings of many batches, which several threads read at once."""
import os
import random
from collections import Counter
from pathlib import Path

import pytest

from harness import PROFILER, profiler, run
from perfdata import (AUX, CALLCHAIN, CPU, ID, IDENTIFIER, IP, KERNEL, PERIOD, READ, READ_GROUP,
                      READ_ID, TID, TIME, USUAL, Event, Recording, padded)

BASE = 0x400000


def changing_maps(fields):
    """
    Two CPUs' worth of samples in each round, from three processes. Now and then a process maps
    another file at the same address. Returns the periods by process, file and offset.
    """
    chance, recording, truth = random.Random(1), Recording([Event(fields=fields)]), Counter()
    files, time = {}, 10**9

    def remap(pid, name):
        files[pid] = name
        recording.mmap(f"/missing/{name}", BASE, 1 << 20, pid=pid, time=time)

    for pid in (1, 2, 3):
        remap(pid, "first")
    for number in range(40):
        pids = chance.sample(list(files), 2)
        for cpu, pid in enumerate(pids):
            for step in range(400):
                offset, period = int(chance.expovariate(0.001)), chance.randrange(1, 1000)
                recording.sample(BASE + offset, [BASE + 9 + step % 7], pid=pid, period=period,
                                 time=time + 2 + 2 * step + cpu)
                truth[pid, files[pid], offset] += period if fields & PERIOD else 1000
        time += 1000
        if number % 5 == 0:
            remap(pids[0], f"file{number}")
        recording.round()
    recording.write()
    return truth


@pytest.mark.parametrize("fields", [
    USUAL, IP | TID | TIME, IP | TID | TIME | ID | CPU | PERIOD | CALLCHAIN | AUX,
    IDENTIFIER | IP | TID | TIME | CALLCHAIN])
def test_each_sample_is_counted_in_the_maps_of_its_time(fields):
    truth = changing_maps(fields)
    rows = profiler("report", "--no-children", "-g", "none", "-q", "-t", ",",
                    "--fields", "period,pid,dso,symbol").stdout.split("\n")
    counted = Counter()
    for period, task, file, symbol in (row.split(",") for row in rows if row):
        counted[int(task.split(":")[0]), file.strip(), int(symbol.split()[-1], 16)] += int(period)
    assert counted == truth


@pytest.mark.parametrize("command", [
    ("report", "--stdio"), ("export", "--format", "folded", "-o", "-"),
    ("export", "--format", "html", "-o", "-")])
def test_output_does_not_depend_on_the_number_of_cpus(command):
    changing_maps(USUAL)
    one = min(os.sched_getaffinity(0))
    alone = run(PROFILER, *command, preexec_fn=lambda: os.sched_setaffinity(0, [one])).stdout
    assert len(alone) > 300
    assert profiler(*command).stdout == alone


def test_a_damaged_sample_in_a_run_of_whole_ones_is_counted_as_damage():
    recording = Recording()
    recording.mmap("/missing/file", BASE, 1 << 20)
    for _ in range(3000):
        recording.sample(BASE)
    whole = recording.records[1500]
    recording.records[1500] = whole[:-24] + recording.words([3]) + whole[-16:]
    Path("perf.data").write_bytes(recording.file_bytes())
    result = profiler("report", "--no-children", "-g", "none", "-q", "--fields", "sample")
    assert result.stdout.split()[0] == "2999"
    assert "skipped 1 damaged record" in result.stderr


def samples_by_binary(*inputs):
    rows = profiler("report", "--no-children", "-g", "none", "-q", "-n", "--sort", "dso",
                    *inputs, timeout=60).stdout.split("\n")
    return {row.split()[2]: int(row.split()[1]) for row in rows if row}


def test_a_program_that_leaves_the_kernel_gets_no_later_samples():
    recording, text, program = Recording(), 0xffffffff81000000, 0xffffffffc0000000

    def announce(flags):
        recording.kernel_record(
            17, recording.pack("QIHH", program, 256, 1, flags) + padded("bpf_prog_gone"), KERNEL)

    announce(0)
    recording.mmap("[kernel.kallsyms]_text", text, 1 << 24, text, -1, KERNEL)
    for number in range(24000):
        if number == 4096:
            announce(1)
        recording.sample(program + 8, mode=KERNEL)
    recording.write()
    assert samples_by_binary() == {"bpf_prog_gone": 4096, "[unknown]": 24000 - 4096}


def test_memory_that_is_mapped_over_code_or_over_nothing_takes_its_samples():
    recording = Recording()
    recording.mmap("/missing/code", BASE, 4096)
    for name, start in [("[heap]", 9 * BASE), ("[stack]", 2 * BASE), ("//anon", BASE), (None, 0)]:
        for number in range(10000):
            recording.sample(BASE + number % 2 * BASE)
        if name:
            recording.mmap(name, start, 4096, data=True)
    recording.write()
    assert samples_by_binary() == {"code": 15000, "[unknown]": 10000, "[stack]": 10000,
                                   "anon": 5000}


def test_counts_that_are_read_rise_in_the_order_of_time():
    """One stretch of the file holds the end of one CPU's samples and the start of another's."""
    recording = Recording([Event(name, USUAL | READ, read_format=READ_ID | READ_GROUP)
                           for name in ("watched", "second", "third")])
    recording.mmap("/missing/file", BASE, 1 << 20, time=1)
    for samples in ([], [], [], [(1, 1, 1)], [], [(11, 0, 1000), (20, 0, 1010), (30, 2, 1)],
                    [(5, 1, 2), (8, 1, 3), (21, 0, 1020), (25, 0, 1030)]):
        for time, event, count in samples:
            recording.sample(BASE, time=10**9 + time, event=event, counts=[1, count, 10 + event])
        recording.round()
    recording.write()
    assert "(approx.): 1030\n" in profiler("report", "-e", "watched").stdout


def test_missing_binaries_that_have_moved_between_two_recordings_are_read_to_the_end():
    for name in ("old", "new"):
        recording = Recording()
        for number in range(2000):
            recording.mmap(f"/missing/{name}{number}", BASE, 4096, build_id=b"%020d" % number)
            recording.sample(BASE)
        recording.write(name)
    assert samples_by_binary("-i", "old", "new") == {f"old{number}": 2 for number in range(2000)}
