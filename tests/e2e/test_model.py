"""Metrics, attributes, durations and columns, as report shows them."""
import csv
import json
import re

import pytest

from harness import build, needs_root, profiler, refusal, report_rows, run
from perfdata import BRANCH_CALL_STACK, CPU, USUAL, Event
from scene import Scene, usual_scene

SECOND = 10**9
WAITS = dict(name="offcpu-time", config=3)


def events(*flags):
    document = json.loads(profiler("report", "--json", *flags).stdout)
    assert document["version"] == 1
    return document["events"]


def amounts(key, *flags):
    event, = events("--no-children", "--sort", key, *flags)
    return {row[key]: row["self"] for row in event["rows"]}


def test_json_has_numbers_as_numbers():
    usual_scene()
    event, = events()
    assert [event[name] for name in ("name", "metric", "unit", "samples", "total", "keys")] == \
        ["cpu-clock", "cpu", "nanoseconds", 100, 100000, ["comm", "dso", "symbol"]]
    assert next(row for row in event["rows"] if row["symbol"] == "parse") == {
        "comm": "app", "dso": "named", "symbol": "parse", "inlined": False, "kernel": False,
        "children_percent": 50, "self_percent": 10, "samples": 10, "period": 10000,
        "children": 50000, "self": 10000}
    assert amounts("tid") == {100: 100000}
    assert "--json does not go with" in refusal("report", "--json", "-t,")


def test_an_event_is_chosen_by_name_and_weighed_by_its_attr():
    scene = Scene([Event(), Event("offcpu-time", config=2)]).load()
    scene.stack("lex", 3).stack("emit", 2, event=1).write()
    event, = events("-e", "offcpu-time")
    assert (event["metric"], event["unit"], event["samples"]) == ("events", "count", 2)
    text = profiler("report", "--stdio", "-e", "cpu-clock").stdout
    assert "# Total: 3.00 us of CPU time\n" in text and "emit" not in text
    assert "did you mean 'cpu-clock'" in refusal("report", "--stdio", "-e", "cpu-cloc")


def test_amounts_are_shown_in_their_unit():
    Scene().load().stack("lex", 3, period=4 * 10**6).write()
    flat = "report", "--stdio", "-g", "none", "--no-children", "-s", "symbol"
    assert "   100.00%  [.] lex\n" in profiler(*flat).stdout
    assert "   100.00%    12.0 ms  [.] lex\n" in profiler(*flat, "--show-amounts").stdout
    assert " 100.00%, 12000000,[.] lex\n" in profiler(*flat, "--show-amounts", "-t,").stdout


def stall():
    """Four seconds, of which the middle two are one wait."""
    scene = Scene([Event(), Event(**WAITS)]).load()
    scene.stack("lex", time=10 * SECOND)
    scene.stack("main;emit", event=1, time=13 * SECOND, period=2 * SECOND)
    scene.stack("main;emit", event=1, time=14 * SECOND - 1, period=SECOND // 10)
    scene.stack("lex", time=14 * SECOND)
    scene.features[21] = scene.words([10 * SECOND, 14 * SECOND])
    scene.write()


def test_a_wait_is_clipped_to_the_window():
    stall()
    assert amounts("symbol", "--time", "30%-70%") == {"emit": 1600000000}
    assert profiler("script", "-G", "-F", "period", "--time", "30%-70%").stdout.split() == \
        ["1600000000"]
    assert re.search(r"100.00% +2.10 s +2 +1.05 s +2.00 s +\[\.\] emit",
                     profiler("report", "--stdio", "--no-children", "-s", "symbol").stdout)


def test_time_sorts_in_order_and_cuts_waits_at_its_steps():
    stall()
    assert list(amounts("time", "-e", "offcpu-time", "--time-quantum", "800ms").items()) == [
        (10400 * 10**6, 2 * 10**8), (11200 * 10**6, 8 * 10**8), (12000 * 10**6, 8 * 10**8),
        (12800 * 10**6, 2 * 10**8), (13600 * 10**6, 10**8)]
    assert [row.keys for row in report_rows("time", "-e", "cpu-clock")] == \
        [("10.000000",), ("14.000000",)]
    assert "raise --time-quantum" in refusal("report", "--stdio", "-s", "time",
                                             "--time-quantum", "1ns")


def test_an_attribute_is_a_filter_in_every_view():
    Scene().load().stack("lex", 3, cpu=1).stack("emit", 2, cpu=2).stack("walk", cpu=3).write()
    assert amounts("symbol", "--where", "cpu=1,3") == {"lex": 3000, "walk": 1000}
    assert amounts("cpu", "--where", "cpu!=1", "--where", "cpu!=3") == {2: 2000}
    assert amounts("cpu", "--where", " cpu != 0-2 ") == {3: 1000}
    assert amounts("cpu", "--where", "cpu == 2") == {2: 2000}
    assert sum(amounts("time", "--time-quantum", " 10 ms ").values()) == 6000
    assert profiler("export", "--format", "folded", "--where", "cpu=2").stdout == "app;emit 2\n"
    assert profiler("script", "-F", "cpu", "--where", "cpu=3").stdout.split() == ["[003]"]
    assert "not a condition" in refusal("report", "--stdio", "--where", "cpu")
    assert "--comms" in refusal("report", "--stdio", "--where", "comm=app")
    usual_scene(events=[Event(fields=USUAL & ~CPU)])
    assert "--sample-cpu" in profiler("report", "--stdio", "--where", "cpu=1").stderr


def test_help_lists_every_key_that_an_error_does():
    usual_scene()
    keys = re.search("the keys are (.*)", refusal("report", "--stdio", "-s", "zzzzzzzz"))[1]
    assert "srcline, " in keys and keys in " ".join(profiler("report", "-h").stdout.split())


@needs_root
def test_the_fields_of_a_tracepoint_are_typed_keys():
    profiler("record", "-e", "signal:signal_generate,sched:sched_switch", "sh", "-c",
             "kill -CONT $$; kill -WINCH $$; kill -CONT $$; exec sleep 0.01")
    signals = "-e", "signal:signal_generate"
    assert amounts("signal_generate.sig", *signals) == {18: 2, 28: 1}
    assert amounts("signal_generate.comm", *signals, "--where", "sig=28") == {"sh": 1}
    assert amounts("sched_switch.prev_state", "-e", "sched:sched_switch")["S"] >= 1
    assert {row.keys for row in report_rows("signal:signal_generate.sig,errno", *signals)} == \
        {("18", "0"), ("28", "0")}
    assert "sched_switch.next_pid" in events("-s", "sched_switch.*")[0]["keys"]
    assert "did you mean 'sched_switch.next_pid'" in \
        refusal("report", "--stdio", "-s", "sched_switch.next_pod")


@pytest.mark.parametrize("name, field", [('=HYPERLINK("x")', '\'=HYPERLINK("x")'), ('"a', '"a'),
                                         (" @a,b", "' @a.b"), ("-1+2", "'-1+2")])
def test_a_name_stays_text_in_a_spreadsheet(name, field):
    Scene().load(comm=name).stack("lex").write()
    for command in ["report", "--no-children", "-g", "none"], ["diff", "perf.data", "perf.data"]:
        lines = profiler(*command, "-q", "-t,", "-s", "comm,symbol").stdout.splitlines()
        cells = [cell.rstrip() for cell in next(csv.reader(lines, strict=True))]
        assert cells[cells.index("[.] lex") - 1] == field


def test_recordings_by_root_and_by_a_user_merge():
    Scene([Event("cpu-clock:u")]).load().stack("lex", 3).write("user")
    Scene().load().stack("emit", 2).write("root")
    assert amounts("symbol", "-i", "user", "-i", "root") == {"lex": 3000, "emit": 2000}


def test_gaps_are_by_weight_and_for_the_event_shown():
    scene = Scene([Event(), Event(**WAITS)]).load().stack("main;lex", 500)
    scene.stack("main;emit", 500, event=1, period=1)
    scene.sample(scene.at["emit"], [1], event=1, period=1500)
    scene.write()
    assert "offcpu-time: 75.0% of samples have a truncated stack" in \
        profiler("report", "--stdio").stderr
    assert profiler("report", "--stdio", "-e", "cpu-clock").stderr == ""
    assert [[gap["percent"] for gap in event["gaps"]] for event in events()] == [[], [75]]


def test_unnamed_callers_are_a_gap_unless_they_only_start_the_thread():
    binary = build("named.c", "-pie", "-fPIE", "-g0")
    scene = Scene().load(binary=binary)
    run("objcopy", "--strip-all", "-Kmain", "-Kwalk", "-Klex", binary)
    scene.stack("main;walk;walk;parse;lex", 52).stack("main;parse;lex", 48).write()
    assert "52.0% of samples have callers with no name in named" in \
        profiler("report", "--stdio").stderr


@pytest.mark.parametrize("version, words, event, advice", [
    ("profiler 0.1.0", ["-g"], Event(), "64 KB"),
    ("profiler 0.1.0", ["--call-graph", "fp"], Event(), "profiler record -g"),
    ("7.2", ["-g"], Event(), "followed frame pointers"),
    ("7.2", [], Event(branch_type=BRANCH_CALL_STACK), "only the last few calls")])
def test_advice_on_cut_stacks_fits_how_they_were_taken(version, words, event, advice):
    scene = Scene([event]).load()
    scene.sample(scene.at["emit"], [scene.at["parse"], 1])
    scene.features[5] = scene.string(version)
    scene.features[11] = scene.pack("I", len(words)) + b"".join(map(scene.string, words))
    scene.write()
    complaint = profiler("report", "--stdio").stderr
    assert advice in complaint and ("record -g" in complaint) == (advice != "64 KB")


def test_frame_pointers_are_not_advised_for_a_stack_too_deep_for_them():
    scene = Scene().load()
    scene.sample(scene.at["emit"], [scene.at["walk"]] * 500 + [1])
    scene.features[5] = scene.string("profiler 0.1.0")
    scene.features[11] = scene.pack("I", 1) + scene.string("-g")
    scene.write()
    complaint = profiler("report", "--stdio", "-g", "none").stderr
    assert "kernel.perf_event_max_stack" in complaint and "-fno-omit" not in complaint
