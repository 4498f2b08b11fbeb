"""Recording for days: commands, a window in memory, and files and a cache that stay bounded."""
import json
import os
import signal
import time
from pathlib import Path

import pytest

from controlled import phases, series, service
from harness import PROFILER, build, profiler, refusal, run
from recording import EVERY_FAULT, paced, recorder, samples_by_symbol, wait_until


def cached(pattern):
    cache = Path(os.environ.get("PERF_BUILDID_DIR", Path.home() / ".debug"))
    return [path for path in cache.rglob(pattern) if ".build-id" not in path.parts]


def test_only_what_lies_between_enable_and_disable_is_sampled():
    with service("-D", -1) as server:
        for command, what, faults in [("ping", "first", 10), ("enable", "second", 20),
                                      ("disable", "first", 30), ("enable\r", "third", 40)]:
            server.tell(command)
            server.work(what, faults)
        server.tell("enabel")
        assert "did you mean 'enable'" in server.stop()
    assert phases() == {"second": 20, "third": 40}


@pytest.mark.parametrize("flags", [[], ["--off-cpu"]])
def test_a_pause_is_no_part_of_the_time(flags):
    with service("-D", -1, *flags) as server:
        began = time.monotonic()
        server.tell("enable")
        time.sleep(0.05)
        server.tell("disable")
        paused = time.monotonic()
        time.sleep(0.3)
        began += time.monotonic() - paused
        server.tell("enable")
        server.work("first", 100)
        time.sleep(0.05)
        server.stop()
    at_most = time.monotonic() - began
    events = json.loads(profiler("diff", "--json", "perf.data", "perf.data").stdout)["events"]
    assert 100 / at_most < events[0]["total"]["before"] < 120 / 0.1
    if flags:
        [wall] = json.loads(profiler("report", "--json", "-e", "wall-time").stdout)["events"]
        assert 0.1 < sum(row["self"] for row in wall["rows"]) / 1e9 < at_most


def test_a_launched_program_steers_its_own_recording_through_fifos():
    os.mkfifo("in")
    os.mkfifo("ack")
    script = (f"tell() {{ echo $1 > in; read reply < ack; }}; {paced()} touch 1; tell disable;"
              "./paced touch 20; tell enable; ./paced touch 300")
    profiler("record", *EVERY_FAULT, "--control", "fifo:in,ack", "sh", "-c", script)
    assert samples_by_symbol()["touch"] == 301


def test_a_window_holds_the_recent_past_with_its_names():
    with service("--overwrite=64K", "-g", "-z") as server:
        server.work("first", 2000)
        for _ in range(3):
            time.sleep(0.25)
            server.work("second", 1000)
        time.sleep(0.25)
        server.work("third", 50)
        assert not list(Path().glob("perf.data*"))
        server.tell("snapshot")
        server.work("jit", 5)
        server.recorder.send_signal(signal.SIGUSR2)
        wait_until(lambda: len(series()) == 2)
        server.work("child", 7)
        server.stop()
    older, newer = series()
    assert phases("-i", older)["third"] == 50 and "first" not in phases("-i", older)
    assert phases("-i", newer) == {"jit_0": 5}
    assert phases() == {"first": 7}
    assert "third" in run("perf", "report", "--stdio", "-i", older).stdout


def test_a_window_may_be_a_time():
    with service("--overwrite=800ms") as server:
        server.work("jit", 10)
        time.sleep(2.5)
        server.work("jit", 20)
        server.stop()
    assert phases() == {"jit_1": 20}
    assert len(cached("perf.map")) == 1


def test_an_event_ends_a_file():
    with service("--overwrite", "--switch-output-event", "minor-faults/period=500/u") as server:
        server.work("first", 1200)
        wait_until(series)
        server.stop()
    assert phases("-e", "page-faults:u", "-i", series()[0])["first"] >= 400


def test_recording_stops_at_a_size():
    with recorder("-e", "cpu-clock:u", "--max-size", "16K", paced(), "spin", 60000) as process:
        assert process.wait(50) == 0 and "--max-size" in process.stderr.read()
    assert samples_by_symbol()["spin"] > 100


def test_a_jit_is_stored_once_and_goes_with_the_last_file_that_needs_it():
    for _ in range(2):
        with service("--switch-output=signal,1h", "--switch-max-files", 3) as server:
            for faults in (10, 20, 30):
                server.work("jit", faults)
                server.tell("snapshot")
            server.stop()
    assert [phases("-i", path) for path in series()] == [{"jit_1": 20}, {"jit_2": 30}, {}]
    assert len(cached("perf.map")) == 3
    assert len({path.stat().st_ino for path in cached("perf.map")}) == 1
    assert len(cached("perf-*.map")) == 1


def test_a_binary_goes_with_the_last_file_unless_something_else_needs_it():
    names = ["dropped", "before", "by_us", "by_perf", "added", "moved", "kept"]
    program = paced("-Wl,--build-id=0x" + "ab" * 20).read_bytes()
    for number, name in enumerate(names):
        Path(name).write_bytes(program.replace(b"\xab" * 20, bytes([number + 1]) * 20))
        Path(name).chmod(0o755)
    os.mkfifo("in")
    os.mkfifo("ack")
    profiler("buildid-cache", "-a", "before")
    script = f"""snapshot() {{ echo snapshot > in; read reply < ack; }}
        ./moved touch 5; snapshot; mv perf.data.2* elsewhere.data
        for name in dropped before by_us by_perf added kept; do ./$name touch 5; done; snapshot
        {PROFILER} record -e page-faults:u -c 1 -o us.data ./by_us touch 5
        perf --buildid-dir "$PERF_BUILDID_DIR" buildid-cache -a by_perf
        {PROFILER} buildid-cache -a added
        ./kept touch 9; rm {' '.join(names)}"""
    profiler("record", *EVERY_FAULT, "--control", "fifo:in,ack", "--switch-output",
             "--switch-max-files", 1, "sh", "-c", script)
    assert [name for name in names if not cached(name)] == ["dropped"]
    assert samples_by_symbol("-i", *series(), "-d", "kept")["touch"] == 9
    assert samples_by_symbol("-i", "elsewhere.data")["touch"] == 5


def test_rotated_files_read_as_one():
    os.mkdir("night")
    with service("--switch-output", "-o", "night/perf.data") as server:
        server.work("first", 10)
        server.tell("snapshot")
        server.work("first", 20)
        server.stop()
    Path("night/notes.txt").write_text("not a recording")
    for inputs in (["night"], ["night/perf.data.2*"], Path("night").glob("perf.data.2*")):
        assert phases("-i", *inputs) == {"first": 30}
    os.mkdir("empty")
    assert "holds no recording" in refusal("report", "-i", "empty")


def test_the_cache_is_trimmed_by_last_use():
    programs = [build("paced.c", f"-Wl,--build-id=0x{digit * 40}", output=f"p{digit}")
                for digit in "123"]

    def left():
        lines = profiler("buildid-cache", "-l").stdout.splitlines()
        return [Path(line.split()[1]).name for line in lines]

    profiler("buildid-cache", "-a", ",".join(map(str, programs)))
    cache = cached("p1")[0].parents[len(Path.cwd().parts) - 1]
    for digit, days in zip("123", (50, 40, 2)):
        then = time.time() - days * 86400
        os.utime(cache / ".build-id" / (digit * 2) / (digit * 38), (then, then),
                 follow_symlinks=False)
    profiler("buildid-cache", "-a", programs[0])
    profiler("buildid-cache", "--max-age", "30d")
    assert left() == ["p1", "p3"]
    profiler("buildid-cache", "--max-size", programs[0].stat().st_size + 100)
    assert left() == ["p1"]


@pytest.mark.parametrize("flags, message", [
    (["-D", -1], "needs --control"),
    (["--control", "fifo:absent"], "mkfifo"),
    (["--control", "fd:77"], "descriptor 77"),
    (["--control", "in"], "neither"),
    (["--overwrite=signal"], "not a time"),
    (["--overwrite", "-o", "-"], "regular"),
    (["--overwrite", "-o", "absent/perf.data"], "absent"),
    (["--overwrite", "--heap"], "one file"),
], ids=str)
def test_refusals(flags, message):
    assert message in refusal("record", *flags, "touch", "ran")
    assert not Path("ran").exists()
