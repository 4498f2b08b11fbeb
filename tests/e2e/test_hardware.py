"""Branches and memory accesses. No test machine has the counters, so most samples are made up."""
import json
import os
import re
import struct
from collections import Counter

import pytest

from harness import PROFILER, SHARED, build, needs_shared, profiler, refusal, report_rows, run
from harness import written
from perfdata import (ADDR, BRANCH_STACK, DATA_SRC, IDENTIFIER, IP, PERIOD, TID, TIME, USER,
                      WEIGHT_STRUCT, Event)
from scene import BASE, Scene

BASICS = IDENTIFIER | IP | TID | TIME | PERIOD
MISSED, FORESEEN = 1, 2
LOAD, STORE, L1_HIT, L3_HIT, HITM = 2, 4, 0xa << 5, 0x42 << 5, 0x10 << 19


def add_sample(scene, ip, tid, fields):
    head = scene.words([10, ip]) + struct.pack("II", 100, tid) + scene.words([scene.tick(None)])
    scene.add(9, head + scene.words(fields), USER)


def branching(*stacks, binary=None, kinds=8):
    """Each stack is a list of (from, to, flags, cycles), the latest first."""
    scene = Scene([Event("cycles", BASICS | BRANCH_STACK, type=0, branch_type=kinds)])
    scene.load(binary=binary)
    for stack in stacks:
        entries = [(scene.at.get(source, source), scene.at.get(target, target), flags | cycles << 4)
                   for source, target, flags, cycles in stack]
        add_sample(scene, entries[0][1], 100,
                   [1000, len(entries), *(word for entry in entries for word in entry)])
    scene.write()
    return scene


def rows(program, *flags):
    text = run(program, "report", "--stdio", "-n", "-t", "\t", *flags).stdout
    return Counter(tuple(cell.strip() for cell in line.split("\t"))
                   for line in text.splitlines() if line and not line.startswith("#"))


def test_branches_read_as_in_perf():
    branching(*[[("parse", "lex", FORESEEN, 3), ("main", "parse", MISSED, 20)]] * 3,
              [("emit", "hash", FORESEEN, 0), ("parse", "lex", MISSED, 3)])
    assert rows(PROFILER, "-b") == rows("perf", "-b")
    assert {(*row.keys, row.samples) for row in report_rows("dso_to,mispredict,in_tx", "-b")} == \
        {("named", "N", ".", 4), ("named", "Y", ".", 4)}
    event, = json.loads(profiler("report", "-b", "--json", "-s", "symbol_to,cycles",
                                 "--where", "mispredict=Y").stdout)["events"]
    assert [(row["symbol_to"], row["cycles"], row["self"]) for row in event["rows"]] == \
        [("parse", 20, 3), ("lex", 3, 1)]
    assert {row.keys[0].split(":")[0] for row in report_rows("srcline_to", "-b")} == {"named.c"}
    assert "[.] lex,4,4," in profiler("diff", "--branch-stack", "-t,", "-s", "symbol_to",
                                      "perf.data", "perf.data").stdout


def test_repeats_of_a_branch_keep_their_thread_and_their_maps():
    scene = Scene([Event("cycles", BASICS | BRANCH_STACK, type=0, branch_type=8)]).load()
    loop = [1000, 5, *[scene.at["parse"], scene.at["lex"], FORESEEN] * 5]
    for tid in 100, 101, 100:
        add_sample(scene, scene.at["lex"], tid, loop)
    scene.mmap("/lib/later.so", BASE, 0x10000)
    add_sample(scene, scene.at["lex"], 100, loop)
    scene.write()
    assert {(row.keys[0].split(":")[0], row.keys[1], row.samples)
            for row in report_rows("tid,dso_to", "-b")} == \
        {("100", "named", 10), ("101", "named", 5), ("100", "later.so", 5)}


def test_branches_are_not_the_callers_that_own_code_needs():
    branching([("parse", "lex", FORESEEN, 3)])
    assert "record with -g" in refusal("report", "--own-code")


def test_script_prints_branches_as_autofdo_and_bolt_read_them():
    scene = branching([("parse", "lex", FORESEEN | 4 << 20, 3), ("main", "parse", MISSED, 20)])
    assert profiler("script", "-F", "pid,ip,brstack").stdout.split() == [
        "100", f"{scene.at['lex']:x}",
        f"{scene.at['parse']:#x}/{scene.at['lex']:#x}/P/-/-/3/CALL/-",
        f"{scene.at['main']:#x}/{scene.at['parse']:#x}/M/-/-/20//-"]
    assert profiler("script", "-F", "brstacksym").stdout.startswith("parse+0x4/lex+0x4/P/")
    assert f" {scene.at['lex'] - BASE:#x} ({scene.binary})/P" in \
        profiler("script", "-F", "brstackoff,dso").stdout.replace("/0x", "/ 0x")


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="hardware: the program is x86's")
def test_annotate_says_how_often_each_jump_is_taken():
    binary = build(written("jumps.s", """.text; .globl main; .type main, @function
        main: test %edi, %edi; first: je out; inc %eax; second: jne main; out: ret
        .size main, .-main; .section .note.GNU-stack"""), "-pie")
    at = {name: address - 4 for name, address in Scene().load(binary=binary).at.items()}
    run("objcopy", "-Nfirst", "-Nsecond", "-Nout", binary)
    loop = at["second"], at["main"], FORESEEN, 1
    branching([(at["first"], at["out"], MISSED, 1), *[loop] * 4], binary=binary)
    text = profiler("annotate", "--stdio", "main").stdout
    assert re.search(r"je .*# taken 25.0% of 4, mispredicted 100.0%", text)
    assert re.search(r"jne .*# taken 100.0% of 3, mispredicted 0.0%", text)
    branching([loop] * 4, binary=binary, kinds=16)  # calls only
    assert "taken" not in profiler("annotate", "--stdio", "main").stdout


COUNTERS = """#include <pthread.h>
#include <string.h>
_Alignas(64) volatile long apart[8], together[8], constant[8];
char pages[40 << 12];
static void *count(void *slot) { for (int i = 0; i < 50; i++) apart[(long)slot]++; return 0; }
int main(void) {
    pthread_t other;
    pthread_create(&other, 0, count, (void *)1);
    count(0);
    memset(pages, 1, sizeof(pages));
    return pthread_join(other, 0);
}"""


def accesses(*samples):
    """Each is (tid, variable, offset, source, latency)."""
    scene = Scene([Event("mem", BASICS | ADDR | WEIGHT_STRUCT | DATA_SRC, type=4)])
    scene.load(binary=build(written("counters.c", COUNTERS), "-pie", "-fPIE"))
    for tid, variable, offset, source, latency in samples:
        add_sample(scene, scene.at["main"], tid,
                   [scene.at[variable] - 4 + offset, 1000, latency, source])
    scene.write()


def test_accesses_are_weighed_by_latency_as_in_perf():
    accesses((100, "apart", 8, LOAD | L3_HIT | HITM, 300),
             *[(100, "together", 0, LOAD | L1_HIT, 50)] * 2)
    keys = "--mem-mode", "-s", "local_weight,mem,sym,snoop,tlb,locked"
    assert rows(PROFILER, *keys) == rows("perf", *keys)
    found = report_rows("symbol_daddr,dso_daddr", "--mem-mode")
    assert [(row.percent, row.keys) for row in found] == \
        [(75, ("[.] apart+0x8", "counters")), (25, ("[.] together+0x0", "counters"))]
    assert "Local Weight  Memory access" in profiler("mem", "report", "--stdio").stdout
    assert "|OP LOAD|LVL L3 hit|SNP HitM|" in profiler("script", "-F", "addr,data_src").stdout


def test_false_sharing_is_told_from_true():
    accesses((100, "apart", 0, STORE, 0), (101, "apart", 8, LOAD | L3_HIT | HITM, 699),
             (100, "together", 16, STORE, 0), (101, "together", 16, LOAD, 99),
             (100, "constant", 0, LOAD, 100), (101, "constant", 8, LOAD, 100))
    text = profiler("c2c", "report").stdout
    assert re.findall(r"# ([\d.]+)% +\[\.\] (\w+)\+0x0 +is shared (\w+) by 2", text) == \
        [("70.00", "apart", "falsely"), ("10.00", "together", "truly")]
    assert re.search(r"0x08 +101:\S+ +LOAD +\[\.\] apart\+0x8 +\[\.\] main +counters.c:\d+", text)


@pytest.fixture
def counters():
    binary = build(written("counters.c", COUNTERS), "-no-pie")
    return binary, int(re.search(r"(\w+) B apart", run("nm", binary).stdout)[1], 16)


def test_breakpoints_find_false_sharing_in_a_real_program(counters):
    binary, apart = counters
    result = profiler("record", "-d", "-e", f"mem:{apart:#x}/8:w:u,mem:{apart + 8:#x}/8:w:u",
                      binary, status=None)
    if result.returncode and "cannot open" in result.stderr and "not supported" in result.stderr:
        pytest.skip("hardware: no breakpoints")
    assert [(row.samples, *row.keys) for row in report_rows("symbol_daddr")] == \
        [(50, "[.] apart+0x0"), (50, "[.] apart+0x8")]


def test_page_faults_have_data_symbols(counters):
    profiler("record", "-d", "-c", "1", "-e", "page-faults", counters[0])
    found = [row.keys for row in report_rows("symbol_daddr,dso_daddr,symbol", "--mem-mode")]
    assert sum(keys[0].startswith("[.] pages+") and keys[1] == "counters" for keys in found) >= 39
    assert "[stack]" in {keys[1] for keys in found}


def opened(program, *flags, **options):
    """The fields that a recorder asks for, of the first event that is no mere probe."""
    run("strace", "-fv", "-e", "trace=perf_event_open", "-o", "calls", program, "record", *flags,
        "true", status=None, **options)
    return [dict(re.findall(r"(\w+)=([^,]+)", line)) for line in open("calls")]


@pytest.mark.parametrize("flags", [["-b"], ["-j", "any_call,u,save_type"],
                                   ["--call-graph", "lbr"]], ids=" ".join)
def test_branches_are_asked_for_as_perf_does(flags):
    ours, perfs = (next(set(call["branch_sample_type"].split("|")) - {"PERF_SAMPLE_BRANCH_HW_INDEX"}
                        for call in opened(program, "-e", "task-clock", *flags)
                        if "BRANCH_STACK" in call.get("sample_type", ""))
                   for program in (PROFILER, "perf"))
    assert ours == perfs
    assert "this machine does not record" in refusal("record", "-e", "task-clock", *flags, "true")


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="hardware: the names are Intel's")
@pytest.mark.parametrize("flags", [["-e", "br_misp_retired.conditional:u"],
                                   ["--pfm-events", "BR_MISP_RETIRED:CONDITIONAL:u"]])
def test_vendors_names_become_raw_codes(flags):
    calls = opened(PROFILER, *flags, env={**os.environ, "LIBPFM_FORCE_PMU": "skl"})
    assert any(int(call["config"], 16) & 0xffff == 0x01c5 and call["exclude_kernel"] == "1"
               for call in calls if call.get("type") == "PERF_TYPE_RAW")


def test_what_a_recording_lacks_is_named():
    Scene().load().stack("lex").write()
    assert "record with -b" in refusal("report", "--stdio", "-b")
    assert "record with -d" in refusal("report", "--stdio", "--mem-mode")


@needs_shared
@pytest.mark.parametrize("name, flags", [
    ("quipper-branch-4.14", ["-b", "-s", "comm,mispredict"]),
    ("quipper-raw_callgraph_branch-3.4", ["-b", "-g", "none", "-s", "comm,mispredict"]),
    ("quipper-weight_struct", ["--mem-mode", "-s", "local_weight,snoop,tlb,locked,blocked"])])
def test_public_recordings_read_as_in_perf(name, flags):
    flags = *flags, "-f", "--no-children", "-i", SHARED / "recordings" / name
    assert rows(PROFILER, *flags) == rows("perf", *flags)
