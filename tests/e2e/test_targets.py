"""Naming a service: by its first process, its user or its cgroup."""
import os
import re
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import needs_root, profiler, refusal, report_rows, run
from recording import EVERY_FAULT, paced, recorder, samples_by_symbol, running, waiting

UNUSED_USER = 54321


def touches(target, *flags):
    """Lets a waiting workload go on under `record`, and counts its faults in touch()."""
    with recorder(*EVERY_FAULT, *flags) as recording:
        target.communicate("")
        recording.send_signal(signal.SIGINT)
        assert recording.wait() == 0, recording.stderr.read()
    return samples_by_symbol()["touch"]


@pytest.mark.parametrize("flags, expected", [([], 60), (["-i"], 0)])
def test_running_grandchildren_are_taken(flags, expected):
    with waiting("sh", "-c", f"sh -c '{paced()} crowd 2 30; :'; :") as server:
        assert touches(server, *flags, "-p", server.pid) == expected


@pytest.mark.parametrize("layout", ["{} {}", "{}\n{}\n", "{}, {}\r\n"])
def test_pids_may_be_listed_as_pidof_and_pgrep_do(layout):
    with waiting(paced(), "crowd", 1, 30) as first, waiting("./paced", "crowd", 1, 12) as second:
        with recorder(*EVERY_FAULT, "-p", layout.format(first.pid, second.pid)) as recording:
            first.communicate("")
            second.communicate("")
            assert recording.wait() == 0
    assert samples_by_symbol()["touch"] == 42


@needs_root
def test_a_user_s_processes_are_taken():
    program = os.open(paced(), os.O_RDONLY)
    with running(f"/proc/self/fd/{program}", "crowd", 1, 30, user=UNUSED_USER,
                 pass_fds=[program]) as server:
        assert server.stdout.readline() == "ready\n"
        assert touches(server, "-u", UNUSED_USER) == 30
    os.close(program)
    assert "no process" in refusal("record", "-u", UNUSED_USER)
    assert "no user 'no one'" in refusal("record", "-u", "no one")


@contextmanager
def cgroup(name):
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
    roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("needs a cgroup hierarchy that may be written")
    folder = Path(roots[0], name)
    folder.mkdir()
    try:
        yield folder
    finally:
        folder.rmdir()


@needs_root
def test_a_cgroup_is_found_measured_and_named():
    name = f"test-{os.getpid()}-4f2a9c.scope"
    with cgroup(name) as outer, cgroup(f"{name}/inner") as inner:
        script = (f"{paced()} touch 7; echo $$ > {outer}/cgroup.procs; ./paced touch 20;"
                  f"echo $$ > {inner}/cgroup.procs; ./paced touch 30")
        profiler("record", *EVERY_FAULT, "-G", f"{os.getpid()}-4f2a", "sh", "-c", script)
        counted = [profiler("stat", "-x,", "-e", "page-faults", "-G", outer, "sh", "-c", work)
                   for work in (script, "./paced touch 7")]
    inside, outside = (int(re.match(r"\d*", result.stderr)[0] or 0) for result in counted)
    assert inside > 50 and outside == 0
    assert {row.keys[0]: row.samples for row in report_rows("cgroup", "-S", "touch")} == \
        {f"/{name}": 20, f"/{name}/inner": 30}
    assert samples_by_symbol("--where", f"cgroup=/{name}/inner")["touch"] == 30
    assert f"/{name}/inner" in run("perf", "report", "--stdio", "--sort", "cgroup").stdout
    assert "there is no cgroup" in refusal("record", "-G", name, "true")
    os.remove("perf.data")


@needs_root
@pytest.mark.parametrize("flags", [[], ["--call-graph", "dwarf,64"]])
def test_a_cgroups_recording_holds_nothing_of_the_rest_of_the_machine(flags):
    """The member has mapped its code, and started its threads, before it is moved in."""
    outsider = shutil.copy(paced(), "./bystander")
    with cgroup(f"test-{os.getpid()}") as ours, waiting(outsider, "crowd", 1, 5) as earlier, \
            recorder(*EVERY_FAULT, *flags, "-G", ours) as recording:
        with waiting("./paced", "crowd", 2, 30) as member, cgroup(f"bystander-{os.getpid()}"):
            run(outsider, "touch", 7)
            (ours / "cgroup.procs").write_text(str(member.pid))
            member.communicate("")
            earlier.communicate("")
        recording.send_signal(signal.SIGINT)
        assert recording.wait() == 0, recording.stderr.read()
    assert [(row.samples, row.keys) for row in report_rows("comm,dso", "-S", "touch")] == \
        [(60, ("paced", "paced"))]
    assert "touch" in run("perf", "report", "--stdio", "--no-children", "-g", "none").stdout
    assert b"bystander" not in Path("perf.data").read_bytes()
    assert not list(Path("cache").rglob("bystander"))
