"""Each format holds report's numbers, as its own readers see them."""
import json
import os
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import build, profiler, refusal, run, written
from perfdata import Event
from scene import STACKS, Scene, usual_scene

SVG = "{http://www.w3.org/2000/svg}"


def folded(*flags):
    lines = profiler("export", "--format", "folded", *flags).stdout.splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def firefox(*flags):
    return json.loads(profiler("export", "--format", "firefox", *flags).stdout)


def test_folded():
    usual_scene()
    assert folded() == {f"app;{stack}": count for stack, count in STACKS.items()}


def test_filters_pick_by_the_sampled_function_or_with_children_by_any():
    usual_scene()
    assert folded("-S", "walk") == {"app;main;walk;walk": 5}
    assert sum(folded("-S", "walk", "--children").values()) == 25


def test_off_cpu_time_is_folded_in_nanoseconds():
    scene = Scene([Event(), Event("offcpu-time", config=3)]).load()
    scene.stack("main;lex", 2).stack("main;emit", 2, event=1, period=350).write()
    assert folded() == {"app;main;lex": 2}
    assert folded("-e", "offcpu-time") == {"app;main;emit": 700}


@pytest.mark.parametrize("name", ["a.folded", "a.svg", "a.pprof"])
def test_every_event_that_is_left_out_is_named(name):
    scene = Scene([Event(), Event("page-faults", config=2), Event("cs", config=3)]).load()
    scene.stack("lex").stack("emit", event=1).stack("walk", event=2).write()
    assert "for page-faults, cs, give --event" in profiler("export", "-o", name).stderr


def test_a_comparison_leaves_out_an_event_that_the_baseline_lacks():
    usual_scene(path="old")
    Scene([Event(), Event("cs", config=3)]).load().stack("lex").stack("emit", event=1).write()
    flags = "export", "-o", "a.html", "--baseline", "old"
    assert "Leaving out cs, of which old has no samples" in profiler(*flags).stderr
    assert "old has no samples of cs" in refusal(*flags, "-e", "cs")


def test_unequal_periods_are_weighed_in_every_format(pprof):
    scene = Scene([Event("page-faults", config=2)]).load()
    scene.stack("lex", 9, period=1).stack("emit", period=91).write()
    assert folded() == {"app;lex": 9, "app;emit": 91}
    assert folded("-S", "emit") == {"app;emit": 91}
    assert any(title.startswith("emit") and "91.00%" in title for title, _ in svg_frames())
    [thread] = firefox()["threads"]
    assert thread["samples"]["weight"] == [1] * 9 + [91]
    assert "threadCPUDelta" not in thread["samples"]
    profiler("export", "-o", "a.pprof")
    assert re.search(r"91 +91.00%.* emit", run(pprof, "-top", "a.pprof").stdout)


def test_a_baseline_of_another_period_is_folded_by_weight():
    Scene().load().stack("lex", 2, period=500).write("old")
    Scene().load().stack("lex", 1, period=1000).write()
    assert profiler("export", "--format", "folded", "--baseline", "old").stdout == "lex 1000 1000\n"


def test_folded_against_a_baseline_has_both_counts():
    usual_scene({"main;lex": 3, "main;emit": 1}, "old")
    usual_scene({"main;lex": 5, "main;walk": 2})
    assert profiler("export", "--format", "folded", "--baseline", "old").stdout == \
        "main;emit 1 0\nmain;lex 3 5\nmain;walk 0 2\n"


def test_stacks_are_focused_folded_and_collapsed_in_the_order_given():
    usual_scene({"main;parse;lex;parse;hash": 2, "main;emit": 1, "parse": 4})
    assert folded("--focus", "parse") == {"app;parse;lex;parse;hash": 2, "app;parse": 4}
    assert folded("--fold", "parse") == {"app;main;lex;hash": 2, "app;main;emit": 1, "app;parse": 4}
    assert folded("--collapse-recursion", "--fold", "main") == \
        {"app;parse;hash": 2, "app;emit": 1, "app;parse": 4}
    assert folded("--focus", "lex", "--collapse-recursion") == {"app;lex;parse;hash": 2}
    assert folded("--fold-dso", "named") == {"app;hash": 2, "app;emit": 1, "app;parse": 4}
    assert "no samples pass" in refusal("export", "-o", "a.svg", "--collapse-recursion",
                                        "--focus", "lex")
    assert "did you mean 'parse'" in refusal("export", "-o", "a.svg", "--fold", "prase")
    assert "holds whole stacks" in refusal("export", "-o", "a.pprof", "--fold", "lex")


def test_any_key_of_a_sample_can_group_stacks_and_label_them(pprof):
    Scene().load().stack("lex", 2).stack("emit", tid=101, cpu=3).write()
    assert folded("--group", "tgid,cpu") == {"100:app;cpu=000;lex": 2, "100:app;cpu=003;emit": 1}
    assert "is about code" in refusal("export", "-o", "a.svg", "--group", "dso")
    profiler("export", "-o", "a.pprof")
    assert re.findall(r"cpu:\[(\d+)\]", run(pprof, "-raw", "a.pprof").stdout) == ["000", "003"]


def test_open_hands_the_page_to_the_browser(monkeypatch):
    usual_scene().write("-my run")
    written("browser", '#!/bin/sh\nprintf "%s|" "$@" >opened').chmod(0o755)
    monkeypatch.setenv("BROWSER", "./browser --new %s:another")
    profiler("export", "--open", "-i", "./-my run")
    assert Path("opened").read_text() == f"--new|{Path('-my run.html').resolve()}|"
    assert Path("-my run.html").read_text().startswith("<!DOCTYPE html>")
    monkeypatch.setenv("BROWSER", "false")
    assert "a.svg is written" in refusal("export", "--open", "-i", "./-my run", "-o", "a.svg")
    assert "not for a browser" in refusal("export", "--open", "--format", "pprof")


def svg_frames(*flags):
    profiler("export", "-o", "flame.svg", *flags)
    return [(group.find(SVG + "title").text, group.find(SVG + "rect").attrib)
            for group in ElementTree.parse("flame.svg").iter(SVG + "g")
            if "data-node" in group.attrib]


def test_svg_frames_are_as_wide_as_their_shares_and_sit_on_their_callers():
    usual_scene()
    frames = dict(svg_frames())
    root, parse, lex = (frames[title] for title in (
        "all (100 samples, 100 us, 100.00%)", "parse (50 samples, 50.0 us, 50.00%) in named",
        "lex (40 samples, 40.0 us, 40.00%) in named"))
    assert float(lex["width"]) == pytest.approx(0.4 * float(root["width"]))
    assert lex["x"] == parse["x"] and int(lex["y"]) == int(parse["y"]) - int(lex["height"])


def test_svg_leaves_out_frames_under_the_limit():
    usual_scene()
    assert {title.split()[0] for title, _ in svg_frames("--percent-limit", 30)} == \
        {"all", "app", "main", "parse", "lex"}


def test_a_differential_svg_is_red_blue_and_grey():
    usual_scene({"lex": 300, "emit": 500, "walk": 200}, "old")
    usual_scene({"lex": 500, "emit": 295, "walk": 205})
    colours = {title.split()[0]: bytes.fromhex(rect["fill"][1:])
               for title, rect in svg_frames("--baseline", "old")}
    assert colours["lex"][0] > colours["lex"][2] + 50
    assert colours["emit"][2] > colours["emit"][0] + 50
    assert max(colours["walk"]) - min(colours["walk"]) < 10


@pytest.fixture(scope="module")
def pprof():
    return Path(run("go", "env", "GOTOOLDIR").stdout.strip(), "pprof")


def test_pprof_reads_our_profile(pprof):
    scene = usual_scene()
    profiler("export", "-o", "cpu.pb.gz")
    top = run(pprof, "-top", "-sample_index=samples", "cpu.pb.gz").stdout
    rows = {words[5]: (int(words[0]), int(words[3]))
            for words in map(str.split, top.splitlines()) if len(words) == 6 and words[0].isdigit()}
    assert rows == {"hash": (45, 45), "lex": (40, 40), "parse": (10, 50), "walk": (5, 25),
                    "emit": (0, 25), "main": (0, 100)}
    raw = run(pprof, "-raw", "cpu.pb.gz").stdout
    assert "samples/count cpu/nanoseconds" in raw and "thread:[app]" in raw and "tid:[100" in raw
    assert re.search(r"lex \S*named.c:\d+", raw)
    assert f"{scene.binary} {scene.build_ids[0][1].hex()}" in raw
    assert "100us total" in run(pprof, "-top", "cpu.pb.gz").stdout


def test_a_heap_has_the_values_that_go_gives_it_and_is_in_bytes_everywhere(pprof):
    program = build("heap.c", "-D_GNU_SOURCE", "-fno-builtin", "-fno-ipa-cp")
    profiler("record", "--heap=1", program, "phases")
    assert "only heap-allocated, heap-leaked; for " in profiler("export", "-o", "a.pprof").stderr
    for value, expected in {"alloc_objects": "7 .* churn", "alloc_space": "2100B .* churn",
                            "inuse_objects": "2 .* leak", "inuse_space": "3000B .* leak"}.items():
        unit = ["-unit=B"] * value.endswith("space")
        top = run(pprof, "-top", "-nodefraction=0", f"-sample_index={value}", *unit, "a.pprof")
        assert re.search(f"^ *{expected}$", top.stdout, re.M)
    [thread] = firefox("-e", "heap-leaked")["threads"]
    assert (thread["samples"]["weightType"], thread["samples"]["weight"]) == ("bytes", [1000, 2000])
    assert svg_frames("-e", "heap-peak")[0][0] == "all (2 samples, 4.77 MiB, 100.00%)"


def test_pprof_may_name_what_we_could_not(pprof):
    def flags():
        profiler("export", "-o", "a.pprof")
        mappings = run(pprof, "-raw", "-symbolize=none", "a.pprof").stdout.split("Mappings")[1]
        return re.findall(r"\[(..)\]", mappings)

    binary = usual_scene().binary
    assert flags() == ["FN", "FL", "LN", "IN"]
    run("strip", "--strip-debug", binary)
    assert flags() == ["FN"]
    run("strip", binary)
    assert flags() == []


def test_pprof_keeps_the_brackets_in_a_name(pprof):
    scene = usual_scene({"lex": 1}, flags=["-g0"])
    run("objcopy", "--redefine-sym", "lex=py::<module>:app.py", scene.binary)
    profiler("export", "-o", "a.pprof")
    assert "py::<module>:app.py" in run(pprof, "-top", "a.pprof").stdout


# The columns of version 48, from the Firefox Profiler's src/types/profile.js and its changelog.
FIREFOX_TABLES = {
    "samples": "stack time", "stackTable": "frame prefix category subcategory",
    "frameTable": "address inlineDepth category subcategory func nativeSymbol innerWindowID "
                  "implementation line column",
    "funcTable": "isJS relevantForJS name resource fileName lineNumber columnNumber",
    "resourceTable": "lib name host type", "nativeSymbols": "libIndex address name functionSize",
    "markers": "data name startTime endTime phase category",
}


def firefox_stack(thread, stack):
    if stack is None:
        return []
    prefix = thread["stackTable"]["prefix"][stack]
    assert prefix is None or prefix < stack
    function = thread["frameTable"]["func"][thread["stackTable"]["frame"][stack]]
    return [*firefox_stack(thread, prefix),
            thread["stringArray"][thread["funcTable"]["name"][function]]]


def test_the_span_of_several_hosts_is_on_the_wall_clock():
    for path, uptime in ("a", 10**9), ("b", 10**15):
        scene = Scene(clock=uptime).load().stack("lex")
        scene.features[21] = scene.words([uptime, uptime + 10**9])  # the first and last samples
        scene.features[29] = scene.pack("IIQQ", 1, 1, 10**18, uptime)  # the clocks
        scene.write(path)
    page = profiler("export", "--format", "html", "-i", "a", "-i", "b").stdout
    assert f'"startTime":{10**12},"duration":{10**9}}}' in page


def test_firefox():
    scene = usual_scene()
    scene.stack("main;emit", 2, tid=101, time=3 * 10**9 + 3000).write()
    profiler("export", "-o", "profile.json")
    profile = json.loads(Path("profile.json").read_text())
    main, other = profile["threads"]
    for table, columns in FIREFOX_TABLES.items():
        assert {len(main[table][column]) for column in columns.split()} == {main[table]["length"]}
    stacks = main["samples"]["stack"]
    assert Counter(";".join(firefox_stack(main, stack)) for stack in stacks) == STACKS
    assert (main["pid"], main["tid"], main["isMainThread"]) == ("100", 100, True)
    assert (other["tid"], other["isMainThread"]) == (101, False)
    assert other["samples"]["time"] == [2000] * 2
    assert other["samples"]["threadCPUDelta"] == [1000] * 2 and main["samples"]["weight"] is None
    assert profile["meta"]["sampleUnits"]["threadCPUDelta"] == "ns"
    assert profile["libs"][main["resourceTable"]["lib"][0]]["codeId"] == scene.build_ids[0][1].hex()
    assert profile["meta"]["preprocessedProfileVersion"] == 48
    assert profile["meta"]["categories"][0]["color"] == "grey"


def test_a_private_file_stays_private_when_it_is_replaced():
    usual_scene()
    page = written("page.html", "earlier")
    page.chmod(0o600)
    profiler("export", "-o", page)
    assert page.read_text() != "earlier" and page.stat().st_mode & 0o777 == 0o600


def test_mistakes_are_named_and_leave_files_alone():
    scene = usual_scene()
    Path("kept.svg").write_text("earlier")
    assert "one of folded, svg, html, pprof, firefox" in refusal("export", "-o", "out.xyz")
    assert "did you mean 'pprof'" in refusal("export", "--format", "prof")
    assert "is the recording" in refusal("export", "--format", "svg", "-o", "perf.data")
    assert "cannot show a difference" in refusal("export", "-o", "a.pprof",
                                                 "--baseline", "perf.data")
    assert "the recording has cpu-clock" in refusal("export", "-o", "kept.svg", "-e", "zzz")
    assert "match callers too" in refusal("export", "-o", "kept.svg", "-S", "main")
    assert "at its time" in refusal("export", "-o", "a.json", "--latency")
    usual_scene(path="old")
    assert "is the recording" in refusal("export", "--format", "svg", "--baseline", "old",
                                         "-o", "old")
    os.remove("old")
    assert "No space left" in refusal("export", "--format", "svg", "-o", "/dev/full")
    assert Path("kept.svg").read_text() == "earlier"
    assert Path("perf.data").read_bytes() == scene.file_bytes()
    assert sorted(os.listdir()) == ["kept.svg", "named", "perf.data"]
