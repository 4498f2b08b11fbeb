"""Python's frames, read from real interpreters: by BPF for root, and by a tracer for others."""
import os
import re
import shutil
import signal
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from external import conda
from harness import PROFILER, WORKLOADS, build, needs_root, profiler, run, written
from python_stacks import KNOWN, MISSING, SCRIPT, SOURCE, parse, share_right, while_measured
from recording import (AS_NOBODY, needs_usual_paranoia, ordinary_user, recorder, running,
                       wait_until, waiting)

PYTHON = "/usr/bin/python3"
PARTS = ("calls", "generators", "coroutines", "callbacks", "paced", "deep")


def known(seconds, *parts, python=PYTHON):
    """The command, with its files where any user can read them."""
    shutil.copy(KNOWN, ".")
    library = build("python/native.c", "-shared", "-fPIC", "-fno-optimize-sibling-calls",
                    output="native.so")
    return [python, "-S", Path("known.py").absolute(), library, seconds, *parts]


@pytest.fixture(params=[pytest.param("root", marks=needs_root),
                        pytest.param("user", marks=needs_usual_paranoia)])
def either(request):
    """Runs the profiler as root, and then as an ordinary user."""
    if request.param == "root":
        yield profiler
    else:
        with ordinary_user() as as_user:
            yield as_user


def samples(*flags, by=profiler):
    return parse(by(*SCRIPT, *flags).stdout)


def under(name, taken):
    return [sample for sample in taken if name in sample.names()]


def paths(taken):
    return {tuple(frame.name for frame in sample.known()[:-3]) for sample in taken}


def assert_reads_all_parts(by, python):
    by("record", "-g", "-F", 2000, *known(0.08, *PARTS, python=python))
    taken = while_measured(samples(by=by))
    assert share_right(taken) >= 0.99
    assert {("native_left", "Parser.feed", "calls"), ("native_right", "Parser.解析", "calls"),
            ("spin", "numbers", "generators"), ("spin", "leaf", "request", "coroutines"),
            ("native_right", "called_back", "native_relay", "callbacks"), ("spin", "paced"),
            ("spin", *401 * ["descend"], "deep")} <= paths(taken)
    assert under("Parser.feed.<locals>.größe", taken)
    lines = Counter(SOURCE[sample.frames[0].line - 1].strip() for sample in taken
                    if sample.frames[0].name == "spin")
    assert lines["count -= 1"] + lines["while count:"] >= 0.9 * sum(lines.values())


def assert_follows_threads_and_children(by, python):
    by("record", "-g", "-F", 1000, *known(0.1, "threads", "processes", python=python))
    taken = samples(by=by)
    for root in "in_thread", "in_child":
        inside = under(root, taken)
        assert sum(sample.period for sample in inside) >= 0.15e9
        assert share_right(inside) >= 0.99


def test_stacks_are_whole_and_right(either):
    assert_reads_all_parts(either, PYTHON)


def test_threads_and_children(either):
    assert_follows_threads_and_children(either, PYTHON)


def test_frames_outlast_a_native_stack_that_is_cut_short(either):
    either("record", "-g", "-F", 1000, *known(0.05, "bulky"))
    cut = under("native_bulky", samples(by=either))
    assert share_right(cut) >= 0.95 and cut[-1].names()[-2:] == ["<module>", "[truncated]"]


def test_code_whose_memory_is_reused_keeps_its_name(either):
    either("record", "-g", "-F", 2000, *known(0.1, "compiled"))
    pairs = {(sample.frames[0].name, frame.name) for sample in samples(by=either)
             for frame in sample.frames
             if frame.file == "<string>" and sample.frames[0].name.startswith("native_")}
    assert pairs == {("native_left", "left"), ("native_right", "righ")}


VERSIONS = [("python=3.9",), ("python=3.10",), ("python=3.11",), ("python=3.12",),
            ("python=3.13",), ("python=3.14",), ("python=3.15",),
            ("python=3.13", "python_abi=*=*t"), ("python=3.14", "python_abi=*=*t")]


@pytest.mark.extended
@needs_root
@pytest.mark.parametrize("specs", VERSIONS, ids=" ".join)
def test_every_version(specs):
    python = conda(*specs) / "bin/python"
    assert_reads_all_parts(profiler, python)
    assert_follows_threads_and_children(profiler, python)


@pytest.mark.extended
@needs_root
def test_a_subinterpreter_is_called_by_the_main_one():
    code = """if True:
        from concurrent import interpreters
        def outside():
            interpreters.create().exec("def inside(): sum(range(10**7))\\ninside()")
        outside()"""
    profiler("record", "-g", "-F", 1000, conda("python=3.14") / "bin/python", "-c", code)
    inside = under("inside", samples())
    assert len(inside) > 20 and inside == under("outside", inside)


@pytest.mark.extended
@needs_root
def test_a_stripped_python_whose_frames_have_no_anchors():
    prefix = conda("python=3.9")
    run("strip", "-o", "python", prefix / "bin/python")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONHOME", str(prefix))
        patch.setenv("LD_LIBRARY_PATH", str(prefix / "lib"))
        assert_reads_all_parts(profiler, "./python")


@needs_root
@pytest.mark.extended
def test_a_program_that_embeds_the_shared_library_keeps_its_own_frames():
    library = run(PYTHON, "-c", "import sysconfig; print(sysconfig.get_config_var('INSTSONAME'))")
    host = build(written("host.c", """
        int Py_BytesMain(int, char **);
        __attribute__((noinline)) int serve(int c, char **v) { return Py_BytesMain(c, v) + 1; }
        int main(int c, char **v) { return serve(c, v) - 1; }"""), f"-l:{library.stdout.strip()}")
    profiler("record", "-g", *known(0.1, "calls", python=host))
    taken = while_measured(samples())
    assert share_right(taken) >= 0.99
    assert under("calls", taken)[-1].names()[-6:-3] == ["<module>", "serve", "main"]


def test_attaching_and_leaving(either):
    demotion = {} if either is profiler else AS_NOBODY
    with running(*known(60, "pause", "calls"), **demotion) as program:
        assert program.stdout.readline() == "ready\n"
        program.stdin.close()
        either("record", "-g", "-p", program.pid, "sleep", 0.3)
        assert "TracerPid:\t0\n" in Path(f"/proc/{program.pid}/status").read_text()
        assert program.poll() is None
    assert share_right(while_measured(samples(by=either))) >= 0.99


@needs_root
@pytest.mark.parametrize("recorder_is_inside", [False, True])
def test_in_a_container(recorder_is_inside):
    """The interpreter's path means nothing outside it."""
    Path("inner").mkdir()
    command = " ".join(map(str, known(0.1, "calls", python="inner/python3")))
    script = f"mount -t tmpfs none inner && cp {PYTHON} inner && {command}; true"
    unshare, record = ["unshare", "-mpf", "--mount-proc"], [PROFILER, "record", "-g"]
    run(*(unshare + record if recorder_is_inside else record + unshare), "sh", "-c", script)
    assert share_right(while_measured(samples())) >= 0.99


@needs_root
def test_waits_have_frames_even_if_they_began_before():
    with waiting(*known(0.02, "pause_in_threads", "paced")) as program:
        with recorder("--off-cpu", "-p", program.pid) as recording:
            time.sleep(0.2)
            program.stdin.close()
            recording.wait()
    taken = samples()
    for name in "pause", "Event.wait":
        assert sum(sample.period for sample in under(name, taken)) >= 0.15e9
    sleeps = [sample for sample in under("paced", taken) if sample.period >= 1.9e6
              and "sleep" in sample.frames[0].name]
    assert len(sleeps) >= 10
    assert {SOURCE[sample.known()[0].line - 1].strip() for sample in sleeps} == {
        "time.sleep(0.002)"}


@needs_root
def test_tracepoints_have_frames():
    script = "mount -t tracefs none /sys/kernel/tracing 2>/dev/null; exec \"$@\""
    run("unshare", "-m", "sh", "-c", script, "-", PROFILER, "record", "-g", "-e",
        "syscalls:sys_enter_clock_nanosleep", *known(0.02, "paced"))
    taken = samples()
    assert len(taken) >= 10 and paths(taken) == {("paced",)}


def test_allocations_have_frames(either):
    either("record", "--heap", *known(0.05, "hoard"))
    blocks = [sample for sample in samples(by=either) if sample.period == pytest.approx(
        1 << 22, rel=0.01)]
    assert len(blocks) >= 2 and share_right(blocks) == 1
    assert {SOURCE[sample.frames[0].line - 1].strip() for sample in blocks} == {
        "kept.append(bytes(1 << 22))"}


def test_top_names_python_functions_without_stacks(either):
    text = either("top", "--stdio", "-d", 60, *known(0.2, "deep")).stdout
    share, = re.findall(r"([\d.]+)% +known.py +\[\.\] spin", text)
    assert float(share) > 50


@needs_root
@pytest.mark.extended
def test_each_file_of_a_rotation_and_a_pipe_stand_alone():
    command = known(1.2, "calls")
    profiler("record", "-g", "-F", 1000, "-z", "--switch-output=100ms", *command)
    pieces = [under("measured", samples("-i", piece)) for piece in Path().glob("perf.data.2*")]
    assert sum(map(bool, pieces)) >= 3
    assert all(share_right(piece) >= 0.9 for piece in pieces if piece)

    piped = profiler("record", "-g", "-o", "-", *known(0.05, "calls"), text=False).stdout
    Path("known.py").unlink()
    script = profiler(*SCRIPT, "-i", "-", input=piped, text=False).stdout.decode()
    assert share_right(while_measured(parse(script))) >= 0.99
    assert b"_PyEval_EvalFrameDefault" in run("perf", "script", "--no-inline", "-i", "-",
                                              input=piped, text=False).stdout


def test_the_flag_leaves_the_program_alone(either):
    code = "print(open('/proc/self/status').read(), sum(x for x in range(10**6)))"
    status = either("record", "-g", "--no-language-frames", PYTHON, "-c", code).stdout
    assert "TracerPid:\t0\n" in status
    taken = samples(by=either)
    assert under("_PyEval_EvalFrameDefault", taken)
    assert not under("<module>", taken) and not under(MISSING, taken)


@needs_root
@pytest.mark.extended
def test_a_stack_past_the_limit_keeps_its_innermost_frames():
    profiler("record", "-g", "-F", 500, *known(0.05, "abyss"))
    names = max((sample.names() for sample in under("spin", samples())), key=len)
    assert names.count("descend") > 2000 and MISSING in names
    assert "too deep" in profiler("report", "--stdio", "--no-inline").stderr


def test_frames_that_make_no_sense_give_a_gap(either):
    """While C code runs, its caller's code object has no name, and then a frame calls itself."""
    shutil.copy(WORKLOADS / "python/corrupt.py", ".")
    build("python/corrupt.c", "-shared", "-fPIC", output="corrupt.so")
    either("record", "-g", "-F", 1000, PYTHON, "-S", "corrupt.py")
    taken = [sample for sample in samples(by=either) if "spin_corrupted" in sample.names()]
    assert len(taken) > 10 and all(MISSING in sample.names() for sample in taken)
    assert "could not be read" in either("report", "--stdio", "--no-inline").stderr


@contextmanager
def traced(*parts):
    """An ordinary user's recorder, and the id of the program that it is tracing."""
    with ordinary_user():
        with running("./profiler", "record", "-g", "-F", 2000, *known(*parts),
                     **AS_NOBODY) as recording:
            children = Path(f"/proc/{recording.pid}/task/{recording.pid}/children")
            wait_until(children.read_text)
            pid = int(children.read_text())
            wait_until(lambda: status(pid, "TracerPid") != "0")
            yield recording, pid


def status(pid, field):
    return re.search(rf"{field}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text())[1]


@needs_usual_paranoia
def test_the_program_outlives_a_killed_tracer():
    with traced(0.3, "calls", "pause") as (recording, _):
        recording.kill()
        assert recording.stdout.readline() == "ready\n"


@needs_usual_paranoia
def test_a_traced_program_is_stopped_continued_and_killed_as_usual():
    with traced(60, "calls") as (recording, pid):
        os.kill(pid, signal.SIGSTOP)
        schedule = Path(f"/proc/{pid}/schedstat")
        wait_until(lambda: schedule.read_text() == (time.sleep(0.1) or schedule.read_text())
                   and status(pid, "State") in "tT")
        stopped = schedule.read_text()
        os.kill(pid, signal.SIGCONT)
        wait_until(lambda: schedule.read_text() != stopped)
        os.kill(pid, signal.SIGTERM)
        assert recording.wait() == 128 + signal.SIGTERM


@needs_usual_paranoia
def test_a_traced_program_gets_its_own_signals_and_no_others():
    code = """if True:
        import os, signal, sys
        got = []
        signal.signal(signal.SIGURG, lambda *_: got.append(1))
        for _ in range(5):
            sum(range(10**6))
            os.kill(os.getpid(), signal.SIGURG)
        child = os.fork()
        if not child:
            os.execv("/bin/grep", ["grep", "TracerPid", "/proc/self/status"])
        os.wait()
        sys.exit(len(got))"""
    with ordinary_user() as as_user:
        said = as_user("record", "-g", "-F", 2000, PYTHON, "-c", code, status=5)
        assert said.stdout == "TracerPid:\t0\n"


@needs_usual_paranoia
@pytest.mark.extended
def test_a_thread_that_blocks_signals_keeps_its_time():
    with ordinary_user() as as_user:
        said = as_user("record", "-g", *known(0.3, "deaf")).stderr
        assert said.count("Python frames are missing: the thread blocks SIGURG") == 1
        marked = under(MISSING, samples(by=as_user))
        assert sum(sample.period for sample in marked) >= 0.2e9


@needs_usual_paranoia
@pytest.mark.extended
def test_threads_shorter_than_a_period_get_their_share():
    code = """if True:
        import threading, time
        def brief():
            while time.thread_time() < 0.002:
                sum(range(5000))
        for _ in range(100):
            thread = threading.Thread(target=brief)
            thread.start()
            thread.join()"""
    with ordinary_user() as as_user:
        as_user("record", "-g", PYTHON, "-S", "-c", code)
        brief = under("brief", samples(by=as_user))
    assert {sample.period for sample in brief} == {4e6} and 20 <= len(brief) <= 80


@needs_usual_paranoia
@pytest.mark.extended
@pytest.mark.parametrize("words, reason", [(["strace", "-e", "none"], "we may not trace"),
                                           (["-d"], "a tracer's samples would lack")])
def test_where_a_tracer_cannot_serve_one_line_says_why(words, reason):
    with ordinary_user() as as_user:
        said = as_user("record", "-g", *words, *known(0.1, "calls")).stderr
        assert said.count(f"Python frames are missing: {reason}") == 1
        assert not under("calls", samples(by=as_user))
