"""Stacks through code without CFI, fibers and blocked threads are whole, and skip no caller."""
import platform
import re
from pathlib import Path

import pytest

from external import conda
from harness import build, needs_root, profiler, run, stacks, written
from perfdata import CONTEXT_KERNEL, CONTEXT_USER, Recording
from recording import wait_until, waiting
from test_stacks import (FRAME_POINTERS, NO_CFI, START, TRUNCATED, program, recorded_stacks, shapes,
                         share_whole)

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="hardware: needs x86-64")


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """With frame pointers, which are what would skip a caller or lead to another stack."""
    return build("odd-frames.c", "-fno-optimize-sibling-calls", "-fno-stack-clash-protection",
                 FRAME_POINTERS, output=tmp_path_factory.mktemp("odd") / "odd-frames")


@pytest.mark.parametrize("cc, flags", [("gcc", []), ("clang", ["-Os"])])
def test_a_program_with_neither_cfi_nor_frame_pointers(cc, flags):
    assert shapes(recorded_stacks(program(*NO_CFI, *flags, cc=cc), "deep", 3)) == \
        [["leaf", *["recurse"] * 3, "deep", *START]]


@pytest.mark.parametrize("cc, flags", [("gcc", ["-mforce-drap"]),
                                       ("i686-linux-gnu-gcc", ["-static"])])
def test_the_same_through_a_realigned_frame(cc, flags):
    assert shapes(recorded_stacks(program(*NO_CFI, *flags, cc=cc), "realigned")) == \
        [["leaf", "mid", "realigned", *START]]


def test_a_leaf_in_assembly(odd):
    assert shapes(recorded_stacks(odd, "pushing_leaf"), "pushing_leaf") == \
        [["pushing_leaf", "caller", *START]]


@pytest.mark.parametrize("name", ["pushing", "realigning", "miscounting", "spilling", "denying",
                                  "omitting", "overcounting"])
def test_a_caller_in_assembly(odd, name):
    assert shapes(recorded_stacks(odd, name)) == [["leaf", name, "caller", *START]]


@pytest.mark.parametrize("name", ["trusting", "trusting_by_cfi"])
def test_a_frame_that_rests_on_a_scratch_register(odd, name):
    assert shapes(recorded_stacks(odd, name), "helper") == [["helper", name, "caller", *START]]


@pytest.mark.parametrize("name", ["resuming", "jumping"])
def test_a_jump_to_another_context(name):
    binary = build("odd-frames.c", "-fno-optimize-sibling-calls")
    assert shapes(recorded_stacks(binary, name), name) == [[name, "caller", *START]]


@pytest.mark.parametrize("name", ["throwing", "landing"])
def test_an_exception_invents_no_caller(odd, name):
    found = shapes(recorded_stacks(odd, name), name)
    assert [name, TRUNCATED] in found
    assert {shape[1] for shape in found} <= {"caller", TRUNCATED}


def test_libunwind_follows_cfi_that_branches(odd):
    """Our own evaluator knows no branches: tests/unit/unwind.c shows that."""
    assert shapes(recorded_stacks(odd, "branching")) == [["leaf", "branching", "caller", *START]]


@pytest.mark.parametrize("name, root", [
    ("make_context", ["__start_context"]),
    ("start_by_call", ["start_by_call"]),
    ("start_with_finish", ["start_with_finish"]),
    ("start_with_sentinel", []),
])
def test_a_fiber_is_whole_at_its_entry(odd, name, root):
    assert shapes(recorded_stacks(odd, name)) == [["leaf", "task", *root]]


def test_generated_code_without_a_frame_pointer(odd):
    found = [stack for stack in recorded_stacks(odd, "generated_frame") if stack[0] == "leaf"]
    assert shapes(found) == [["leaf", "[unknown]", "caller", "generate", *START]]
    assert shapes(recorded_stacks(odd, "generated_leaf"), "[unknown]") == \
        [["[unknown]", "caller", "generate", *START]]


def test_generated_code_that_can_no_longer_be_read(odd):
    late = ("--call-graph", "dwarf,2048")
    assert shapes(recorded_stacks(odd, "trampoline", mode=late)) == \
        [["leaf", "[unknown]", "caller", "generate", *START]]
    assert shapes(recorded_stacks(odd, "generated_leaf", mode=late), "[unknown]") == \
        [["[unknown]", TRUNCATED]]


@pytest.mark.parametrize("mode", [["-g"], ["--call-graph", "dwarf,2048"]])
def test_generated_code_with_only_a_map_skips_no_caller(mode):
    done = profiler("record", "-e", "cpu-clock:u", "-F", 4000, *mode, build("jit-frames.c"))
    found = stacks("--no-inline")
    Path(done.stdout.strip()).unlink()
    callers = dict(inner="unframed", unframed="middle", framed="middle", bare="middle",
                   middle="top", top="stub", stub="main")
    calls = {call for stack in found for call in zip(stack, stack[1:])
             if call[0] in callers and call[1] != TRUNCATED}
    assert calls == set(callers.items())
    assert share_whole(found) > 0.7


def test_generated_code_with_only_a_map_takes_no_caller_from_an_earlier_call():
    done = profiler("record", "-e", "cpu-clock:u", "--call-graph", "dwarf,2048",
                    build("jit-stale.c"))
    text = profiler("script", "-F", "ip,sym").stdout
    path, direct = done.stdout.split()
    Path(path).unlink()
    callers = re.findall(rf"^\s+{int(direct, 16):x} work\n\s+\w+ (.*)", text, re.MULTILINE)
    assert callers and set(callers) <= {"top", TRUNCATED}


@pytest.mark.extended
def test_the_trampolines_of_python():
    script = written("fib.py", "def fib(n):\n  return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
                     "fib(31)\n")
    found = recorded_stacks(conda("python=3.12") / "bin/python", "-X", "perf", script,
                            mode=("-g", "--no-language-frames"))
    assert share_whole(found) > 0.98
    assert any(name.startswith("py::fib") for stack in found for name in stack)


@pytest.mark.parametrize("flags", [["-static"], ["-static", "-s"], []],
                         ids=["static", "stripped", "shared"])
def test_musl(flags):
    found = recorded_stacks(build("libc-calls.c", *flags, cc="musl-gcc"))
    assert share_whole(found) > 0.95
    if "-s" not in flags:
        assert sum("work" in stack for stack in found) > 0.95 * len(found)
        assert any(stack[-1] == "_start" and "main" in stack for stack in found)


def test_the_signal_trampoline_of_musl():
    binary = build("odd-frames.c", "-static", "-fno-optimize-sibling-calls", "-Dmakecontext(...)=",
                   "-Dgetcontext(x)=", "-Dsetcontext(x)=", cc="musl-gcc")
    [shape] = shapes(recorded_stacks(binary, "interrupted"))
    assert shape == ["leaf", "task", "on_signal", "__restore_rt", "interrupted", "main", "libc",
                     "_start"]


def test_cfi_after_a_terminator_in_the_middle_of_its_section():
    """As BOLT leaves it. The function is one whose instructions do not give its frame away."""
    written("order.ld", "SECTIONS { .eh_frame_hdr : { *(.eh_frame_hdr) } } INSERT AFTER .eh_frame;")
    binary = program("-fno-pie", "-no-pie", "-mforce-drap", "-Wl,-T,order.ld")
    listing = run("readelf", "-SW", binary).stdout.split(" .eh_frame ")[1].split()
    image, first = bytearray(binary.read_bytes()), int(listing[2], 16)
    second = first + 4 + int.from_bytes(image[first:first + 4], "little")
    image[second:second + 4] = bytes(4)
    binary.write_bytes(image)
    assert shapes(recorded_stacks(binary, "realigned")) == [["leaf", "mid", "realigned", *START]]


@needs_root
def test_threads_that_were_blocked_below_alloca(odd):
    with waiting(odd, "block") as workload:
        tasks = Path(f"/proc/{workload.pid}/task")
        wait_until(lambda: all((task / "syscall").read_text().startswith("0 ")
                               for task in tasks.iterdir()))
        profiler("record", "--off-cpu", "-p", workload.pid, "true")
    ours = {"await", "await_after_call", "await_by_pointer", "earlier", "measure", "decoy",
            "sleeper", "ambiguous", "block", "main", "await_among_old_frames", "successor",
            "predecessor", "dispatch", TRUNCATED}
    assert {tuple(name for name in stack if name in ours) for stack in stacks("--no-inline")} == {
        ("await", "sleeper", "block", "main"), ("await", "sleeper"), ("await_after_call",),
        ("await_by_pointer", TRUNCATED), ("await_among_old_frames", "successor", "dispatch")}


@pytest.mark.parametrize("recorder", ["perf", "profiler"])
def test_a_chain_that_the_kernel_cut_is_marked(recorder):
    record = ["record", "-o", "perf.data", "-e", "cpu-clock:u", "-F", 1000, "--call-graph", "fp",
              program(FRAME_POINTERS), "deep", 1000]
    if recorder == "perf":
        run("perf", *record)
    else:
        profiler(*record)
    assert {shape[-1] for shape in shapes(stacks("--no-inline"))} == {TRUNCATED}


def test_the_kernel_calls_no_user_code_in_a_precise_sample():
    recording = Recording()
    recording.sample(0x1000, chain=[CONTEXT_KERNEL, 2**64 - 2**20, CONTEXT_USER, 0x1004, 0x2000])
    recording.write()
    assert profiler("script", "-F", "ip").stdout.split() == ["1000", "2000"]
