"""Reading perf's recordings. The run that checks an answer also warms the page cache."""
import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial

from figures import MEGABYTE, at_most, megabytes, require_agreement, seconds, speedup

MEMORY_LIMIT = 200 * MEGABYTE
FLAT = "--no-children -g none"
# Where a function has aliases, or a PLT stub has no name in perf, the two may differ.
NAMES_AGREE = 0.97
# The ways in which the two say that they have no symbol, or no line.
UNKNOWN = r"0x[0-9a-f]+|\?\?|\[unknown\]|^0+$|^[^[]\S*\[.*\]$|^\[\S*\]\[|\+\d+$"
# A symbol's version, and what marks a part of a function.
SUFFIXES = r"@@\w[\w.]*|\.(cold|part|isra|constprop|lto_priv)\b[\w.]*"


def plain(key):
    """A key without what the two spell differently: see Documentation/from-perf.md."""
    if re.search(UNKNOWN, key):
        return "[unknown]"
    key = re.sub(r"^\[.\] |" + SUFFIXES, "", key)
    key = re.sub(r"^\S*/(?=[^/]*:\d+$)", "", key)
    if "(" in key or "<" in key:
        # perf keeps a C++ function's result type and parameters.
        while (simpler := re.sub(r"<[^<>]*>|\([^()]*\)|\[[^][]*\]| const$", "", key)) != key:
            key = simpler
        key = key.split()[-1] if key.strip() else key
    return key


def self_samples(bench, report):
    """Samples by the tuple of a row's sort keys."""
    counts = Counter()
    for line in bench.lines([*report, "-n", "-t", "\t"]):
        row = re.match(r"(?: *[\d.]+% *\t)+ *(\d+) *\t(.*)", line)
        if row:
            counts[tuple(plain(key.strip()) for key in row[2].split("\t"))] += int(row[1])
    return counts


def by_column(counts, column):
    totals = Counter()
    for keys, count in counts.items():
        totals[keys[column]] += count
    return totals


@dataclass
class Report:
    measure: str
    recording: str
    options: str
    target: int
    agreement: dict  # for each column that is compared, the share of samples that must agree
    memory_limit: float = MEMORY_LIMIT

    def command(self, bench, program, recording=None):
        return program("report", "--stdio", "-i", bench.recording(recording or self.recording),
                       *self.options.split())

    def __call__(self, bench):
        commands = [self.command(bench, program) for program in (bench.profiler, bench.perf)]
        answers = [self_samples(bench, command) for command in commands]
        for column, share in self.agreement.items():
            require_agreement(f"samples by sort key {column + 1}",
                              *(by_column(answer, column) for answer in answers), share)
        ours, perf = bench.race(*commands)
        yield speedup(f"{self.measure}, {answers[0].total():,} samples", ours, "perf", perf,
                      self.target, self.memory_limit)


BY_DSO = {0: 1, 1: 1}  # of the default keys: comm, dso and symbol
BY_SYMBOL = {**BY_DSO, 2: NAMES_AGREE}
REPORTS = {
    "flat": Report("flat report of pymix", "pymix-fp", f"{FLAT} --sort dso,symbol --no-inline",
                   12, {0: 1, 1: NAMES_AGREE}),
    "graph": Report("call graph of pymix", "pymix-fp", "--no-inline", 25, BY_SYMBOL),
    "srcline": Report("source lines of pymix", "pymix-fp", f"{FLAT} --sort srcline", 12,
                      {0: NAMES_AGREE}),
    "dumps": Report("stack dumps of pymix", "pymix-dwarf", "--no-inline", 22, BY_SYMBOL),
    "dumps-inline": Report("stack dumps of pymix with inlines", "pymix-dwarf", "", 40, BY_DSO),
    "dumps-gxx": Report("16 KB stack dumps of g++", "gxx-dwarf", "--no-inline", 30, BY_SYMBOL),
}


def samply(bench):
    profile = bench.scratch / "profile.json"
    peer = [bench.tool("samply"), "import", "--save-only", "-o", profile,
            bench.recording("pymix-dwarf")]
    report = REPORTS["dumps"].command(bench, bench.profiler)
    bench.run(peer)
    threads = json.loads(profile.read_text())["threads"]
    # samply merges a sample into the one before it if both have the same time.
    require_agreement("samples", Counter(all=self_samples(bench, report).total()),
                      Counter(all=sum(thread["samples"]["length"] for thread in threads)), 0.999)
    ours, theirs = bench.race(report, peer)
    yield speedup("stack dumps of pymix, beside `samply import`", ours, "samply", theirs, 2,
                  MEMORY_LIMIT)


def script_lines(bench, command):
    """The lines that begin samples, and those of their frames, with __brk the same as brk."""
    samples, frames = Counter(), Counter()
    for line in bench.lines(command):
        if line.strip():
            text = re.sub(SUFFIXES + r"|(?<= )_+", "", line.strip())
            text = text.replace("[truncated]", "[unknown]")
            (frames if line.startswith("\t") else samples)[text] += 1
    return samples, frames


def script(bench):
    commands = [program("script", "--no-inline", "-i", bench.recording("pymix-fp"))
                for program in (bench.profiler, bench.perf)]
    samples, frames = zip(*(script_lines(bench, command) for command in commands))
    require_agreement("sample lines", *samples)
    require_agreement("frame lines", *frames, NAMES_AGREE)
    ours, perf = bench.race(*commands)
    yield speedup("script of pymix", ours, "perf", perf, 5, MEMORY_LIMIT)


def scaling(report, bench):
    commands = [report.command(bench, bench.profiler, recording)
                for recording in (report.recording, f"{report.recording}-tenth")]
    many, few = (self_samples(bench, command).total() for command in commands)
    whole, tenth = bench.race(*commands)
    yield at_most(f"time for {report.measure} at {many / few:.1f} times the samples",
                  whole.wall / tenth.wall, round(many / few, 1), "x", ours=seconds(whole.wall),
                  beside=f"the smaller {seconds(tenth.wall)}",
                  memory=f"{megabytes(whole.memory)} (the smaller {megabytes(tenth.memory)})")


ROWS = {
    **REPORTS,
    "samply": samply,
    "script": script,
    "scaling-graph": partial(scaling, REPORTS["graph"]),
    "scaling-dumps": partial(scaling, REPORTS["dumps"]),
}
