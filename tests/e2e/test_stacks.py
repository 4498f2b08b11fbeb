"""`record -g` gives the stacks that programs have by construction, or says that it could not."""
import platform

import pytest

from harness import (PROFILER, ROOT, WORKLOADS, build, needs_root, profiler, run,
                     stacks)

TRUNCATED = "[truncated]"
START = ["main", "libc", "libc", "_start"]
FRAME_POINTERS = "-fno-omit-frame-pointer"
NO_CFI = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
SA_SIGINFO, SA_ONSTACK = 4, 0x8000000

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 kernel")


def program(*flags, cc=None):
    return build("stacks.c", "-fno-optimize-sibling-calls", *flags, cc=cc)


def recorded_stacks(*command, event="cpu-clock:u", mode=("-g",)):
    profiler("record", "-e", event, *mode, "--", *command)
    return stacks("--no-inline")


def shapes(found, innermost="leaf"):
    """The distinct stacks that begin in one function. The C library's start-up names vary."""
    chosen = [stack for stack in found if stack[0] == innermost]
    assert len(chosen) >= 5
    for stack in chosen:
        if "main" in stack:
            after = stack.index("main") + 1
            stack[after:] = [name if name in ("_start", TRUNCATED) else "libc"
                             for name in stack[after:]]
    return [list(shape) for shape in sorted({tuple(stack) for stack in chosen})]


def share_whole(found):
    assert len(found) >= 50
    return sum(stack[-1] != TRUNCATED for stack in found) / len(found)


@pytest.mark.parametrize("cc, flags", [
    ("gcc", []),
    ("gcc", [FRAME_POINTERS]),
    ("gcc", ["-static"]),
    ("clang", ["-fuse-ld=lld"]),
    pytest.param("gcc", ["-fno-asynchronous-unwind-tables", "-gz"], id="debug_frame"),
    pytest.param("gcc", [FRAME_POINTERS, *NO_CFI], id="only-frame-pointers"),
    pytest.param("i686-linux-gnu-gcc", ["-static"], marks=x86_only),
])
def test_a_frameless_leaf_has_all_its_callers(cc, flags):
    assert shapes(recorded_stacks(program(*flags, cc=cc), "mid")) == [["leaf", "mid", *START]]


def test_debug_frame_in_a_separate_file():
    binary = program("-fno-asynchronous-unwind-tables")
    run("objcopy", "--only-keep-debug", binary, "stacks.debug")
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=stacks.debug", binary)
    assert shapes(recorded_stacks(binary, "mid")) == [["leaf", "mid", *START]]


@pytest.mark.parametrize("depth", [180, 200])
def test_deep_recursion_is_whole(depth):
    assert shapes(recorded_stacks(program(), "deep", depth)) == \
        [["leaf", *["recurse"] * depth, "deep", *START]]


def test_a_stack_deeper_than_the_copy_is_marked():
    for shape in shapes(recorded_stacks(program(), "deep", 1000)):
        assert len(shape) > 200
        assert shape == ["leaf", *["recurse"] * (len(shape) - 2), TRUNCATED]


def test_an_untouched_buffer_ends_the_copy_and_is_marked():
    found = recorded_stacks(program("-fno-stack-clash-protection"), "untouched",
                            mode=("--call-graph", "dwarf,65528", "-F", 500))
    assert shapes(found) == [["leaf", "mid", "untouched", TRUNCATED]]


def test_the_recorder_has_an_untouched_buffer_copied_from_then_on():
    found = recorded_stacks(program("-fno-stack-clash-protection"), "untouched", 0, 6)
    found = [stack for stack in found if stack[0] == "leaf"]
    assert shapes(found[-5:]) == [["leaf", "mid", "untouched", "above_untouched", *START]]


def test_frame_pointers_continue_past_an_untouched_buffer():
    found = recorded_stacks(program("-fno-stack-clash-protection", FRAME_POINTERS), "untouched")
    assert {tuple(shape[:6]) for shape in shapes(found)} == \
        {("leaf", "mid", "untouched", "above_untouched", "main", "libc")}


@x86_only
def test_frame_pointers_that_would_skip_a_caller_are_not_followed(tmp_path):
    source = tmp_path / "mixed.c"
    source.write_text('__attribute__((optimize("omit-frame-pointer"))) '
                      'static void above_untouched(void);\n#include "stacks.c"\n')
    mixed = build(source, "-fno-optimize-sibling-calls", "-fno-stack-clash-protection",
                  FRAME_POINTERS, f"-I{WORKLOADS}")
    cut, *later = shapes(recorded_stacks(mixed, "untouched"))
    assert cut == ["leaf", "mid", "untouched", "above_untouched", TRUNCATED]
    assert later in ([], [["leaf", "mid", "untouched", "above_untouched", *START]])


@pytest.mark.parametrize("cc, flags", [
    ("gcc", []),
    pytest.param("gcc", ["-mforce-drap"], marks=x86_only),
    pytest.param("gcc", ["-mforce-drap", "-static"], marks=x86_only),
    pytest.param("i686-linux-gnu-gcc", ["-static"], marks=x86_only),
])
def test_a_realigned_frame(cc, flags):
    assert shapes(recorded_stacks(program(*flags, cc=cc), "realigned")) == \
        [["leaf", "mid", "realigned", *START]]


@pytest.mark.parametrize("cc, flags", [
    ("gcc", ["-falign-functions=1"]),
    ("gcc", ["-static"]),
    pytest.param("i686-linux-gnu-gcc", ["-static"], marks=x86_only),
])
def test_a_signal_handler_leads_to_the_interrupted_instruction(cc, flags):
    [shape] = shapes(recorded_stacks(program(*flags, cc=cc), "fault", SA_SIGINFO))
    trampoline = shape.pop(4)
    assert shape == ["leaf", "mid", "handler", "on_fault", "victim", "fault", *START]
    assert trampoline in ("__restore_rt", "__kernel_rt_sigreturn", "[unknown]")


def test_a_handler_on_another_stack_is_marked():
    [shape] = shapes(recorded_stacks(program(), "fault", SA_ONSTACK))
    assert shape[:4] + shape[5:] == ["leaf", "mid", "handler", "on_fault", "victim", TRUNCATED]


def test_the_vdso():
    found = recorded_stacks(program(), "vdso")
    through = [stack for stack in found if "vdso" in stack[2:]]
    assert len(through) > 20
    assert {stack[-1] for stack in through} == {"_start"}


@pytest.mark.parametrize("flags", [[], ["-fuse-ld=lld"]])
def test_plt_stubs(flags):
    stub = "pthread_getconcurrency@plt"
    assert shapes(recorded_stacks(program(*flags), "plt"), stub) == [[stub, "plt", *START]]


@x86_only
def test_generated_code_with_a_frame_pointer():
    assert shapes(recorded_stacks(program(FRAME_POINTERS), "jit")) == \
        [["leaf", "[unknown]", "jit", *START]]


def test_a_thread_is_whole_at_its_clone():
    [shape] = shapes(recorded_stacks(program(), "threads", 100))
    assert shape[:3] == ["leaf", "mid", "in_thread"]
    assert len(shape) == 5 and TRUNCATED not in shape


def test_the_dynamic_linker_is_whole_at_its_entry():
    found = recorded_stacks("sh", "-c", "for i in $(seq 300); do /bin/true; done")
    assert share_whole(found) > 0.9


@needs_root
def test_kernel_frames_come_before_the_user_stack():
    found = recorded_stacks(program(), "kernel", event="cpu-clock")
    in_syscall = [stack for stack in found if any(name.endswith("sys_getppid") for name in stack)]
    assert in_syscall
    for stack in in_syscall:
        assert stack[-6].endswith("getppid") and stack[-5:-3] == ["kernel", "main"]


@pytest.mark.parametrize("recorder", [["perf"], [PROFILER]])
def test_stack_copies_in_a_file_are_unwound_by_the_reader(recorder):
    run(*recorder, "record", "-o", "perf.data", "-e", "cpu-clock:u", "-F", 1000,
        "--call-graph", "dwarf,4096", program(), "deep", 5)
    assert shapes(stacks("--no-inline")) == [["leaf", *["recurse"] * 5, "deep", *START]]


@pytest.mark.parametrize("command", [
    ["/usr/bin/python3", ROOT / "tests/bench/workloads/pymix.py", 60],
    ["g++", "-O2", "-c", ROOT / "tests/bench/workloads/heavy.cpp"],
], ids=["python", "g++"])
def test_real_programs_are_whole(command):
    assert share_whole(recorded_stacks(*command, mode=("-g", "-F", 500))) >= 0.99
