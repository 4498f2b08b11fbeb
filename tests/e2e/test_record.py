"""`record`: its targets, rates and outputs."""
import os
import re
import signal
import time
from pathlib import Path

import pytest

from binaries import needs_namespaces
from harness import PROFILER, needs_root, profiler, refusal, report_rows, run, shares, stacks
from recording import (CLOCK, EVERY_FAULT, announced_samples, needs_usual_paranoia, ordinary_user,
                       paced, recorder, running, samples_by_symbol, wait_until, waiting)


def perf_counts(*flags):
    """Samples by symbol, as perf reads them without a complaint."""
    result = run("perf", "report", "--stdio", "-q", "-n", "--no-children", "-g", "none",
                 "--no-inline", "--sort", "symbol", *flags)
    assert not re.search("(?i)fail|warning|error", result.stderr)
    return {name: int(count)
            for count, name in re.findall(r"(?m)^ *[\d.]+% +(\d+) +\[.\] (\S+)", result.stdout)}


def test_the_default_event_samples_four_thousand_times_a_second():
    stderr = profiler("record", paced(), "spin", 250).stderr
    assert "sample_freq }: 4000," in run("perf", "evlist", "-v").stdout
    assert samples_by_symbol().most_common()[0][0] == "spin"
    assert announced_samples(stderr) == sum(samples_by_symbol().values())
    assert re.match("(cycles|cpu-clock)", profiler("evlist").stdout)
    assert Path("perf.data").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("flags", [[], ["-g"], ["-z"], ["-g", "-z9"], ["--call-graph", "fp"],
                                   ["--call-graph", "dwarf,512"],
                                   ["--latency", "--sample-cpu", "-d"]], ids=" ".join)
def test_perf_reads_the_same_counts(flags):
    profiler("record", *EVERY_FAULT, *flags, paced(), "touch", 50)
    assert samples_by_symbol()["touch"] == perf_counts()["touch"] == 50


@pytest.mark.parametrize("flags", [[], ["-z"]], ids=" ".join)
def test_a_pipe_carries_the_recording_and_the_command_writes_elsewhere(flags):
    result = profiler("record", *EVERY_FAULT, *flags, "-o", "-", "sh", "-c",
                      f"echo hello; {paced()} touch 100", text=False)
    assert b"hello" in result.stderr and not Path("perf.data").exists()
    Path("piped").write_bytes(result.stdout)
    assert samples_by_symbol("-i", "piped")["touch"] == perf_counts("-i", "piped")["touch"] == 100


def test_a_period_takes_every_nth_event():
    profiler("record", "-e", "page-faults:u", "-c", 10, paced(), "touch", 5000)
    assert samples_by_symbol()["touch"] == pytest.approx(500, abs=os.cpu_count() + 1)


def test_each_event_keeps_its_own_rate_and_name():
    profiler("record", "-e", "{page-faults/period=1,name=all/u,minor-faults/period=100/u}",
             paced(), "touch", 1000)
    events = profiler("script", "-F", "event,sym,ip").stdout
    assert len(re.findall(r"all: .* touch", events)) == 1000
    assert 5 <= len(re.findall(r"minor-faults/period=100/u: .* touch", events)) <= 11


def test_children_are_followed_unless_told_not_to():
    script = f"{paced()} touch 30; {paced()} touch 40; true"
    profiler("record", *EVERY_FAULT, "sh", "-c", script)
    assert samples_by_symbol()["touch"] == 70
    profiler("record", *EVERY_FAULT, "-i", "sh", "-c", script)
    assert set(shares("comm")) == {"sh"}


def test_attaching_names_the_threads_and_code_that_were_there():
    with waiting(paced(), "crowd", 3, 20) as workload:
        with recorder(*EVERY_FAULT, "-g", "-p", workload.pid) as process:
            workload.stdin.close()
            assert process.wait(60) == 0
    rows = [row for row in report_rows("comm,tid,symbol") if row.keys[2] == "[.] touch"]
    assert [(row.keys[0], row.samples) for row in rows] == [("paced", 20)] * 3
    assert {tuple(stack[:3]) for stack in stacks() if stack[0] == "touch"} == \
        {("touch", "touch_pages", "member")}


def test_attaching_to_one_thread_leaves_out_the_others():
    with waiting(paced(), "crowd", 3, 20) as workload:
        tid = next(tid for tid in os.listdir(f"/proc/{workload.pid}/task")
                   if int(tid) != workload.pid)
        with recorder(*EVERY_FAULT, "-t", tid) as process:
            workload.stdin.close()
            assert process.wait(60) == 0
    assert samples_by_symbol()["touch"] == 20


def test_a_command_beside_a_process_only_sets_the_duration():
    with running(paced(), "spin", 60000) as workload:
        with recorder(*CLOCK, "-p", workload.pid, "cat") as process:
            wait_until(lambda: profiler("script", status=None).stdout)
            process.communicate("", 60)
        assert workload.poll() is None
    assert set(shares("comm")) == {"paced"}


@needs_root
@pytest.mark.parametrize("target", ["-a", "-C"])
def test_whole_cpus(target):
    cpu = min(os.sched_getaffinity(0))
    try:
        profiler("record", *CLOCK, "-N", *(["-a"] if target == "-a" else ["-C", cpu]),
                 "taskset", "-c", cpu, paced("-Dspin=spin_on_one_cpu"), "spin", 100)
        rows = report_rows("cpu,symbol", "--comms", "paced")
    finally:
        Path("perf.data").unlink(missing_ok=True)
    [row] = [row for row in rows if row.keys[1] == "[.] spin_on_one_cpu"]
    assert int(row.keys[0]) == cpu


def test_a_delay_leaves_out_the_start_but_not_its_maps():
    program, start = paced(), time.monotonic()
    with recorder(*CLOCK, "-D", 300, program, "spin", 60000) as process:
        wait_until(lambda: " spin\n" in profiler("script", "-F", "ip,sym", status=None).stdout)
        process.terminate()
        process.wait(60)
    assert min(map(float, profiler("script", "-F", "time").stdout.replace(":", "").split())) > \
        start + 0.3


def test_children_forked_while_we_attach_have_names():
    script = "import os, time\nprint('ready', flush=True)\nfor _ in range(3000):\n" \
             "    if not os.fork():\n        time.sleep(0.1)\n        os._exit(0)\n" \
             "    time.sleep(0.0003)\ninput()"
    with waiting("/usr/bin/python3", "-c", script) as workload:
        for _ in range(5):
            profiler("record", *EVERY_FAULT, "-p", workload.pid, "sleep", 0.2)
            assert set(shares("comm")) <= {"python3"}


@needs_namespaces
def test_the_proc_of_another_namespace_is_refused():
    assert "--mount-proc" in run("unshare", "--pid", "--fork", PROFILER, "record", "-p", 1, "true",
                                 status=1).stderr


@needs_root
@needs_usual_paranoia
def test_a_command_that_we_may_not_read_is_explained():
    with ordinary_user() as as_user:
        program = paced()
        assert "unreadable" not in as_user("record", program, "spin", 50).stderr
        program.chmod(0o711)
        assert "setuid or unreadable" in as_user("record", program, "spin", 50).stderr
        as_child = as_user("record", "sh", "-c", f"sleep 1 | {program} crowd 0 0")
        assert re.search(r"paced \(\d+\) is setuid or unreadable", as_child.stderr)


def test_a_pipe_keeps_the_names_of_hundreds_of_events():
    names = [f"event{number}" for number in range(350)]
    events = ",".join(f"page-faults/name={name}/u" for name in names)
    piped = profiler("record", "-e", events, "-o", "-", "true", text=False)
    Path("perf.data").write_bytes(piped.stdout)
    assert profiler("evlist").stdout.split()[:len(names)] == names


def test_a_given_name_outlasts_the_fallback_to_the_clock():
    profiler("record", "-e", "cycles/name=mine/u", "true")
    assert profiler("evlist").stdout.split()[0] == "mine"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1,
                                    signal.SIGUSR2, signal.SIGRTMIN])
def test_a_signal_finishes_the_file_and_ends_the_command(number):
    with recorder(*EVERY_FAULT, "sh", "-c", f"{paced()} touch 40; echo ready; exec cat") as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.wait(60) == 128 + signal.SIGTERM
    assert "not finished" not in profiler("report", "--stdio").stderr
    assert perf_counts()["touch"] == samples_by_symbol()["touch"] == 40


def test_the_status_is_the_commands_and_quiet_is_quiet():
    assert profiler("record", "-q", "sh", "-c", "exit 7", status=7).stderr == ""
    profiler("record", "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)
    assert Path("perf.data.old").exists()


def test_the_command_inherits_nothing_of_ours():
    show = ["sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; ulimit -n"]
    assert profiler("record", "-g", *show).stdout == run(*show).stdout


@needs_usual_paranoia
def test_an_ordinary_user_gets_whole_user_stacks_and_is_told():
    with ordinary_user() as as_user:
        stderr = as_user("record", "-g", paced(), "spin", 200).stderr
        script = as_user("script", "-F", "tid,ip,sym").stdout
    assert "user space only" in stderr and "perf_event_paranoid" in stderr
    assert script.count(" _start\n") > 0.9 * announced_samples(stderr) > 50


@needs_usual_paranoia
@pytest.mark.parametrize("flags, advice", [
    (["-a"], "perf_event_paranoid=0"),
    (["-e", "cpu-clock:k"], "perf_event_paranoid=1"),
    (["-m", "1G"], "ulimit -l"),
])
def test_an_ordinary_user_learns_what_to_change(flags, advice):
    with ordinary_user() as as_user:
        assert advice in as_user("record", *flags, "true", status=1).stderr


@pytest.mark.parametrize("size, rate", [("256K", 500), ("512K", 1000), ("2M", 2133)])
def test_a_small_buffer_lowers_the_default_rate_and_says_so_below_1000_hz(size, rate):
    stderr = profiler("record", *CLOCK, "-g", "-m", size, "true").stderr
    assert (f"sampling at {rate} Hz" in stderr) == (rate < 1000)
    assert f"sample_freq }}: {rate}," in run("perf", "evlist", "-v").stdout


@pytest.mark.parametrize("flags, message", [
    (["-F", 10, "-c", 10], "give only one"),
    (["-F", 0], "at least 1"),
    (["-e", "cpu-clok"], "did you mean 'cpu-clock'"),
    (["-g", "-m", 1], "need a buffer of 128 KB"),
    (["--call-graph", "ibs"], "not supported"),
    (["-p", 2**22 + 1], "no process"),
    (["-C", 99999], "not online"),
    (["--off-cpu", "-C", 0], "cannot go with -C"),
    (["-z23"], "22"),
    (["-k", "realtime"], "always CLOCK_MONOTONIC"),
    (["--switch-output=soon"], "not a time"),
    (["--switch-max-files", 2], "needs --switch-output"),
    (["--switch-output", "-o", "-"], "regular"),
    (["--filter", "pid == 1"], "tracepoint"),
    (["-o", "no/such/folder"], "No such file"),
    (["-o", "."], "directory"),
    (["--aux-sample"], "--aux-sample"),
])
def test_bad_options_are_refused_before_the_command_runs(flags, message):
    assert message in refusal("record", *flags, "touch", "ran")
    assert not Path("ran").exists() and not Path("perf.data").exists()


def pieces():
    return sorted(Path().glob("perf.data.2*"))


def test_each_piece_stands_alone_and_together_they_hold_all():
    with recorder(*CLOCK, "-g", "--switch-output", paced(), "stages") as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGUSR2)
        wait_until(pieces)
        stderr = process.communicate("go", 60)[1]
    first, second = (samples_by_symbol("-i", piece) for piece in pieces())
    assert first["early"] and not first["late"] and second["late"]
    assert sum((first + second).values()) == announced_samples(stderr)
    assert set(shares("comm", "-i", pieces()[1])) == {"paced"}
    assert {stack[-1] for stack in stacks("-i", pieces()[1]) if stack[0] == "late"} == {"_start"}
    assert perf_counts("-i", pieces()[1])["late"] == second["late"]
    assert not Path("perf.data").exists()


@pytest.mark.parametrize("when", ["100ms", "8K"])
def test_only_the_newest_pieces_are_kept(when):
    with running(PROFILER, "record", *CLOCK, f"--switch-output={when}", "--switch-max-files", 2,
                 paced(), "spin", 60000) as process:
        stderr = "".join(process.stderr.readline() for _ in range(3))
        process.terminate()
        stderr += process.stderr.read()
    written = re.findall(r"perf\.data\.\d{16}", stderr)
    assert len(written) > 2 and [piece.name for piece in pieces()] == written[-2:]


def test_perfs_habitual_flags_work():
    stderr = profiler("record", "-v", "-T", "-P", "-R", "-B", "--no-bpf-event", "--all-user", "-e",
                      "page-faults", "-c", 10, paced(), "touch", 500).stderr
    assert "page-faults, period 10, " in stderr and "warning" not in stderr
    attributes = run("perf", "evlist", "-v").stdout
    assert "TIME|CPU|PERIOD" in attributes and "exclude_kernel: 1" in attributes
    assert set(run("perf", "script", "-F", "period").stdout.split()) == {"10"}
    assert perf_counts()["touch"] == pytest.approx(50, abs=os.cpu_count() + 1)


@needs_root
def test_levels_for_all_events_yield_to_an_events_own():
    profiler("record", "--all-kernel", "-e", "page-faults,minor-faults:u", "-c", 1, paced(),
             "touch", 50)
    events = profiler("script", "-F", "event,sym,ip").stdout
    assert re.findall(r"(\S+): .* touch\n", events) == ["minor-faults:u"] * 50


@pytest.mark.parametrize("flags, message", [
    (["-s"], "-s (--stat)"), (["-e", "mem:0x1000:rq"], "not 'rq'"),
    (["--all-user", "--all-kernel"], "only one of")])
def test_what_we_lack_of_perfs_is_refused_by_name(flags, message):
    assert message in refusal("record", *flags, "true")


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_the_time_of_threads_too_short_to_be_sampled_is_stated(output):
    script = f"for i in $(seq 20); do {paced()} spin 5; done"
    result = profiler("record", *CLOCK, "-F", 2, "-o", output, "sh", "-c", script, text=False)
    stated = re.search(r"([\d.]+) s of the ([\d.]+) s of CPU time \(100%\) has no samples, as 2\d "
                       "threads", result.stderr.decode())
    assert stated[1] == stated[2] and float(stated[1]) >= 0.1


def test_threads_that_start_while_we_attach_are_sampled_once():
    with waiting(paced(), "relay", 400, 3) as workload:
        with recorder(*EVERY_FAULT, "-p", workload.pid) as process:
            threads = int(workload.communicate("", 60)[0])
            assert process.wait(60) == 0
    rows = [row for row in report_rows("tid,symbol") if row.keys[1] == "[.] touch"]
    assert [row.samples for row in rows] == [3] * threads
