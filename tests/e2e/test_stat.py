"""`stat` and `list`."""
import json
import os
import pty
import re
import signal
import time
from pathlib import Path

import pytest

from harness import PROFILER, needs_root, profiler, refusal
from recording import needs_usual_paranoia, ordinary_user, paced, running, waiting

FAULTS = ("-e", "page-faults:u")
ABSENT = "software/config=999/"
START_UP_FAULTS = 200


def table(*argv, **options):
    text = profiler("stat", "-x;", *argv, **options).stderr
    return [line.split(";") for line in text.splitlines()]


def test_the_default_page_counts_children_and_passes_the_status_on():
    result = profiler("stat", "sh", "-c", f"{paced()} touch 5000; echo out; exit 3", status=3)
    assert result.stdout == "out\n"
    assert "Performance counter stats for 'sh -c " in result.stderr
    assert re.search(r"(?m)^ +5,\d\d\d +page-faults(:u)? +# +[\d.]+ [KM]/sec$", result.stderr)
    assert re.search(r"(?m)^ +[\d.]+ msec task-clock(:u)? +# +[\d.]+ CPUs utilized$", result.stderr)
    for footer in ("time elapsed", "user", "sys"):
        assert re.search(rf"\d\.\d{{9}} seconds {footer}\n", result.stderr)


def test_ctrl_c_lets_the_command_clean_up_and_more_of_them_still_give_counts():
    def interrupt(script, *prompts):
        pid, terminal = pty.fork()
        if not pid:
            os.execv(PROFILER, [PROFILER, "stat", *FAULTS, "sh", "-c", script])
        with open(terminal, "rb", buffering=0) as screen:
            for prompt in prompts:
                while prompt not in screen.readline():
                    pass
                time.sleep(0.3)
                os.write(terminal, b"\3")
            while b"page-faults" not in screen.readline():
                pass
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    idle = "echo ready; for i in $(seq 600); do sleep 0.1; done"
    assert interrupt(f"trap 'sleep 0.3; exit 7' INT; {idle}", b"ready") == 7
    assert interrupt(f"trap 'echo int' INT; trap 'echo term' TERM; {idle}",
                     b"ready", b"int", b"term") == 128 + signal.SIGINT


def test_the_clock_is_the_cpu_time_in_milliseconds():
    [[value, unit, _, nanoseconds, percent, _, metric]] = table("-e", "task-clock", paced(),
                                                                "spin", 100)
    assert 99 < float(value) < 300 and int(nanoseconds) == pytest.approx(float(value) * 1e6, 0.01)
    assert (unit, percent, metric) == ("msec", "100.00", "CPUs utilized")


@pytest.mark.parametrize("events", [f"{ABSENT}u,page-faults:u", f"{{{ABSENT},page-faults}}:u"])
def test_an_unsupported_counter_is_shown_as_such_and_the_others_count(events):
    absent, faults = table("-e", events, paced(), "touch", 3000)
    assert absent[0] == "<not supported>"
    assert 3000 < int(faults[0]) < 3000 + START_UP_FAULTS
    repeated = profiler("stat", "-r", 2, "-e", events, "true").stderr
    assert "+-" not in repeated.partition("<not supported>")[2].splitlines()[0]


def test_repeats_give_the_mean_and_its_error():
    Path("pages").write_text("1000")
    script = f"n=$(cat pages); echo $((n + 2000)) > pages; exec {paced()} touch $n"
    [line] = profiler("stat", "-j", "-r", 3, *FAULTS, "sh", "-c", script).stderr.splitlines()
    counter = json.loads(line)
    mean = float(counter["counter-value"])
    assert 3000 < mean < 3000 + 3 * START_UP_FAULTS and counter["event"] == "page-faults:u"
    assert counter["variance"] == pytest.approx(100 * 2000 / 3**0.5 / mean, rel=0.02)
    assert re.search(r"\(2 runs\):.*\+- [\d.]+ seconds time elapsed",
                     profiler("stat", "-r", 2, "true").stderr, re.S)


def test_intervals_add_up():
    rows = table("-I", 50, *FAULTS, "sh", "-c", f"sleep 0.3; exec {paced()} touch 5000")
    times = [float(row[0]) for row in rows]
    assert len(rows) > 1 and times == sorted(times)
    assert 5000 < sum(int(row[1]) for row in rows if row[1].isdigit()) < 5000 + 3 * START_UP_FAULTS


def test_attaching_counts_all_threads_until_the_process_ends():
    with waiting(paced(), "crowd", 4, 1000) as workload:
        with running(PROFILER, "stat", "-x;", "-I", 20, *FAULTS, "-p", workload.pid) as process:
            assert process.stderr.readline()
            workload.stdin.close()
            values = [line.split(";")[1] for line in process.stderr]
    assert 4000 <= sum(int(value) for value in values if value.isdigit()) < 4100


def test_ctrl_c_and_timeouts_end_the_count():
    with waiting(PROFILER, "stat", "-r", 100, paced(), "crowd", 1, 1) as process:
        process.send_signal(signal.SIGINT)
        assert "seconds time elapsed" in process.stderr.read()
    assert "seconds time elapsed" in profiler("stat", "--timeout", 50, "sleep", 600).stderr


def test_a_delay_leaves_out_the_start():
    [row] = table("-D", 60000, *FAULTS, paced(), "touch", 1000)
    assert row[0] == "<not counted>"


@needs_root
def test_all_cpus_one_by_one():
    rows = table("-a", "-A", "-e", "cpu-clock", "sleep", 0.1)
    assert len({row[0] for row in rows}) == os.cpu_count()
    assert all(float(row[1]) >= 100 for row in rows)


def test_output_to_a_file():
    for _ in range(2):
        assert profiler("stat", "-x,", *FAULTS, "-o", "counts", "--append", "true").stderr == ""
    assert Path("counts").read_text().count("page-faults") == 2
    assert "No space left" in refusal("stat", "-o", "/dev/full", "true")


@needs_usual_paranoia
def test_an_ordinary_user_counts_user_space_and_lists_what_is_open_to_them():
    with ordinary_user() as as_user:
        stderr = as_user("stat", "true").stderr
        assert "page-faults:u" in stderr and stderr.count("user space only") == 1
        assert "cpu-clock" in as_user("list").stdout


@pytest.mark.parametrize("argv, message", [
    (["-r", 0, "true"], "at least 1"),
    (["-r", 2, "-a"], "needs one"),
    (["-r", 2, "-I", 100, "true"], "-I"),
    (["-j", "-x,", "true"], "only one"),
    (["-A", "true"], "needs -a"),
    (["./absent"], "cannot run"),
    (["record", "true"], "'stat record' and 'stat report' are not supported"),
    (["rep"], "./rep"),
])
def test_refusals(argv, message):
    assert message in refusal("stat", *argv)


def test_all_that_is_listed_can_be_counted():
    names = profiler("list", "--raw-dump", "sw", "hw", "cache").stdout.split()
    assert "cpu-clock" in names
    for row in table("-e", ",".join(f"{name}:u" for name in names), "true"):
        assert row[0] != "<not supported>"


def test_list_takes_words_and_patterns():
    assert profiler("list", "context-sw").stdout.split() == \
        ["context-switches", "OR", "cs", "[Software", "event]"]
    assert profiler("list", "--raw-dump", "m??or-faults").stdout.split() == \
        ["major-faults", "minor-faults"]
    assert refusal("list", "nonesuch")


def test_a_null_run_only_times_the_command():
    page = profiler("stat", "-n", "-r", 2, "true").stderr
    assert "seconds time elapsed" in page and "task-clock" not in page
    assert "-n counts nothing" in refusal("stat", "-n", *FAULTS, "true")


def test_thousands_can_go_without_commas():
    page = profiler("stat", "--no-big-num", "--all-user", "-e", "page-faults", paced(), "touch",
                    5000).stderr
    assert re.search(r"(?m)^ +5\d\d\d +page-faults$", page)


def test_a_count_of_intervals_ends_the_command():
    assert len(table(*FAULTS, "-I", 20, "--interval-count", 1, "sleep", 1000)) == 1
    assert "needs -I" in refusal("stat", "--interval-count", 1, "true")


def test_a_list_of_events_may_be_spread_over_lines():
    rows = table("-e", "{page-faults, minor-faults}:u ,\r\n\tmajor-faults:u\r\n", "true")
    assert [row[2] for row in rows] == ["page-faults", "minor-faults", "major-faults:u"]


def test_each_d_adds_perfs_events():
    def names(flag):
        return set(re.findall(r"\w+-[\w-]*(?:load|prefetch)[\w-]*",
                              profiler("stat", "-x,", flag, "true").stderr))
    assert names("-ddd") - names("-dd") == {"L1-dcache-prefetches", "L1-dcache-prefetch-misses"}
    assert {"dTLB-loads", "L1-icache-load-misses"} < names("-dd") - names("-d")
