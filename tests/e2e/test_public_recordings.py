"""Other people's recordings, against counts made elsewhere and against perf."""
from collections import Counter

import pytest

from harness import SHARED, needs_shared, profiler, run

FOLDER = SHARED / "recordings"
ROWS = [line.split("\t") for line in (FOLDER / "expected.tsv").read_text().splitlines()[1:]] \
    if FOLDER.is_dir() else [["none", "0", ""]]
each_recording = pytest.mark.parametrize("name, events", [(row[0], row[2]) for row in ROWS],
                                         ids=[row[0] for row in ROWS])
FLAT = ["report", "--stdio", "-n", "--no-children", "-g", "none", "-t", "\t", "-i"]


def expected(events):
    pairs = [tuple(map(int, event.rsplit("=", 1)[1].split("/"))) for event in events.split("; ")]
    return sorted(pair for pair in pairs if pair[0])


def rows_of(text):
    return [[cell.strip() for cell in line.split("\t")] for line in text.splitlines()
            if "\t" in line and not line.startswith("#")]


@needs_shared
@each_recording
def test_report_has_the_counts_and_periods(name, events):
    text = profiler(*FLAT, FOLDER / name, "--sort", "dso", "--show-total-period").stdout
    tables = [rows_of(part.partition("\n")[2]) for part in text.split("# Samples:")[1:]]
    assert sorted((sum(int(row[1]) for row in rows), sum(int(row[2]) for row in rows))
                  for rows in tables) == expected(events)


@needs_shared
@each_recording
def test_script_has_the_counts_and_periods(name, events):
    counts, periods = Counter(), Counter()
    for line in profiler("script", "-F", "period,event", "-i", FOLDER / name).stdout.splitlines():
        period, event = line.split(None, 1)
        counts[event] += 1
        periods[event] += int(period)
    assert sorted((counts[event], periods[event]) for event in counts) == expected(events)


def by_comm_and_dso(text):
    totals = Counter()
    for row in rows_of(text):
        totals[row[2], row[3]] += int(row[1])
    return totals


@needs_shared
def test_rows_equal_perfs_wherever_perf_reads_the_file():
    compared = 0
    for name, samples, *_ in ROWS:
        # Without widths, perf cuts a name that changed after its first sample.
        theirs = run("perf", *FLAT, FOLDER / name, "--sort", "comm,dso", "-f", "--no-branch-stack",
                     "--no-group", "--itrace=e", "-w", "9,12,40,80", status=None, errors="replace")
        rows = by_comm_and_dso(theirs.stdout)
        if sum(rows.values()) == int(samples):
            ours = profiler(*FLAT, FOLDER / name, "--sort", "comm,dso").stdout
            assert by_comm_and_dso(ours) == rows, name
            compared += 1
    assert compared >= len(ROWS) // 2
