"""What each release wrote must open, whole, in every later one. Never regenerate these files."""
from pathlib import Path

import pytest

from harness import ROOT, profiler, run, stacks

VERSION_1 = ROOT / "tests/data/version-1"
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
