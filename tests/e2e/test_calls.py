"""The commands of `profiler calls`, their filters, and calls.data."""
import json
import os
import re
import struct
from pathlib import Path

import pytest

from harness import ROOT, profiler, refusal
from recording import ordinary_user
from tracing import (WITH_ARGUMENTS, WITHOUT_ARGUMENTS, call_counts, instrumented, needs_x86,
                     report, snippet, threads_of, traced, tree)

VERSION_1 = ROOT / "tests" / "fuzz" / "seeds" / "calls-data" / "version-1"
TREE = tree("""
    main() {
      quick() {
        leaf();
      }
      slow() {
        usleep();
        quick() {
          leaf();
        }
      }
    }
""")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return instrumented("tree.c", output=tmp_path_factory.mktemp("tree") / "tree")


@needs_x86
@pytest.mark.parametrize("how", [*WITH_ARGUMENTS, *WITHOUT_ARGUMENTS,
                                 "gcc -fpatchable-function-entry=5 -no-pie -fcf-protection",
                                 "gcc -fpatchable-function-entry=7,2",
                                 "clang -fpatchable-function-entry=8 -Wl,-z,now"])
def test_every_kind_of_instrumentation(how):
    assert traced(instrumented("tree.c", how=how)) == [TREE]
    assert os.listdir() == ["tree"]


@needs_x86
def test_layout_is_uftraces(program):
    lines = profiler("calls", "-a", "-F", "leaf", "--srcline", "-f", "+module", program).stdout
    assert re.match(r"# DURATION     TID        MODULE NAME   FUNCTION \[SOURCE\]\n"
                    r" [ \d]{3}\.\d{3} [um]s \[[ \d]{6,7}\]             tree "
                    r"\| leaf\(1\) = 2; /\* tree.c:6 \*/\n", lines)


@needs_x86
@pytest.mark.parametrize("flags, expected", [
    ("-F quick", "quick() {|  leaf();|}|quick() {|  leaf();|}"),
    ("-F slow -N quick", "slow() {|  usleep();|}"),
    ("-N slow -F leaf", "leaf();"),
    ("-D 2", "main() {|  quick();|  slow();|}"),
    ("-F ^sl -D 2 --no-libcall", "slow() {|  quick();|}"),
    ("-F lea", ""),
    ("-L ree.c", ""),
])
def test_filters_agree_when_recording_and_replaying(program, flags, expected):
    expected = [expected.split("|")] if expected else []
    profiler("calls", "record", program)
    assert threads_of(profiler("calls", *flags.split(), program).stdout) == expected
    assert threads_of(profiler("calls", "replay", *flags.split()).stdout) == expected


@needs_x86
def test_time_filter_and_report(program):
    slow = [["main() {", "  slow() {", "    usleep();", "  }", "}"]]
    assert traced("-t", "290ms", program, "10", status=10) == slow
    profiler("calls", "record", program, "10", status=10)
    assert traced("replay", "-t", "290ms") == slow

    rows = report()
    assert list(rows)[:3] == ["main", "slow", "usleep"]
    assert list(report("-s", "self"))[0] == "usleep"
    assert rows["usleep"][0] == rows["usleep"][1] > 299e6
    assert sum(own for _, own, _ in rows.values()) == pytest.approx(rows["main"][0], rel=1e-4)
    counts = list(call_counts("-s", "call,func").items())
    assert counts[:2] == [("leaf", 2), ("quick", 2)] and ("main", 1) in counts
    assert counts[2:] == sorted(counts[2:])


@needs_x86
def test_time_filter_keeps_short_calls_out_of_the_file():
    profiler("calls", "record", "-t", "1s", instrumented("flow.c"), "busy_threads")
    assert os.path.getsize("calls.data") < 100_000


@needs_x86
def test_recording_needs_no_binary_and_keeps_the_one_before():
    program = instrumented("tree.c")
    profiler("calls", "record", program)
    profiler("calls", "record", "-D", "1", program)
    program.unlink()
    assert "cannot run" in refusal("calls", "record", program)
    assert traced("replay") == [["main();"]]
    assert traced("replay", "-d", "calls.data.old") == [TREE]
    assert sorted(os.listdir()) == ["calls.data", "calls.data.old"]


@needs_x86
def test_a_copy_of_the_profiler_works_for_an_ordinary_user():
    with ordinary_user() as as_user:
        assert threads_of(as_user("calls", instrumented("tree.c")).stdout) == [TREE]


@needs_x86
@pytest.mark.parametrize("flags, words", [
    ([], ["not instrumented", "-pg", "-fpatchable-function-entry=5", "-finstrument-functions"]),
    (["-static", "-pg"], ["static"]),
])
def test_program_that_cannot_be_traced(flags, words):
    message = refusal("calls", instrumented("tree.c", *flags, how="gcc"))
    assert all(word in message for word in [*words, "profiler probe"])


@needs_x86
@pytest.mark.parametrize("nops", ["3", "6,2"])
def test_too_few_no_ops(nops):
    result = profiler("calls", instrumented("tree.c", how=f"gcc -fpatchable-function-entry={nops}"))
    assert "4 functions are not traced" in result.stderr


@needs_x86
def test_names_stay_text():
    program = instrumented("tree.c", output="a\033[1mb")
    profiler("calls", "record", program)
    for command in ["replay", "-f", "task,module"], ["dump", "--chrome"]:
        text = profiler("calls", *command).stdout
        assert "\033" not in text and "\\x1b[1mb" in text


@pytest.mark.parametrize("argv, message", [
    ([], "name a program"),
    (["replay"], "profiler calls record"),
    (["replay", "-d", __file__], "not a recording of calls"),
    (["replay", "-a"], "unknown option '-a'"),
    (["replay", "-f", "modul"], "did you mean 'module'"),
    (["report", "-s", "size"], "total, self"),
    (["dump", "-d", VERSION_1], "--chrome"),
    (["-F", "a(", "true"], "not a regular expression"),
    (["-A", "f@arg1/s", "true"], "types come from DWARF"),
    (["-D", "0", "true"], "at least 1"),
    (["-t", "soon", "true"], "soon"),
])
def test_refusals(argv, message):
    assert message in refusal("calls", *argv)


def test_version_1_stays_readable():
    assert traced("replay", "-d", VERSION_1, "--srcline") == [tree("""
        use("./libtax.so") { /* host.c:31 */
          load("./libtax.so") { /* host.c:26 */
            dlopen("./libtax.so", RTLD_LAZY) {
              setup() { /* tax.c:16 */
                rate("", 0) = 1; /* tax.c:6 */
              }
            } = PTR;
          } = PTR;
          dlsym(PTR, "entry") = PTR;
          total(250) { /* tax.c:11 */
            rate("food", 2) = 7; /* tax.c:6 */
          } = 267;
          dlclose(PTR) = 0;
        }
    """)]


def test_chrome_dump():
    events = json.loads(profiler("calls", "dump", "--chrome", "-d", VERSION_1, "-F",
                                 "total").stdout)["traceEvents"]
    assert [(event["ph"], event["name"], event["args"]) for event in events] == [
        ("M", "process_name", {"name": "host"}), ("M", "thread_name", {"name": "host"}),
        ("B", "total", {"arguments": "(250)"}), ("B", "rate", {"arguments": '("food", 2)'}),
        ("E", "rate", {"retval": "7"}), ("E", "total", {"retval": "267"})]
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)


def test_later_version_is_refused():
    contents = VERSION_1.read_bytes()
    Path("calls.data").write_bytes(contents[:8] + struct.pack("<I", 2) + contents[12:])
    assert "has format 2" in refusal("calls", "replay")


def test_file_cut_short_gives_every_whole_event():
    Path("calls.data").write_bytes(VERSION_1.read_bytes()[:-20])
    result = profiler("calls", "replay")
    assert result.stderr.count("warning") == 1 and "cut short" in result.stderr
    assert threads_of(result.stdout)[0][-1] == "  dlclose(PTR) = 0;"


def test_lost_events_are_reported():
    Path("calls.data").write_bytes(VERSION_1.read_bytes()[:-8] + struct.pack("<Q", 3))
    assert "3 events were lost" in profiler("calls", "report").stderr


def test_a_run_that_traces_nothing_leaves_earlier_recordings_alone():
    for name in "calls.data", "calls.data.old":
        Path(name).write_text(name)
    assert "not instrumented" in refusal("calls", "record", "true")
    assert {path.name: path.read_text() for path in Path().iterdir()} == \
        {"calls.data": "calls.data", "calls.data.old": "calls.data.old"}


def test_a_command_of_uftrace_is_not_run_as_a_program():
    assert "'graph' is not supported" in refusal("calls", "graph")
    assert "'replay' goes before" in refusal("calls", "-d", "x", "replay")
    assert "not supported" not in profiler("calls", "--", "graph", status=None).stderr


def test_the_mean_least_and_most_time_of_a_call():
    program = snippet("naps.c", """#include <unistd.h>
        void nap(int ms) { usleep(1000 * ms); }
        int main(void) { nap(1); nap(30); }""", "-O0")
    profiler("calls", "record", program)
    lines = profiler("calls", "report", "--avg-total", "-s", "total_max").stdout.splitlines()
    assert lines[0].endswith("Total avg   Total min   Total max  Function")
    [row] = [line for line in lines if line.endswith(" nap")]
    total, _, mean, least, most = (float(number) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit]
                                   for number, unit in re.findall(r"([\d.]+) +(us|ms|s) ", row))
    assert 1 <= least <= most and most >= 30
    assert [least + most, 2 * mean] == pytest.approx([total, total], rel=0.01)
