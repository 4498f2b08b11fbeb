"""What a user does with a program of their own, on every system."""
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import PROFILER, report_rows, run, shares, stacks, written

# Leaving out the kernel saves reading its symbols, which takes a guest seconds.
RECORD = "record", "-F", 500, "--all-user"
ARM64 = "arm64", "arm64-16k"


def work(guest, *flags):
    protection = ["-mbranch-protection=standard"] * (guest.name in ARM64)
    return guest.build("guest-work.c", "-fomit-frame-pointer", *protection, *flags)


def stacks_through(function):
    """The stacks that have `function`, from it outwards. There must be plenty."""
    found = [stack[stack.index(function):] for stack in stacks() if function in stack]
    assert len(found) >= 20
    return found


@pytest.mark.on("5.10", "6.1", *ARM64)
def test_record_report_annotate_and_browse(guest):
    said = guest.profiler(*RECORD, "-g", work(guest), "compute").stderr
    assert "warning" not in said
    top = report_rows("dso,symbol")[0]
    assert top.keys == ("guest-work", "[.] leaf") and top.percent > 50
    for stack in stacks_through("leaf"):
        assert stack[:4] == ["leaf", "middle", "compute", "main"] and stack[-1] == "_start"

    listing = guest.profiler("annotate", "--stdio", "leaf").stdout
    assert "the hot line" in listing and re.search(r"\bret\b", listing)
    assert sum(map(float, re.findall(r"(?m)^ *([\d.]+) : +[0-9a-f]+:", listing))) > 99

    with guest.terminal("report") as browser:
        browser.shows(r"guest-work +\[\.\] leaf", steady=False)
        browser.press("/", "leaf", "Enter", "a").shows("the hot line", steady=False)


@pytest.mark.on("arm64")
def test_frame_pointers_do_not_skip_the_caller_of_a_leaf(guest):
    guest.profiler(*RECORD, "--call-graph", "fp", work(guest, "-fno-omit-frame-pointer"), "compute")
    for stack in stacks_through("leaf"):
        assert stack[:4] == ["leaf", "middle", "compute", "main"]


@pytest.mark.on(*ARM64)
def test_the_vdso_keeps_its_caller(guest):
    guest.profiler(*RECORD, "-g", work(guest), "time")
    in_vdso = stacks("--dsos", "[vdso]")
    assert len(in_vdso) >= 20
    for stack in in_vdso:
        called = stack[:stack.index("tell_time")]
        assert called[-2] == "__kernel_clock_gettime" and "clock_gettime" in called[-1], stack
        assert stack[-1] == "_start"


@pytest.mark.on("arm64-16k")
def test_a_stack_passes_a_signal_handler(guest):
    guest.profiler(*RECORD, "-g", work(guest), "signal")
    for stack in stacks_through("leaf"):
        assert stack[:3] == ["leaf", "middle", "handler"]
        assert "take_signal" in stack and stack[-1] == "_start"


@pytest.mark.on("5.10", "arm64")
def test_probes_give_arguments_and_results(guest):
    program = work(guest, "-fpatchable-function-entry=2")
    guest.undo.append("profiler probe -d '*'")
    guest.profiler("probe", "-x", program, "middle rounds label:string")
    guest.profiler("probe", "-x", program, "middle%return $retval:s32")
    guest.profiler("record", "-g", "-e", "probe_guest:*", program, "once")
    text = guest.profiler("script").stdout
    assert text.count('rounds=7 label_string="A label"') == text.count("=72") == 1
    assert len(stacks()) == 2 and stacks()[0][:3] == ["middle", "once", "main"]


@pytest.mark.on("5.10", "arm64")
def test_top_and_time_off_cpu(guest):
    assert "leaf" in guest.profiler("top", "--stdio", *RECORD[1:], work(guest), "compute").stdout
    guest.profiler("record", "--off-cpu", "sleep", 0.3)
    assert any("do_nanosleep" in stack for stack in stacks())


@pytest.mark.on("5.10")
def test_calls_are_traced(guest):
    assert 'middle(7, "A label")' in \
        guest.profiler("calls", "-a", work(guest, "-pg", "-fno-omit-frame-pointer"), "once").stdout


@pytest.mark.on("arm64")
def test_a_recording_is_read_on_another_architecture(guest):
    guest.profiler(*RECORD, "-g", work(guest), "compute")
    share = shares("symbol")["leaf"]
    guest.get("perf.data")
    guest.shell(f"tar -c {guest.folder}/guest-work >files.tar")
    run("tar", "-xf", guest.get("files.tar"))
    for reader in "perf", PROFILER:
        report = run(reader, "report", "--stdio", "--no-children", "--symfs", ".").stdout
        assert re.search(rf"{share:.2f}% .* leaf", report)


@pytest.mark.on("5.10", "arm64")
def test_spans_markers_and_system_calls(guest):
    # The header suits any architecture, but the cross-compiler does not look where it is.
    for header in Path("/usr/include").glob("*/sys/sdt*.h"):
        shutil.copy(header, ".")
    program = guest.build(written("naps.c", """#include <unistd.h>
        #include "sdt.h"
        volatile int sink;
        __attribute__((noipa)) int nap(int ms) { return usleep(ms * 1000); }
        __attribute__((noipa)) int down(int n) { return n ? sink = down(n - 1) + 1 : 0; }
        int main(void) {
            STAP_PROBE2(naps, start, "A label", sink - 3);
            nap(50);
            down(2);
            STAP_PROBE(naps, end);
        }"""))
    guest.profiler(*RECORD, "--span", "nap", "--span", "down", "--span",
                   "sdt_naps:start,sdt_naps:end", program)
    nap, down, whole = json.loads(guest.profiler("report", "--spans", "--json").stdout)["spans"]
    assert [span["arguments"] for span in down["slowest"]] == ["n=2", "n=1", "n=0"]
    assert [span["arguments"] for span in nap["slowest"] + whole["slowest"]] == \
        ["ms=50", 'arg1="A label" arg2=-3']
    assert whole["total"] > nap["total"] >= 50e6
    assert guest.profiler("probe", "-l", "profiler_pid*:*").stdout == ""
    assert re.search(r"naps/\d+ clock_nanosleep\(which_clock: 0, .* = 0\n",
                     guest.profiler("trace", "-e", "clock_nanosleep", program).stderr)


@pytest.mark.on("arm64")
def test_the_heap(guest):
    program = guest.build("heap.c", "-D_GNU_SOURCE", "-fno-builtin", "-fno-ipa-cp",
                          "-fomit-frame-pointer")
    guest.profiler("record", "--heap=1", "--all-user", "-F", 99, program, "phases")
    folded = guest.profiler("export", "--format", "folded", "-e", "heap-leaked").stdout
    assert re.fullmatch(r"heap;_start;.*;main;phases;leak 3000\n", folded)
