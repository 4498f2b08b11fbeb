"""Commands that are stopped, and files that change while they are read."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import PROFILER
from recording import wait_until
from scene import Scene, usual_scene


@pytest.mark.parametrize("contents", [b"", b"\xff" * (4 << 20)], ids=["emptied", "replaced"])
def test_a_recording_that_is_overwritten_while_it_is_read(contents):
    Scene().load().stack("main;parse;lex", 40000).write()
    with subprocess.Popen([PROFILER, "script"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as script:
        script.stdout.read(1000)
        Path("perf.data").write_bytes(contents)
        message = script.communicate(timeout=60)[1]
    assert script.returncode == 1 and b"overwritten while it was being read" in message


def test_an_archive_that_is_killed_leaves_nothing(monkeypatch):
    usual_scene()
    Path("tar").write_text("#!/bin/sh\ntouch started\nexec sleep 100\n")
    Path("tar").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    with subprocess.Popen([PROFILER, "archive", "perf.data"], start_new_session=True) as archive:
        wait_until(Path("started").exists)
        os.killpg(archive.pid, signal.SIGKILL)
    wait_until(lambda: not list(Path().glob("*.tar*")))


def test_a_file_has_no_name_until_it_is_whole():
    usual_scene()
    before = set(Path().rglob("*"))
    killed = subprocess.run(["prlimit", "--fsize=100", "--core=0", PROFILER, "export", "-o",
                             "out.html"], stdin=subprocess.DEVNULL, capture_output=True)
    assert killed.returncode != 0 and set(Path().rglob("*")) == before
