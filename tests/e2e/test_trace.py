"""`profiler trace`, on programs whose system calls are known."""
import platform
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import PROFILER, build, needs_root, profiler, refusal, run, written
from recording import running, wait_until, waiting

CALLER = """#include <fcntl.h>
    #include <pthread.h>
    #include <unistd.h>
    void *ask(void *count) {
        for (long i = 0; i < (long)count; i++)
            getppid();
        return 0;
    }
    int main(void) {
        char path[] = "/no\\033such";
        pthread_t thread;
        pthread_create(&thread, 0, ask, (void *)300);
        ask((void *)200);
        pthread_join(thread, 0);
        open(path, O_WRONLY | O_APPEND);
        for (int i = 0; i < 3; i++)
            close(-5);
        usleep(30000);
        return 7;
    }"""


def summary(text):
    """Each thread's rows: calls, errors, and then the four times."""
    return [{name: [float(cell) for cell in cells.split() if cell != "?"]
             for name, cells in re.findall(r"(?m)^  (\w+) +(\d.*) \S+%$", part)}
            for part in re.split(r"\(\d+\), \d+ calls", text)[1:]]


@needs_root
def test_calls_are_shown_and_counted_as_strace_counts_them():
    program = build(written("caller.c", CALLER))
    text = profiler("trace", "-S", "--errno-summary", program, status=7).stderr
    assert re.search(r'openat\(dfd: AT_FDCWD, filename: (0x\w+|"/no.{1,4}such"), flags: '
                     r'O_WRONLY\|O_APPEND, mode: 0\) += -1 ENOENT \(No such file', text)
    assert len(re.findall(r"caller/\d+ close\(fd: -5\) += -1 EBADF", text)) == 3
    assert re.search(r"\( +\): caller/\d+ exit_group\(error_code: 7\) += \?", text)
    assert float(re.search(r"\( *([\d.]+) ms\): \S+ clock_nanosleep", text)[1]) >= 30
    threads = summary(text)
    assert sorted(thread["getppid"][0] for thread in threads) == [200, 300]
    [main] = [thread for thread in threads if "execve" in thread]
    assert main["close"][1] == 3 and "EBADF: 3" in text and main["execve"] == [1, 0]
    assert len(set(main["clock_nanosleep"][2:])) == 1

    run("strace", "-o", "calls", program, status=7)
    theirs = Counter(re.findall(r"(?m)^(\w+)\(", Path("calls").read_text()))
    for name in "openat", "mmap", "close", "read", "getppid":
        assert main[name][0] == theirs[name]


@needs_root
def test_calls_are_chosen_by_name_failure_and_duration():
    program = build(written("caller.c", CALLER))

    def shown(*flags):
        profiler("trace", "-o", "calls", *flags, program, status=7)
        return Counter(re.findall(r"/\d+ (\w+)\(", Path("calls").read_text()))

    assert shown("-e", "getpp*, clock_nanosleep") == {"getppid": 500, "clock_nanosleep": 1}
    assert shown("-e", "!openat,access,faccessat", "--failure") == {"close": 3}
    slow = shown("-e", "clock_nanosleep,exit_group", "--duration", 29.9)
    assert slow == {"clock_nanosleep": 1}
    assert "did you mean 'openat'" in refusal("trace", "-e", "opennat", "true")


@needs_root
def test_a_call_that_began_before_we_attached_has_no_duration():
    with waiting("sh", "-c", "echo ready; read line") as shell:
        wait_until(lambda: "pipe" in Path(f"/proc/{shell.pid}/wchan").read_text())
        with running(PROFILER, "trace", "-e", "read", "-p", shell.pid, "sh", "-c",
                     "echo ready; cat") as trace:
            assert trace.stdout.readline() == "ready\n"
            shell.communicate()
            text = trace.communicate()[1]
    assert re.fullmatch(r" +\? \( +\): sh/\d+  \.\.\. \[continued\]: read\(\) += 0\n", text)


@needs_root
@pytest.mark.skipif(platform.machine() != "x86_64", reason="hardware: needs an x86-64 kernel")
def test_a_32_bit_program_has_numbers_of_its_own():
    program = build(written("caller.c", CALLER), "-static", cc="i686-linux-gnu-gcc")
    threads = summary(profiler("trace", "-s", program, status=7).stderr)
    assert sorted(thread["getppid"][0] for thread in threads) == [200, 300]


@pytest.mark.parametrize("command, advice", [("sched", "runqueue-time"), ("lock", "lock,waker")])
def test_sched_and_lock_name_the_commands_that_do_their_job(command, advice):
    message = refusal(command, "record")
    assert "'profiler record --off-cpu COMMAND'" in message and advice in message
