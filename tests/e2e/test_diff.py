import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import build, profiler, refusal, run
from perfdata import CALLCHAIN, KERNEL, USUAL, Event
from scene import Scene, usual_scene

SHARES = {"main;lex": 30, "main;parse": 25, "main;emit": 20, "main;walk": 15, "main;hash": 10}


def changes(*flags):
    """By symbol: the baseline, the change, and whether that is beyond noise."""
    lines = profiler("diff", "-q", "-t", "\t", "-s", "symbol", *flags).stdout.splitlines()
    return {cells[2][4:]: (cells[0], cells[1], cells[-1] == "*")
            for cells in (line.split("\t") for line in lines if line)}


def compared(*flags, **options):
    """The total, and the rows by symbol, from the JSON."""
    event, = json.loads(profiler("diff", "--json", *flags, **options).stdout)["events"]
    return event["total"], {row["symbol"]: row for row in event["rows"]}


def starred(*flags):
    return {name for name, row in compared(*flags)[1].items() if row["significant"]}


def drawn(weights, seed):
    return Counter(random.Random(seed).choices(list(weights), list(weights.values()), k=20000))


def test_deltas_and_ratios():
    usual_scene({"lex": 500, "emit": 300, "walk": 200}, "perf.data.old")
    usual_scene({"lex": 1000, "emit": 300, "hash": 700})
    assert changes("-c", "delta-abs") == {
        "hash": ("", "+35.00%", True), "walk": ("20.00%", "-20.00%", True),
        "emit": ("30.00%", "-15.00%", True), "lex": ("50.00%", "+0.00%", False)}
    assert list(changes("-c", "delta")) == ["hash", "lex", "emit", "walk"]
    assert [row[1:] for row in changes("-c", "ratio", "-b").values()] == \
        [("2.000000", True), ("1.000000", False), ("0.000000", True)]


def test_a_tenth_more_in_one_function_stands_out_from_sampling_noise():
    usual_scene(drawn(SHARES, 1), "old")
    usual_scene(drawn(SHARES, 2), "same")
    usual_scene(drawn({**SHARES, "main;lex": 33}, 3), "slower")
    assert not any(row[2] for row in changes("-c", "delta", "old", "same").values())
    name, (_, delta, significant) = next(iter(changes("-c", "delta", "old", "slower").items()))
    assert name == "lex" and significant and float(delta[:-1]) == pytest.approx(2, abs=1)


def test_a_folder_stands_for_its_recordings_on_either_side():
    for day, count in ("monday", 100), ("tuesday", 300):
        Path(day).mkdir()
        for hour in "09", "10":
            usual_scene({"lex": count}, f"{day}/{hour}.data")
    total, _ = compared("monday", "tuesday")
    assert (total["before_samples"], total["after_samples"]) == (200, 600)


def test_a_few_samples_prove_nothing():
    usual_scene({"lex": 3}, "old")
    usual_scene({"lex": 1, "emit": 2}, "new")
    assert not any(row[2] for row in changes("old", "new").values())


def test_functions_match_across_rebuilds_and_clones():
    before = build("named.c", output="before")
    Scene().load(binary=before).stack("lex", 2).stack("emit", 2).write("old")
    rebuilt = build("named.c", "-O0", "-Dlex=lex_clone", output="after")
    run("objcopy", "--redefine-sym", "lex_clone=lex.constprop.0", rebuilt)
    Scene().load(binary=rebuilt).stack("lex.constprop.0", 3).stack("emit").write("new")
    assert changes("old", "new") == {"lex": ("50.00%", "+25.00%", False),
                                     "emit": ("50.00%", "-25.00%", False)}


def test_children():
    usual_scene({"main;parse;lex": 1, "main;emit": 1}, "old")
    usual_scene({"main;parse;lex": 3, "main;emit": 1}, "new")
    assert changes("--children", "old", "new")["parse"][:2] == ("50.00%", "+25.00%")


def test_rows_that_merge_on_one_stack_count_it_once():
    binary = build("named.c", "-Dlex=lex_clone")
    run("objcopy", "--redefine-sym", "lex_clone=parse.part.0", binary)
    for path in "old", "new":
        Scene().load(binary=binary).stack("main;parse;parse.part.0", 3).stack("emit").write(path)
    assert changes("--children", "old", "new")["parse"][0] == "75.00%"


def test_an_overload_in_one_recording_does_not_part_its_namesake():
    binary = build("templates.cpp", "-pie", "-fPIE")
    Scene().load(binary=binary).stack("_ZN6shapes4areaEi", 5).write("old")
    Scene().load(binary=binary).stack("_ZN6shapes4areaEi", 5).stack("_ZN6shapes4areaEd").write()
    assert changes("--no-inline", "old", "perf.data").keys() == \
        {"shapes::area(int)", "shapes::area(double)"}


def test_one_heavy_sample_proves_nothing():
    usual_scene({"lex": 1000}, "old")
    Scene().load().stack("lex", 1000).stack("emit", period=50000).write("new")
    assert [row[2] for row in changes("old", "new").values()] == [False, False]


def test_the_headings():
    usual_scene({"lex": 100}, "perf.data.old")
    usual_scene({"lex": 110})
    text = profiler("diff").stdout
    assert "# Samples: 100 before, 110 after; event count +10.00%" in text
    assert "# Total CPU time: 100 us before, 110 us after, +10.00%, within noise" in text
    assert "# Before   After    Change  Percent  Noise  Shared Object  Symbol\n" in text
    assert "  100 us  110 us  +10.0 us  +10.00%      ~  named          [.] lex\n" in text
    assert "# Baseline  Delta Abs  Noise  Shared Object  Symbol\n" in \
        profiler("diff", "-c", "delta-abs").stdout
    assert "# Baseline,Delta Abs,Shared Object,Symbol,Before,After,Change,Percent,Noise\n" \
        "100.00%,+0.00%,named,[.] lex,100000,110000,+10000,+10.00%,~\n" in \
        profiler("diff", "-t,").stdout


def test_recordings_of_different_events_are_refused():
    usual_scene(path="old")
    usual_scene(path="new", events=[Event("page-faults", config=2)])
    assert "no event in common" in refusal("diff", "old", "new")
    usual_scene(path="new", events=[Event("offcpu-time", config=3)])
    assert "no event in common" in refusal("diff", "old", "new")
    usual_scene(path="new", events=[Event("cpu-clock:u")])
    assert "'cpu-clock:u', against 'cpu-clock'" in profiler("diff", "old", "new").stdout
    assert "did you mean 'ratio'" in refusal("diff", "-c", "ration", "old", "new")


def test_an_event_that_was_recorded_and_never_happened_costs_nothing():
    events = [Event(), Event("cs", config=3)]
    Scene(events).load().stack("lex", 9).write("calm")
    Scene(events).load().stack("lex", 9).stack("emit", 99, event=1).write("busy")
    gate = "diff", "--fail-above", "10"
    assert "cs grew in total" in profiler(*gate, "calm", "busy", status=2).stderr
    assert re.search(r"-100.00% +\* .* emit", profiler(*gate, "busy", "calm").stdout)
    assert "Event 'cs'" in profiler(*gate, "calm", "vs", "calm", "busy").stdout
    assert "Event 'cs'" not in profiler(*gate, "calm", "calm").stdout
    usual_scene(path="other")
    assert "other has no samples of cs" in refusal(*gate, "-e", "cs", "-e", "cpu-clock", "other",
                                                   "busy")
    Scene(events).load().write("empty")
    assert "no event in common" in refusal(*gate, "busy", "empty")


def test_a_gate_that_looks_at_nothing_does_not_pass():
    usual_scene()
    misspelt = "diff", "-S", "lxe", "perf.data", "perf.data"
    assert "no samples pass" in profiler(*misspelt).stderr
    assert "no samples pass" in refusal(*misspelt, "--fail-above", "10 %")


def test_by_default_a_row_is_judged_by_its_own_cost():
    usual_scene({"lex": 1000, "emit": 1000, "walk": 500}, "old")
    usual_scene({"lex": 3000, "emit": 1000, "walk": 500}, "one")
    usual_scene({"lex": 2000, "emit": 2000, "walk": 1000}, "all")
    assert starred("old", "one") == {"lex"}
    assert starred("old", "all") == {"lex", "emit", "walk"}
    total, rows = compared("old", "one")
    assert (total["before"], total["after"], total["change_percent"]) == (2500000, 4500000, 80)
    assert [rows["lex"][name] for name in ("before", "change", "before_samples")] == \
        [1000000, 2000000, 1000]


def attached(path, seconds, stacks, command_line):
    scene = Scene().load()
    for stack, count in stacks.items():
        for step in range(count):
            scene.stack(stack, time=2 * 10**9 + seconds * 10**9 * step // (count - 1))
    scene.features[11] = scene.pack("I", len(command_line)) + b"".join(
        map(scene.string, command_line))
    scene.write(path)


@pytest.mark.parametrize("words, slower", [(["-gp", "100"], {"emit"}), (["--all-cpus"], {"emit"}),
                                           (["-F", "99", "./app"], {"lex", "emit"})])
def test_a_running_program_costs_what_it_takes_each_second(words, slower):
    attached("old", 1, {"lex": 500, "emit": 200}, ["perf", "record", *words])
    attached("new", 4, {"lex": 2000, "emit": 1600}, ["perf", "record", *words])
    assert starred("old", "new") == slower


def test_one_wait_that_triples_is_no_luck_of_sampling():
    for path, wait in ("old", 10**8), ("new", 3 * 10**8):
        Scene([Event("offcpu-time", config=3)]).load().stack("lex", period=wait).write(path)
    assert starred("old", "new") == {"lex"}


def runs(name, factors, slower=1):
    """Runs on a machine whose speed varies by `factors`, in which lex is `slower`."""
    for number, factor in enumerate(factors):
        scene = Scene().load()
        scene.stack("lex", 2000, period=int(1000 * factor * slower))
        scene.stack("emit", 3000, period=int(1000 * factor))
        scene.stack("walk", 20, period=int(1000 * factor * slower ** 6))
        scene.write(f"{name}{number}")
    return [f"{name}{number}" for number in range(len(factors))]


def test_the_gate_knows_how_much_runs_vary():
    gate = "--fail-above", "10%"
    old, same = runs("old", [1, 1.2, 0.9]), runs("same", [1.3, 1.05, 1.2])
    assert "give five of each" in profiler("diff", *gate, old[0], same[0], status=2).stderr
    profiler("diff", *gate, *old, "vs", *same)

    old, slower = runs("old", [1, 1.01, 0.99]), runs("slower", [1, 1.01, 0.99], 1.2)
    result = profiler("diff", *gate, "--markdown", *old, "vs", *slower, status=2)
    assert "cpu-clock grew in named [.] lex: 2.00 ms before, 2.40 ms after" in result.stderr
    assert "| ` named ` | ` lex ` | **2.00 ms** | **2.40 ms** |" in result.stdout
    assert "(means of 3 and 3 runs)" in result.stdout and "emit" not in result.stdout
    profiler("diff", "--fail-above", "300", *old, "vs", *slower)
    assert not any(row["failed"] for row in compared(*gate, *slower, "vs", *old)[1].values())
    assert "OLD... vs NEW..." in refusal("diff", *old)


def test_a_name_stays_text_in_markdown():
    for path, count in ("old", 100), ("new", 900):
        Scene().load(comm="a|`<b>@c").stack("lex", count).write(path)
    assert "| `` a\\|`<b>@c `` |" in \
        profiler("diff", "--markdown", "-s", "comm", "old", "new").stdout


def test_the_kernel_is_not_new_because_only_one_recording_could_see_it():
    user = Scene([Event("cpu-clock:u", exclude_kernel=True)]).load()
    user.stack("main;lex", 500).write("user")
    root = Scene().load().stack("main;lex", 500)
    for _ in range(500):
        root.sample(0xffffffff81000000, mode=KERNEL)
    root.write("root")
    for pair in ("user", "root"), ("root", "user"):
        total, rows = compared("--fail-above", 10, *pair)
        assert (total["before"], total["after"], list(rows)) == (500000, 500000, ["lex"])
        assert "in user space alone" in profiler("diff", *pair).stdout
        assert changes("-c", "delta", *pair) == {"lex": ("100.00%", "+0.00%", False)}
        assert profiler("export", "--format", "folded", "--baseline", pair[0], "-i",
                        pair[1]).stdout == "main;lex 500 500\n"


def test_callers_are_not_new_because_only_one_recording_has_stacks():
    usual_scene({"main;lex": 300}, "deep")
    usual_scene({"lex": 100}, "flat", events=[Event(fields=USUAL & ~CALLCHAIN)])
    assert list(compared("flat", "deep")[1]) == ["lex"]
    assert "flat has none" in refusal("diff", "--children", "flat", "deep")
    assert "only one" in refusal("export", "-o", "a.svg", "--baseline", "flat", "-i", "deep")
    for first, second in ("flat", "deep"), ("deep", "flat"):
        warning = profiler("report", "--stdio", "-i", first, "-i", second).stderr
        assert re.search(r"25(.0+)?% .* have no callers", warning)
