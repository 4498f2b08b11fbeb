"""Names that a profiled program chose stay text in every output."""
import gzip
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import profiler, report_rows
from scene import HOSTILE, hostile_scene

SHOWN = HOSTILE[1]


@pytest.fixture(autouse=True)
def scene(own_directory):
    hostile_scene()


@pytest.mark.parametrize("command", ["report --stdio --header", "report --stdio -g folded",
                                     "script", "diff perf.data perf.data", "buildid-list -v"])
def test_text(command):
    result = profiler(*command.split())
    assert "\\x1b[2J;" in result.stdout and "\x1b" not in result.stdout + result.stderr


def test_a_separator_in_a_name_makes_no_column():
    assert [len(row.keys) for row in report_rows("comm,dso,symbol")] == [3]
    assert profiler("report", "-q", "-g", "none", "-t", ";").stdout.count(";") == 4


def test_folded():
    name = SHOWN.replace(";", ":")
    assert profiler("export", "--format", "folded").stdout == f"{name};{name}! 1\n"


def test_svg():
    root = ElementTree.fromstring(profiler("export", "--format", "svg").stdout)
    assert SHOWN + "!" in [element.text for element in root.iter()]


def test_firefox():
    [thread] = json.loads(profiler("export", "--format", "firefox").stdout)["threads"]
    assert thread["name"] == SHOWN and SHOWN + "!" in thread["stringArray"]


def test_pprof():
    profiler("export", "-o", "out.pprof")
    message = gzip.decompress(Path("out.pprof").read_bytes())
    assert SHOWN.encode() in message and b"\x1b[2J" not in message
