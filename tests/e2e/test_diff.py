import random
from collections import Counter

import pytest

from harness import build, profiler, refusal, run
from perfdata import Event
from scene import Scene, usual_scene

SHARES = {"main;lex": 30, "main;parse": 25, "main;emit": 20, "main;walk": 15, "main;hash": 10}


def changes(*flags):
    """By symbol: the baseline, the change, and whether that is beyond noise."""
    lines = profiler("diff", "-q", "-t", "\t", "-s", "symbol", *flags).stdout.splitlines()
    return {cells[2][4:]: (cells[0], cells[1], cells[3] == "*")
            for cells in (line.split("\t") for line in lines if line)}


def drawn(weights, seed):
    return Counter(random.Random(seed).choices(list(weights), list(weights.values()), k=20000))


def test_deltas_and_ratios():
    usual_scene({"lex": 500, "emit": 300, "walk": 200}, "perf.data.old")
    usual_scene({"lex": 1000, "emit": 300, "hash": 700})
    assert changes() == {"hash": ("", "+35.00%", True), "walk": ("20.00%", "-20.00%", True),
                         "emit": ("30.00%", "-15.00%", True), "lex": ("50.00%", "+0.00%", False)}
    assert list(changes("-c", "delta")) == ["hash", "lex", "emit", "walk"]
    assert [row[1:] for row in changes("-c", "ratio", "-b").values()] == \
        [("2.000000", True), ("1.000000", False), ("0.000000", True)]


def test_a_tenth_more_in_one_function_stands_out_from_sampling_noise():
    usual_scene(drawn(SHARES, 1), "old")
    usual_scene(drawn(SHARES, 2), "same")
    usual_scene(drawn({**SHARES, "main;lex": 33}, 3), "slower")
    assert not any(row[2] for row in changes("old", "same").values())
    name, (_, delta, significant) = next(iter(changes("old", "slower").items()))
    assert name == "lex" and significant and float(delta[:-1]) == pytest.approx(2, abs=1)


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
    assert changes("--no-inline", "old", "perf.data") == \
        {"shapes::area": ("100.00%", "+0.00%", False)}


def test_one_heavy_sample_proves_nothing():
    usual_scene({"lex": 1000}, "old")
    Scene().load().stack("lex", 1000).stack("emit", period=50000).write("new")
    assert [row[2] for row in changes("old", "new").values()] == [False, False]


def test_the_headings():
    usual_scene({"lex": 100}, "perf.data.old")
    usual_scene({"lex": 110})
    text = profiler("diff").stdout
    assert "# Samples: 100 before, 110 after; event count +10.00%" in text
    assert "# Baseline  Delta Abs  Noise  Shared Object  Symbol\n" in text


def test_recordings_of_different_events_are_refused():
    usual_scene(path="old")
    usual_scene(path="new", events=[Event("page-faults", config=2)])
    assert "no event in common" in refusal("diff", "old", "new")
    usual_scene(path="new", events=[Event("offcpu-time", config=3)])
    assert "no event in common" in refusal("diff", "old", "new")
    usual_scene(path="new", events=[Event("cpu-clock:u")])
    assert "'cpu-clock:u', against 'cpu-clock'" in profiler("diff", "old", "new").stdout
    assert "did you mean 'ratio'" in refusal("diff", "-c", "ration", "old", "new")
