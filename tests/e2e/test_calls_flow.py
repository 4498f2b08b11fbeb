"""A traced program behaves as it does untraced, and its tree is right."""
import os
import re
import signal
import subprocess

import pytest

from harness import PROFILER, profiler, run
from tracing import (WITH_ARGUMENTS, WITHOUT_ARGUMENTS, call_counts, instrumented, needs_x86,
                     report, snippet, threads_of, traced, tree)

pytestmark = needs_x86

TAIL_CALLS = tree("""
    tail_first(1) {
      tail_second(101) {
        leaf(111) = 112;
      } = 112;
    } = 112;
    leaf(2) = 3;
""")
EXCEPTIONS = tree("""
    main() {
      catcher() {
        rethrower() {
          guarded() {
            thrower();
            shop::Guard::~Guard();
          }
        }
      }
      after();
    }
""")


@pytest.fixture(scope="module", params=["gcc -pg", "clang -fpatchable-function-entry=5"])
def flow(request, tmp_path_factory):
    output = tmp_path_factory.mktemp("flow") / "flow"
    return instrumented("flow.c", "-rdynamic", how=request.param, output=output)


def scenario(flow, name):
    return traced("-a", "--no-libcall", flow, name)


def record(*argv, **options):
    result = profiler("calls", "record", *argv, **options)
    assert result.stderr == ""
    return result.stdout


def test_tail_calls(flow):
    assert scenario(flow, "tail_calls") == [TAIL_CALLS]


def test_deep_recursion(flow):
    record("--no-libcall", flow, "recursion")
    [(total, own, calls)] = report().values()
    assert calls == 50000 and total == own


@pytest.mark.parametrize("how", ["gcc -pg", *WITHOUT_ARGUMENTS])
def test_longjmp(how):
    assert traced("--no-libcall", instrumented("flow.c", how=how), "jump") == [tree("""
        jump() {
          jumper() {
            jumper();
          }
          lower();
        }
    """)]


@pytest.mark.parametrize("how", ["gcc -pg", "gcc -pg -static-libgcc -static-libstdc++",
                                 "gcc -pg -fno-plt", WITH_ARGUMENTS[-1], WITHOUT_ARGUMENTS[0]])
def test_exceptions_and_thread_exit(how):
    main, thread = traced("--no-libcall", instrumented("objects.cpp", how=how))
    assert thread[:2] == ["exiting_thread() {", "  shop::Guard::~Guard();"]
    assert main == EXCEPTIONS


@pytest.mark.parametrize("unwinder", ["libunwind.so.8", "libunwind.so.1"])
def test_exceptions_with_other_unwinders(unwinder):
    program = instrumented("objects.cpp", "-DNO_THREAD", "-Wl,--no-as-needed", f"-l:{unwinder}",
                           how="gcc -fpatchable-function-entry=5")
    assert traced("--no-libcall", program) == [EXCEPTIONS]
    assert traced("-a", "-F", "catcher", "-D", "1", program) == [["catcher(7) = 7;"]]


def test_exception_that_skips_clangs_exit_hooks():
    # The hooks name each inlined function, and libstdc++ 14 has no copy of some of its own.
    program = instrumented("objects.cpp", "-D_GLIBCXX_ASSERTIONS",
                           how="clang -finstrument-functions")
    assert traced("--no-libcall", "-D", "3", program)[0] == [
        "main() {", "  catcher() {", "    rethrower();", "  }", "  after();", "}"]


def test_exceptions_pass_through_library_calls():
    lines = traced("-F", "thrower", instrumented("objects.cpp"))[0]
    assert lines == ["thrower() {", "  __cxa_allocate_exception();", "  __cxa_throw();", "}"]


def test_backtrace_gets_past_traced_frames(flow):
    assert re.search(r"(?s)\(print_backtrace\+.*\(main\+", record(flow, "print_backtrace"))


@pytest.mark.parametrize("how", ["gcc -pg", "gcc -pg -mfentry"])
def test_the_stack_can_be_unwound_at_every_instruction(how):
    record("--no-libcall", instrumented("stepping.c", how=how))
    assert call_counts() == {"main": 1, "outer": 2, "inner": 2}


def test_busy_threads_lose_nothing(flow):
    record("--no-libcall", flow, "busy_threads")
    assert call_counts() == {"worker": 4, "leaf": 1200000}


def test_more_threads_than_buffers(flow):
    record("--no-libcall", flow, "many_threads")
    assert call_counts() == {"worker": 10000, "leaf": 10000}


def test_fork(flow):
    parent, child = traced("-A", "leaf", "-F", "split", flow, "forks")
    assert parent == ["split() {", "  fork();", "  leaf(0);", "}"]
    assert child == ["  }", "  leaf(1);", "}"]
    record(flow, "forks")
    assert call_counts("-F", "split") == {"split": 1, "fork": 1, "leaf": 2}


def test_child_that_outlives_the_command(flow):
    assert threads_of(profiler("calls", "-a", "--no-libcall", flow, "orphan").stdout) == [
        ["leaf(1) = 2;"]]


def test_vfork(flow):
    assert scenario(flow, "spawn") == [["spawn() {", "  leaf(0) = 1;", "}"],
                                       ["  leaf(1) = 2;", *TAIL_CALLS]]


def test_exec_after_closing_every_descriptor(flow):
    assert scenario(flow, "execs") == [["leaf(0) = 1;", *TAIL_CALLS]]


def test_program_started_by_a_script(flow):
    assert traced("-a", "--no-libcall", "sh", "-c", f"cd /; {flow} tail_calls; :") == [TAIL_CALLS]


def test_handler_on_a_signal_stack(flow):
    assert scenario(flow, "signal_stack") == [tree("""
        raiser() {
          handler(10) {
            leaf(10) = 11;
          }
          leaf(0) = 1;
        }
    """)]


def test_signals_that_interrupt_the_agent(flow):
    signals, calls = map(int, record("--no-libcall", flow, "signal_storm").split())
    assert call_counts() == {"handler": signals, "leaf": signals, "descend": calls}
    assert call_counts("-F", "handler") == {"handler": signals, "leaf": signals}


def test_handlers_that_jump_out_of_the_agent(flow):
    record("--no-libcall", flow, "signal_jumps")
    assert call_counts()["jumping_handler"] == 100
    assert call_counts("-D", "1")["leaf"] == 1


def test_coroutines_that_change_threads(flow):
    record(flow, "coroutines")
    assert call_counts()["yield"] == 6


def test_errno_vector_registers_and_descriptors(flow):
    [lines] = scenario(flow, "state")
    assert lines[0] == "keeps_errno(0x8) = 25;" and lines[1].startswith("add_vectors(")


def test_killed_program(flow):
    result = profiler("calls", flow, "crash", status=128 + signal.SIGKILL)
    assert threads_of(result.stdout)[0][-3:] == ["crash() {", "  leaf();", "  raise() {"]
    assert result.stdout.endswith("[1] raise\n[0] crash\n")


def test_program_under_address_sanitizer():
    program = instrumented("flow.c", "-fsanitize=address")
    assert traced("-a", "-F", "tail_first", program, "tail_calls") == [TAIL_CALLS[:-1]]


@pytest.fixture
def recorder(flow):
    with subprocess.Popen([PROFILER, "calls", "record", "--no-libcall", flow, "on_request"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def test_program_outlives_a_killed_recorder(recorder):
    recorder.kill()
    assert recorder.communicate("\n", timeout=60)[0] == "done\n"
    assert "unfinished" in profiler("calls", "report").stderr


def test_program_waits_for_a_slow_recorder(recorder):
    recorder.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(subprocess.TimeoutExpired):
            recorder.communicate("\n", timeout=0.5)
    finally:
        recorder.send_signal(signal.SIGCONT)
    assert recorder.wait(timeout=60) == 0
    assert call_counts()["leaf"] == 2100000


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM])
def test_signal_to_the_recorder_reaches_the_program(recorder, number):
    recorder.send_signal(number)
    assert recorder.wait(timeout=60) == 128 + number
    assert call_counts()["leaf"] == 100000


def test_no_wait_for_the_shells_own_children(flow):
    output = run("bash", "-c", '"$0" calls -a --no-libcall "$1" tail_calls > >(cat)', PROFILER,
                 flow)
    assert threads_of(output.stdout) == [TAIL_CALLS] and not os.listdir()


@pytest.mark.parametrize("how", ["gcc -pg", "gcc -pg -no-pie -fno-pie",
                                 "clang -fpatchable-function-entry=5 -fuse-ld=lld"])
def test_library_calls_without_a_plt_keep_function_pointers_equal(how):
    [lines] = traced("-a", instrumented("imports.c", "-fno-plt", how=how), "word")
    assert '  strlen("word") = 4;' in lines and lines[-1] == "} = 0;"


@pytest.mark.parametrize("flags, is_traced", [
    (["-fpatchable-function-entry=7,2"], True),
    (["-fpatchable-function-entry=5,2"], False),
    (["-fpatchable-function-entry=7,2", "-fno-asynchronous-unwind-tables"], False),
])
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_no_ops_before_the_entry_of_a_stripped_function(cc, flags, is_traced):
    result = profiler("calls", "--no-libcall", instrumented("tree.c", "-s", *flags, how=cc))
    assert bool(threads_of(result.stdout)) == is_traced
    assert ("could not be patched" in result.stderr) != is_traced


def test_program_in_a_pid_namespace():
    unshare = ["unshare", "--pid", "--fork"]
    if subprocess.run([*unshare, "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("cannot make a pid namespace")
    program = instrumented("tree.c")
    assert traced("-a", *unshare, program) == traced("-a", program)
    record("-F", "visit", *unshare, instrumented("crowd.c"))
    assert call_counts() == {"visit": 3000}


def test_recursion_through_clones_counts_once():
    profiler("calls", "record", snippet("clones.c", """#include <unistd.h>
        static __attribute__((noinline)) int walk(int depth, int width) {
            int sum = 1;
            for (int i = 0; depth && i < width; i++) sum += walk(depth - 1, width) * i;
            return depth ? sum : usleep(20000);
        }
        int main(void) { return walk(3, 1) == 77; }""", "-O3"))
    rows = report()
    assert rows["walk"][2] == 4 and 20e6 < rows["walk"][0] <= rows["main"][0]


def test_an_exception_passes_dl_iterate_phdr():
    program = snippet("phdr.cpp", """#include <link.h>
        int main() {
            try { dl_iterate_phdr([](dl_phdr_info *, size_t, void *) -> int { throw 7; }, 0); }
            catch (int status) { return status; }
        }""")
    profiler("calls", program, status=7)


def test_a_thread_that_names_itself():
    program = snippet("naming.c", """#include <pthread.h>
        int main(void) { return pthread_setname_np(pthread_self(), "worker"); }""")
    assert re.search(r"worker +\| main", profiler("calls", "-f", "task", program).stdout)


def test_a_library_with_static_tls_loads():
    library = snippet("tls.c", """__thread char room[3000];
        int peek(void) { return room[9]; }""", "-shared", "-fPIC", "-ftls-model=initial-exec")
    program = snippet("user.c", "int peek(void); int main(void) { return peek() + 7; }", library)
    assert "peek" in profiler("calls", program, status=7).stdout


def test_threads_with_the_smallest_stacks_still_start():
    program = snippet("small.c", """#include <pthread.h>
        static void *work(void *unused) { return unused; }
        int main(void) {
            pthread_attr_t small;
            pthread_t thread;
            pthread_attr_init(&small);
            pthread_attr_setstacksize(&small, 16384);
            return pthread_create(&thread, &small, work, 0) || pthread_join(thread, 0);
        }""")
    assert "work()" in profiler("calls", program).stdout


@pytest.mark.parametrize("other", ["-fpatchable-function-entry=5", "-finstrument-functions"])
def test_a_function_that_is_instrumented_twice_is_shown_once(other):
    program = snippet("twice.c", "int down(int n) { return n ? down(n - 1) : 0; }"
                      "int main(void) { return down(1); }", "-O0", other)
    assert traced(program) == [["main() {", "  down() {", "    down();", "  }", "}"]]


@pytest.mark.parametrize("start", [
    "posix_spawn(&pid, argv[0], 0, 0, again, own)",
    'if (!fork()) execle(argv[0], argv[0], "1", "2", "3", "4", "5", NULL, own)',
    'if (!fork()) clearenv(), putenv(own[0]), execv(argv[0], again)'])
def test_a_child_with_an_environment_of_its_own_is_traced(start):
    program = snippet("parent.c", """#include <spawn.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int in_child(void) { return !getenv("OWN"); }
        int main(int argc, char **argv) {
            char *again[] = { argv[0], "child", 0 }, *own[] = { "OWN=1", 0 };
            int pid, status;
            if (argc > 1)
                return in_child();
            %s;
            return wait(&status) < 0 || status;
        }""" % start, "-O0")
    profiler("calls", "record", program)
    assert call_counts()["in_child"] == 1


def test_a_program_that_outlives_the_recorder_does_not_pass_on_its_paths():
    program = snippet("late.c", """#include <signal.h>
        #include <unistd.h>
        int main(void) {
            int recorder = getppid();
            kill(recorder, SIGKILL);
            while (getppid() == recorder)
                usleep(1000);
            execlp("env", "env", NULL);
        }""")
    result = profiler("calls", "record", program, status=-9)
    assert "PATH=" in result.stdout and "/fd/" not in result.stdout and result.stderr == ""


def test_a_fiber_runs_within_the_call_that_switched_to_it():
    program = snippet("fiber.c", """#include <ucontext.h>
        ucontext_t home, away;
        void step(void) {}
        void body(void) { step(); swapcontext(&away, &home); step(); }
        void resume(void) { swapcontext(&home, &away); }
        int main(void) {
            char stack[1 << 16];
            getcontext(&away);
            away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
            away.uc_link = &home;
            makecontext(&away, body, 0);
            resume();
            resume();
        }""", "-O0")
    assert traced("--no-libcall", program) == [tree("""
        main() {
          resume() {
            body() {
              step();
            }
          }
          resume() {
              step();
            }
          }
        }
    """)]
