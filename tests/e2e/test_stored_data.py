"""What each release wrote must open, whole, in every later one. Never regenerate these files."""
import json
import re
from pathlib import Path

import pytest

from harness import ROOT, profiler, report_rows, run, stacks

VERSION_1 = ROOT / "tests/data/version-1"
VERSION_2 = ROOT / "tests/data/version-2"
WHOLE = ["inner", "outer", "_start"]


def unpack(name):
    Path("cache").mkdir()
    run("tar", "xf", VERSION_1 / name, "-C", "cache")


@pytest.mark.parametrize("name, samples", [("finished", 34), ("compressed", 37), ("piped", 30),
                                           ("without-id", 70), ("killed", 163)])
def test_recordings_with_the_cache(name, samples):
    unpack("cache.tar.gz")
    assert stacks("-i", VERSION_1 / f"{name}.data") == [WHOLE] * samples


def test_the_archive():
    unpack("archive.tar.gz")
    assert stacks("-i", VERSION_1 / "finished.data") == [WHOLE] * 34
    lines = profiler("report", "-i", VERSION_1 / "finished.data", "-s", "srcline").stdout
    assert "spin.c:" in lines


def test_the_preamble_describes_a_killed_recording():
    header = profiler("report", "--header-only", "-i", VERSION_1 / "killed.data").stdout
    assert "hostname : example" in header and "name = cpu-clock:u" in header


def test_language_frames():
    taken = [stack[:3] for stack in stacks("-i", VERSION_1 / "python.data") if "inner" in stack]
    assert taken == [["inner", "Outer.run", "<module>"]] * 11


def test_spans_with_their_endings_and_the_pieces_of_goroutines():
    recording = ("-i", VERSION_1 / "spans.data")
    assert profiler("report", *recording, "--spans", "-t,").stdout.splitlines()[1:] == [
        "4,82712770,20678192,6562,42442212,42442212,0,thrower",
        "2,18324,9162,8376,9948,9948,2,jumper",
        "4,169866783,42466695,40994202,46972162,46972162,0,main.request"]
    assert "number=3 [threw]" in profiler("report", *recording, "--spans").stdout
    slow = report_rows("span", *recording, "-e", "page-faults:u", "--slower-than", "30ms")
    assert {row.keys[0]: row.samples for row in slow} == {"main.request": 124, "thrower": 7}


def test_the_heap():
    text = profiler("report", "-i", VERSION_1 / "heap.data", "-s", "comm").stdout
    assert re.findall(r"# Total: (.*) of memory (.*)", text) == [
        ("4.77 MiB", "allocated"), ("4.77 MiB", "live at the peak"),
        ("2.93 KiB", "live at the end")]


def test_waits_with_their_wakers_and_locks():
    wall = ("report", "-i", VERSION_1 / "waits.data", "-e", "wall-time", "--json", "--no-children")
    [event] = json.loads(profiler(*wall, "-s", "state,waker_thread").stdout)["events"]
    assert [(row["state"], row["waker_thread"], row["self"]) for row in event["rows"]] == [
        ("blocked", "4:waiter", 306498360),
        ("blocked", "10:indexer", 151532395),
        ("blocked", "[interrupt]", 120364797),
        ("runnable", None, 37591477),
        ("running", None, 4144715)]
    [event] = json.loads(profiler(*wall, "-s", "lock").stdout)["events"]
    assert sum(row["lock"] is not None for row in event["rows"]) == 2


def test_file_entries_with_layouts():
    run("tar", "xf", VERSION_2 / "cache.tar.gz", "--one-top-level=cache")
    assert stacks("-i", VERSION_2 / "layout.data") == [WHOLE] * 8
