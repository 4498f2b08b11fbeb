"""What the tests of the recorder, the counters and the probes have in common."""
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import PROFILER, build, report_rows, run

NOBODY = 65534
AS_NOBODY = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}
CLOCK = ("-e", "cpu-clock:u")
EVERY_FAULT = ("-e", "page-faults:u", "-c", 1)
PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

needs_usual_paranoia = pytest.mark.skipif(PARANOIA != 2, reason="perf_event_paranoid is not 2")


def paced(*flags):
    return build("paced.c", "-fno-optimize-sibling-calls", *flags)


@contextmanager
def running(*argv, **options):
    """A program in the background, with its streams piped. It does not outlive the block."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([str(word) for word in argv], text=True, start_new_session=True,
                          **{**pipes, **options}) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)


@contextmanager
def waiting(*argv):
    """A workload that has said "ready". Closing its input lets it go on."""
    with running(*argv) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def wait_until(condition, patience=60):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


@contextmanager
def recorder(*argv, **options):
    """`profiler record`, once its events are enabled: only then does the file appear."""
    with running(PROFILER, "record", *argv, **options) as process:
        wait_until(lambda: Path("perf.data").exists() or process.poll() is not None)
        yield process


def samples_by_symbol(*flags):
    counts = Counter()
    for row in report_rows("symbol", "--no-inline", *flags):
        counts[row.keys[0][4:]] += row.samples
    return counts


def announced_samples(stderr):
    return sum(map(int, re.findall(r"\((\d+) samples\)", stderr)))


def announced_losses(stderr):
    return sum(map(int, re.findall(r"(\d+) samples \([\d.]+%\) were lost", stderr)))


@contextmanager
def ordinary_user():
    """Enters a folder that an ordinary user may use. Gives a way to run the profiler as one."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        os.chmod(folder, 0o777)
        patch.chdir(folder)
        patch.setenv("HOME", folder)
        patch.setenv("PERF_BUILDID_DIR", f"{folder}/cache")
        program = shutil.copy(PROFILER, folder)
        yield lambda *argv, before=(), **options: run(*before, program, *argv, **AS_NOBODY,
                                                      **options)
