"""Frames of other languages in made-up recordings: how they are read, shown and exported."""
import gzip
import struct
from pathlib import Path

import pytest

from harness import profiler, run, shares, stacks
from perfdata import (AUX, CONTEXT_KERNEL, CONTEXT_USER, KERNEL, USUAL, Event, Recording,
                      padded)

EVAL, CALL, MAIN, MEMCPY, IN_KERNEL = 0x1000, 0x2000, 0x3000, 0x4000, 2**64 - 2**20
FEED, MODULE, OTHER_MODULE, GAP, UNDEFINED = 7, 8, 9, 10, 11


def native(address):
    return f"0x{address:016x}"


def replace(kept, left_out):
    return 1 << 63 | kept << 32 | left_out


def frame(function, line):
    return function << 32 | line


class Scene(Recording):
    def __init__(self):
        super().__init__([Event(fields=USUAL | AUX)])
        self.comm("python")
        self.define(FEED, "Parser.feed", Path("parser.py").absolute(), 2)
        self.define(MODULE, "<module>", "app/__main__.py", 1)
        self.define(OTHER_MODULE, "<module>", "other.py", 1)
        self.define(GAP, "[missing Python frames]", "", 0, "the moon was full; wait")

    def define(self, number, name, file, line, gap=""):
        self.add(65, b"LANG" + struct.pack("III", 1, number, line)
                 + padded(f"Python\0{name}\0{file}\0{gap}"))

    def edited(self, ip, callers, *edits, **more):
        aux = b"PROF\1\0\0\0" + self.words([4 << 32 | 8 * len(edits), *edits])
        self.sample(ip, callers, aux=aux, **more)


@pytest.fixture
def scene():
    scene = Scene()
    for line in 3, 3, 4:
        scene.edited(EVAL, [CALL, EVAL, MAIN], replace(0, 3), frame(FEED, line), frame(MODULE, 9))
    scene.edited(MEMCPY, [EVAL, MAIN], replace(1, 1), frame(OTHER_MODULE, 5))
    scene.write()
    return scene


def test_they_replace_native_frames_in_place(scene):
    assert stacks() == 3 * [["Parser.feed", "<module>", "[unknown]"]] + [
        ["[unknown]", "<module>", "[unknown]"]]
    assert shares("symbol") == {"Parser.feed": 75, native(MEMCPY): 25}
    assert shares("dso")["parser.py"] == 75
    assert shares("srcline")["parser.py:3"] == 50
    assert stacks("--max-stack", 2)[0] == ["Parser.feed", "<module>"]


def test_namesakes_in_other_files_stay_apart(scene):
    text = profiler("report", "--stdio", "-g", "none", "--sort", "dso,symbol").stdout
    rows = [line.split() for line in text.splitlines() if line.endswith("<module>")]
    assert [(row[0], row[2]) for row in rows] == [("75.00%", "app/__main__.py"),
                                                  ("25.00%", "other.py")]


def test_a_flag_and_perf_show_the_native_stacks(scene):
    assert shares("symbol", "--no-language-frames") == {native(EVAL): 75, native(MEMCPY): 25}
    assert run("perf", "script", "-F", "ip").stdout.split()[:4] == ["1000", "2000", "1000", "3000"]


def test_kernel_frames_and_the_mark_of_a_cut_stay():
    scene = Scene()
    scene.edited(IN_KERNEL, [], replace(1, 500), frame(FEED, 3), mode=KERNEL,
                 chain=[CONTEXT_KERNEL, IN_KERNEL, CONTEXT_USER, MEMCPY, EVAL, 1])
    scene.edited(EVAL, [], replace(0, 9))
    scene.edited(EVAL, [], replace(2**31 - 1, 2**32 - 1), frame(UNDEFINED, 1))
    scene.write()
    assert stacks() == [["[unknown]", "[unknown]", "Parser.feed", "[truncated]"], ["[unknown]"],
                        ["[unknown]", "[unnamed frame]"]]


def test_a_gap_is_marked_and_counted(scene):
    scene.edited(EVAL, [MAIN], replace(1, 0), frame(GAP, 0))
    scene.write()
    assert stacks()[-1][1] == "[missing Python frames]"
    assert ("20.0% of samples are marked [missing Python frames]: the moon was full; wait"
            in profiler("report", "--stdio").stderr)


def test_annotate_shows_the_source(scene):
    Path("parser.py").write_text("class Parser:\n  def feed(self):\n    first()\n    second()\n")
    lines = [line.split() for line in profiler("annotate", "--stdio", "Parser.feed").stdout
             .splitlines()]
    assert ["66.67", ":", "3", "first()"] in lines and ["33.33", ":", "4", "second()"] in lines


def test_exports_and_diff_have_them(scene):
    profiler("export", "-o", "out.folded")
    assert ";<module>;Parser.feed " in Path("out.folded").read_text()
    profiler("export", "-o", "out.pb.gz")
    assert b"app/__main__.py" in gzip.decompress(Path("out.pb.gz").read_bytes())
    scene.edited(EVAL, [], replace(0, 1), frame(FEED, 3))
    scene.write("new.data")
    line, = (line for line in profiler("diff", "-t,", "perf.data", "new.data").stdout.splitlines()
             if "Parser.feed" in line)
    assert "75.00%" in line and "+5.00%" in line
