"""Python's frames: how many stacks are right, and what reading them costs the program."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from figures import Failure, Unavailable, at_least, at_most, seconds
from workbench import PYTHON

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from external import conda  # noqa: E402
from python_stacks import (KNOWN, SCRIPT, Frame, Sample, parse, share_right,  # noqa: E402
                           while_measured)

NOBODY = dict(user=65534, group=65534, extra_groups=[])
ROUNDS = 100000
PY_SPY_ROUNDS = ROUNDS // 20  # it can slow the program forty times


@contextmanager
def open_folder(bench):
    """Gives a way to run programs, as root or not, in a folder that has the workloads."""
    if os.geteuid():
        raise Unavailable("comparing root with an ordinary user needs root")
    with tempfile.TemporaryDirectory() as folder:
        def run(*command, user=None, checked=True):
            if "-o" in command:
                Path(folder, "out").unlink(missing_ok=True)
            done = subprocess.run(list(map(str, command)), cwd=folder, text=True,
                                  capture_output=True, env={**bench.environment, "HOME": folder},
                                  **user or {})
            if checked and done.returncode:
                raise Failure(f"{done.args} exited with {done.returncode}:\n{done.stderr}")
            return done.stdout

        shutil.copytree(KNOWN.parent, folder, dirs_exist_ok=True, copy_function=shutil.copy)
        os.chmod(folder, 0o777)
        shutil.copy(bench.tool("profiler"), f"{folder}/profiler")
        run("gcc", "-O2", "-shared", "-fPIC", "-fno-optimize-sibling-calls", "native.c",
            "-onative.so")
        yield run


def record(*flags):
    return ["./profiler", "record", "-N", "-g", "-o", "out", *flags, "--"]


def py_spy():
    """It exits with 1 if the program ends while it is being read."""
    return [conda("py-spy") / "bin/py-spy", "record", "--native", "-r", 1000, "-f", "raw",
            "-o", "out", "--"]


def parse_folded(text):
    for line in text.splitlines():
        frames = [Frame(name, file, int(number or 0)) for name, file, number
                  in re.findall(r"([^;]+) \(([^;:]*):?(\d*)\)", line)]
        yield from int(line.split()[-1]) * [Sample(1, frames[::-1])]


def right_stacks(bench):
    with open_folder(bench) as run:
        for part, title in ("calls", "short calls"), ("paced", "1 ms of work and a 2 ms sleep"):
            workload = [PYTHON, "known.py", "./native.so", 2, part]
            run(*py_spy(), *workload, checked=False)
            theirs = [sample for sample in parse_folded(run("cat", "out"))
                      if "measured" in sample.names()]
            for who, user in ("root", None), ("an ordinary user", NOBODY):
                run(*record("-F", 1000), *workload, user=user)
                ours = while_measured(parse(run("./profiler", *SCRIPT, "-i", "out", user=user)))
                yield at_least(f"whole and right stacks of {title}, for {who}",
                               100 * share_right(ours), 99, "%",
                               beside=f"py-spy {share_right(theirs):.1%}")


def workload_seconds(run, subject):
    """Timed from inside, so that the recorder's start and end do not count."""
    recorder, user, rounds = subject
    printed = run(*recorder, PYTHON, "timed.py", rounds, user=user, checked=False)
    return float(re.search(r"(?m)^\d+\.\d+$", printed)[0]) * ROUNDS / rounds


def slowdown(bench):
    cases = [("at 1 kHz as root", record("-F", 1000), None, 5),
             ("at 1 kHz as an ordinary user", record("-F", 1000), NOBODY, 10),
             ("at an ordinary user's default rate", record(), NOBODY, 10)]
    with open_folder(bench) as run:
        alone, theirs, *ours = map(median, bench.in_turns(
            partial(workload_seconds, run), ([], None, ROUNDS), (py_spy(), None, PY_SPY_ROUNDS),
            *((recorder, user, ROUNDS) for _, recorder, user, _ in cases)))
    for (title, _, _, limit), taken in zip(cases, ours):
        figure = at_most(f"slowdown of Python ({seconds(alone)} alone) {title}",
                         100 * (taken / alone - 1), limit, "%", ours=seconds(taken),
                         beside=f"py-spy {seconds(theirs)}")
        figure.met &= taken < theirs
        yield figure


ROWS = {"python-stacks": right_stacks, "python-slowdown": slowdown}
