"""Leaving the recorder running: what pushing costs, and whether anything grows."""
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from figures import MEGABYTE, Failure, Figure, at_most
from workbench import PYTHON

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from receiver import receiver  # noqa: E402

ROTATIONS = 1000

# It starts processes, and describes code as a JIT does.
CHURN = """
import ctypes, mmap, os, signal, subprocess, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, 7)
code.write(bytes.fromhex("b900002000ffc975fcc3"))
address = ctypes.addressof(ctypes.c_char.from_buffer(code))
path = f"/tmp/perf-{os.getpid()}.map"
with open(path, "w") as names:
    names.write(f"{address:x} a count_down\\n" + "1000 1 elsewhere\\n" * 50000)
try:
    while True:
        ctypes.CFUNCTYPE(None)(address)()
        subprocess.run("true")
finally:
    os.remove(path)
"""


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory(pid, field):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / MEGABYTE


def pushing(bench):
    with receiver() as (url, requests):
        recorder = bench.start(bench.profiler("record", "--push", url, *bench.pymix(10 ** 9)))
        try:
            time.sleep(15)
            before = cpu_seconds(recorder.pid)
            time.sleep(30)
            share = 100 * (cpu_seconds(recorder.pid) - before) / 30
            peak = memory(recorder.pid, "VmHWM")
        finally:
            recorder.terminate()
            recorder.wait()
    if len(requests) < 4:
        raise Failure(f"only {len(requests)} profiles arrived")
    yield at_most("share of a core under `--push`, beside pymix", share, 1, "%")
    yield at_most("its peak memory", peak, 60, " MB")


def footprint(pid, folder):
    sizes = subprocess.run(["du", "-sb", folder], capture_output=True, text=True).stdout
    return (memory(pid, "RssAnon"), len(list(Path(f"/proc/{pid}/fd").iterdir())),
            int(sizes.split()[0]) / MEGABYTE)


def rotations(bench):
    folder = bench.scratch / "series"
    folder.mkdir()
    command = bench.profiler("record", "-g", "-F", "999", "--switch-output=20ms", "-o",
                             folder / "perf.data", "--switch-max-files", "5", PYTHON, "-c", CHURN)
    footprints = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True,
                          env={**bench.environment, "HOME": str(folder)}) as recorder:
        files = (line for line in recorder.stderr if "Captured" in line)
        for count, _ in zip(range(ROTATIONS), files):
            if count % 20 == 0:
                footprints.append(footprint(recorder.pid, folder))
        recorder.terminate()
        recorder.communicate()
    if len(footprints) < ROTATIONS // 20:
        raise Failure("the recorder ended early")
    for name, values in zip(["memory in MB", "descriptors", "disk in MB"], zip(*footprints)):
        early, late = median(values[5:20]), median(values[-15:])
        yield Figure(f"{name}, early and late in {ROTATIONS:,} rotations",
                     f"{early:.1f}, {late:.1f}", "within 10%", late <= 1.1 * early)


ROWS = {"service-push": pushing, "service-rotations": rotations}
