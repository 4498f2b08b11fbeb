"""Branches and memory accesses. The samples are made up, in the real functions of Python."""
import random
import struct
import sys
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from figures import require_agreement, speedup
from rows_report import MEMORY_LIMIT, NAMES_AGREE, by_column, self_samples
from workbench import PYTHON

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
import perfdata  # noqa: E402

BASICS = perfdata.IDENTIFIER | perfdata.IP | perfdata.TID | perfdata.TIME | perfdata.PERIOD
HEAP, HEAP_SIZE = 0x7f0000000000, 1 << 24
SAMPLES_IN_A_ROUND = 1000
ANY_BRANCH, MISSED, FORESEEN = 8, 1, 2
LOAD, L1_HIT, L3_HIT, RAM_HIT = 2, 0xa << 5, 0x42 << 5, 0x82 << 5


def places(bench, chance, kinds, count):
    """Addresses within Python's symbols of those kinds."""
    symbols = [(int(words[0], 16), int(words[1], 16))
               for words in map(str.split, bench.lines([bench.tool("nm"), "-DS", PYTHON]))
               if len(words) == 4 and words[2] in kinds]
    return [start + chance.randrange(size) for start, size in chance.choices(symbols, k=count)]


def by_zipf(chance, population, count):
    """A few are hot, and most are rare."""
    weights = accumulate(1 / rank for rank in range(1, len(population) + 1))
    return chance.choices(population, cum_weights=list(weights), k=count)


def branch_samples(bench, chance):
    """100,000 stacks of 32, over 20,000 branches that each take one of a few times."""
    ends = places(bench, chance, "T", 40000)
    branches = [(source, target, chance.randrange(1, 30))
                for source, target in zip(ends[::2], ends[1::2])]
    taken = by_zipf(chance, branches, 3200000)
    for first in range(0, len(taken), 32):
        words = [word for source, target, cycles in taken[first:first + 32]
                 for word in (source, target, (cycles + chance.randrange(4)) << 4 |
                              (MISSED if chance.random() < 0.02 else FORESEEN))]
        yield words[1], [1000, 32, *words]


def access_samples(bench, chance):
    """500,000 loads, by 5,000 instructions of 8 addresses each; half are on the heap."""
    data = places(bench, chance, "DB", 20000)
    data += [HEAP + 8 * chance.randrange(HEAP_SIZE // 8) for _ in data]
    loads = [(ip, address) for ip in places(bench, chance, "T", 5000)
             for address in chance.choices(data, k=8)]
    levels = chance.choices([(L1_HIT, 5), (L3_HIT, 60), (RAM_HIT, 250)], [90, 8, 2], k=500000)
    for (ip, address), (level, cycles) in zip(by_zipf(chance, loads, len(levels)), levels):
        yield ip, [address, 1000, chance.randrange(cycles, 2 * cycles), LOAD | level]


INPUTS = {
    "branches": (branch_samples, perfdata.Event("cycles", BASICS | perfdata.BRANCH_STACK, type=0,
                                                branch_type=ANY_BRANCH)),
    "accesses": (access_samples, perfdata.Event("mem-loads", BASICS | perfdata.ADDR |
                                                perfdata.WEIGHT_STRUCT | perfdata.DATA_SRC,
                                                type=4)),
}


def made_up(bench, name):
    path = bench.cache / f"{name}.data"
    if path.exists():
        return path
    samples, event = INPUTS[name]
    recording = perfdata.Recording([event])
    recording.comm("python3")
    for words in map(str.split, bench.lines([bench.tool("readelf"), "-lW", PYTHON])):
        if words[:1] == ["LOAD"]:
            recording.mmap(PYTHON, int(words[2], 16), int(words[5], 16), int(words[1], 16),
                           data="E" not in words)
    recording.mmap("//anon", HEAP, HEAP_SIZE, data=True)
    for number, (ip, fields) in enumerate(samples(bench, random.Random(1))):
        head = struct.pack("QQIIQ", event.id, ip, perfdata.PID, perfdata.PID, recording.tick(None))
        recording.add(9, head + recording.words(fields), perfdata.USER)
        if number % SAMPLES_IN_A_ROUND == 0:
            recording.round()
    recording.write(bench.scratch / path.name)
    return (bench.scratch / path.name).rename(path)


@dataclass
class Report:
    recording: str
    options: str
    agreement: dict  # as in rows_report.py

    def __call__(self, bench):
        path = made_up(bench, self.recording)
        commands = [program("report", "--stdio", "--no-inline", "-i", path, *self.options.split())
                    for program in (bench.profiler, bench.perf)]
        answers = [self_samples(bench, command) for command in commands]
        for column, share in self.agreement.items():
            require_agreement(f"samples by sort key {column + 1}",
                              *(by_column(answer, column) for answer in answers), share)
        ours, perf = bench.race(*commands)
        yield speedup(f"report {self.options}, {answers[0].total():,} {self.recording}", ours,
                      "perf", perf, 8, MEMORY_LIMIT)


ROWS = {
    "branches": Report("branches", "-b", {2: NAMES_AGREE, 3: NAMES_AGREE}),
    "accesses": Report("accesses", "--mem-mode", {0: 1, 1: 1, 2: NAMES_AGREE}),
    "accesses-levels": Report("accesses", "--mem-mode --sort mem,sym", {0: 1, 1: NAMES_AGREE}),
}
