"""Ten million samples: how reading scales with CPUs, and how soon the browser shows rows."""
import os
import select
import struct
import time
from pathlib import Path
from statistics import median

from figures import MEGABYTE, Failure, at_least, at_most, megabytes, seconds
from rows_report import FLAT
from rows_tui import PATIENCE, browser

SAMPLES = 10**7
SAMPLE, FINISHED_ROUND, TIME_AT = 9, 68, 24


def samples_and_rounds(data):
    """Those records, and the offset in them of each sample's time."""
    kept, times, at = bytearray(), [], 0
    while at < len(data):
        kind, size = struct.unpack_from("<I2xH", data, at)
        if kind == SAMPLE:
            times.append(len(kept) + TIME_AT)
        if kind in (SAMPLE, FINISHED_ROUND):
            kept += data[at:at + size]
        at += size
    return kept, times


def long_recording(bench):
    """pymix-fp, with its samples repeated at later times."""
    path = bench.cache / "pymix-long.data"
    if path.exists():
        return path
    whole = bytearray(bench.recording("pymix-fp").read_bytes())
    start, size = struct.unpack_from("<QQ", whole, 40)
    again, places = samples_and_rounds(whole[start:start + size])
    words, indices = memoryview(again).cast("Q"), [place // 8 for place in places]
    length = words[indices[-1]] - words[indices[0]] + 10**6
    repeats = SAMPLES // len(places)
    struct.pack_into("<Q", whole, 48, size + repeats * len(again))
    for feature in range(int.from_bytes(whole[72:104], "little").bit_count()):
        at = start + size + 16 * feature
        struct.pack_into("<Q", whole, at,
                         struct.unpack_from("<Q", whole, at)[0] + repeats * len(again))
    with open(bench.scratch / path.name, "wb") as out:
        out.write(whole[:start + size])
        for _ in range(repeats):
            for index in indices:
                words[index] += length
            out.write(again)
        out.write(whole[start + size:])
    return (bench.scratch / path.name).rename(path)


def two_cpus(bench):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    for name, options in (("flat report", FLAT), ("call graph", "")):
        report = bench.profiler("report", "--stdio", "--no-inline", *options.split(),
                                "-i", long_recording(bench))
        commands = [[bench.tool("taskset"), "-c", ",".join(map(str, some)), *report]
                    for some in (cpus, cpus[:1])]
        if len({bench.output(command) for command in commands}) != 1:
            raise Failure(f"the {name} depends on the number of CPUs")
        two, one = bench.race(*commands)
        yield at_least(f"{name} of ten million samples on two CPUs", one.wall / two.wall, 1.6, "x",
                       ours=seconds(two.wall), beside=f"one CPU {seconds(one.wall)}",
                       memory=megabytes(two.memory))


def open_browser(bench, path):
    """The seconds until the first rows and until the last, and the peak of memory."""
    began, first, shown = time.perf_counter(), None, b""
    with browser(bench, path) as (process, terminal):
        while select.select([terminal], [], [], 3 if first else PATIENCE)[0]:
            shown += os.read(terminal, 1 << 16)
            last = time.perf_counter() - began
            first = first or (last if b"python3" in shown else None)
        status = Path(f"/proc/{process.pid}/status").read_text()
    if not first or b"PARTIAL" not in shown:
        raise Failure("the browser showed no partial rows")
    return first, last, 1024 * int(status.split("VmHWM:")[1].split()[0])


def first_rows(bench):
    [runs] = bench.in_turns(lambda path: open_browser(bench, path), long_recording(bench))
    first, last, memory = zip(*runs)
    yield at_most("time to the browser's first rows of ten million samples", 1000 * median(first),
                  300, " ms", beside=f"the last {seconds(median(last))}")
    yield at_most("the browser's memory for them", max(memory) / MEGABYTE, 200, " MB")


ROWS = {"long-cpus": two_cpus, "long-tui": first_rows}
