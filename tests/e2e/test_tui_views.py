"""The browser's timeline, mouse, reshaping, search and comparison, driven through tmux."""
import re
from pathlib import Path

import pytest

from harness import build, profiler, refusal
from perfdata import CONTEXT_KERNEL, CONTEXT_USER, KERNEL, Event
from scene import STACKS, Scene, scene_of_calls, usual_scene
from terminal import terminal

READY = r"\? help"
SMALL = (80, 24)
MS = 10**6
START = 1 << 34


def mouse(tui, button, x, y, ending="M"):
    """x and y are from 0."""
    return tui.press("-l", f"\x1b[<{button};{x + 1};{y + 1}{ending}")


def drag(tui, start, end):
    mouse(tui, 0, *start)
    if start != end:
        mouse(tui, 32, *end)
    return mouse(tui, 0, *end, ending="m")


def click(tui, pattern):
    """Clicks on the first place of the screen that matches."""
    screen = tui.shows(pattern)
    before = screen[:re.search(pattern, screen, re.M).start()].split("\n")
    place = len(before[-1]), len(before) - 1
    return drag(tui, place, place)


def leave(tui, screens=1):
    tui.press(*"q" * screens).shows("^status 0")


def waiting_threads():
    """For 2 s, one thread runs, is blocked, is runnable and runs again; another only runs."""
    blocked, runnable, running, span = (0x464F5250 << 32 | kind for kind in (1, 2, 5, 4))
    scene = Scene([Event("oncpu-time", config=running), Event("offcpu-time", config=blocked),
                   Event("runqueue-time", config=runnable), Event("span:serve", config=span)],
                  clock=START - MS).load()
    scene.comm("helper", tid=101)
    for stack, event, end, length, tid in [
            ("main;lex", 0, 500, 500, 100), ("main;walk", 1, 1500, 1000, 100),
            ("main;walk", 2, 1750, 250, 100), ("main", 3, 1900, 900, 100),
            ("main;emit", 0, 2000, 250, 100), ("main;hash", 0, 2000, 2000, 101)]:
        scene.stack(stack, event=event, time=START + end * MS, period=length * MS, tid=tid)
    scene.write()


def test_lanes_show_states_and_spans_and_narrow_the_views():
    waiting_threads()
    with terminal("report", "-e", "wall-time", size=SMALL, NO_COLOR="1") as tui:
        tui.shows(READY)
        tui.press("T").shows(r"0 s +0.5 s +1 s +1.5 s",
                             r"^  app 100 +▇{16}.┈{31,33}.▒{6,8}.▇{7,8}$",
                             r"^   serve {36,38}├─{28,30}┤$", r"^  helper 101 ▇{66}$",
                             "▇▇ running   ▒▒ runnable   ┈┈ blocked")
        tui.press("Down", "Space", "End").shows("750 ms running, 250 ms runnable, 1.00 s blocked")
        tui.press("q", "T", "Down", "Down", "End", "PageUp").shows("span here took 900 ms")
        tui.press("Enter").shows(r"› time 1.000-1.900 s › thread app \(100\)", "walk",
                                 without="hash|lex")
        tui.press("Escape").shows("hash")
        tui.press("Escape").shows("lex")
        tui.press("T", "Down", "Down", "Down", "Enter").shows("thread helper", without="walk")
        tui.press("T").selects("helper")
        drag(tui, (13, 4), (24, 4)).shows(r"time 0.000-0.3.* › thread app", "lex", without="hash")
        tui.press("Escape").shows(without="thread")
        tui.press("g", "r").shows("^▏all\n▏app 100\n▏main")
        tui.press("r").shows("^▏(app 100|helper 101) +▏(app 100|helper 101)$")
        seen = {re.search(r"of (\S+) \(", tui.press("Tab").shows(rf"\({number}/4\)"))[1]
                for number in (2, 3, 4, 1)}
        assert seen == {"offcpu-time", "runqueue-time", "span:serve", "wall-time"}
        leave(tui, 2)


@pytest.mark.extended
def test_the_live_heap_has_a_lane():
    program = build("heap.c", "-D_GNU_SOURCE", "-fno-builtin", "-fno-ipa-cp")
    profiler("record", "--heap=1", program, "phases")
    with terminal("report") as tui:
        tui.shows(READY)
        tui.press("T", "Space", "End").shows("Live heap .*▇", "4.77 MiB live at most")


def test_the_first_screen_leaves_out_start_up_frames():
    usual_scene({"_start;main;parse;walk;lex": 60, "_start;main;parse;walk;hash": 40})
    with terminal("report", size=SMALL) as tui:
        tui.shows("100.00%.* main", "U: 1 start-up row", without="_start")
        tui.selects("walk")
        tui.press("c").shows(r"│ +main", without="_start")
        tui.press("q", "g").shows("^▏all\n▏main")
        tui.press("U").shows("^▏all\n▏_start\n▏main")
        tui.press("q").shows(r"100.00% .*\] _start")
        leave(tui)


def test_focus_fold_recursion_and_own_code():
    scene = usual_scene()
    kernel = 0xffffffff81000000
    scene.sample(kernel, mode=KERNEL, period=25000,
                 chain=[CONTEXT_KERNEL, kernel, CONTEXT_USER, scene.at["emit"], scene.at["main"]])
    scene.write()
    with terminal("report", "--no-children") as tui:
        tui.shows(r"20.00% .*\[k\]")
        tui.press("O").shows("› own code", r"20.00% .* emit", without=r"\[k\]")
        tui.press("Home", "x").shows("› fold hash", "40.00% .* emit", "20.00% .* walk",
                                     without=r"\] hash")
        tui.press("Escape").shows(without="fold hash")
        tui.press("g", "/", "walk", "Enter", "n", ">").shows(
            "› focus walk", "^▏all\n▏walk\n▏walk\n▏walk\n▏hash")
        tui.press("R").shows("^▏all\n▏walk\n▏hash")
        leave(tui, 2)


def test_a_search_is_a_pattern_over_functions_binaries_and_files():
    usual_scene()
    with terminal("report", size=SMALL) as tui:
        tui.shows(READY)
        tui.press("g", "/", "^(lex|emit)$", "Enter").shows("' 65.00%")
        tui.press("n").shows(r"\) lex in named")
        tui.press("n").shows(r"\) emit in named")
        tui.press("N").shows(r"\) lex in named")
        tui.press("q", "End", "n").selects("lex")
        for pattern, share in ("LEX", 0), ("named", 100), (r"named\.c", 100), ("ha.h", 45):
            tui.press("/", pattern, "Enter").shows(rf"'{re.escape(pattern)}' {share}.00%")
        tui.shows("hash", without="lex")
        leave(tui)


def test_the_mouse():
    usual_scene()
    with terminal("report", size=SMALL) as tui:
        tui.shows(READY)
        assert tui.ask("mouse_button_flag") == "1"
        click(tui, "parse").selects("parse")
        click(tui, "parse").shows("40.00% parse")
        mouse(tui, 64, 5, 5).selects("100.00% .* main")
        click(tui, "g flame").shows("Flame graph")
        click(tui, "▏emit").shows(r"\) emit in named")
        click(tui, "▏emit").shows("^▏emit\n▏hash\n")
        drag(tui, (1, 1), (20, 1)).shows(r"\d of 100 samples.* › time")
        drag(tui, (9, 1), (9, 1)).shows("Timeline")
        tui.press("q", "M").shows("selects text")
        assert tui.ask("mouse_button_flag") == "0"
        tui.press("M").shows("works the browser")
        leave(tui, 2)
        assert tui.ask("mouse_button_flag") == "0"


def test_perfs_keys_for_the_header_and_for_printing():
    usual_scene()
    Path("perf.hist.0").write_text("kept")
    with terminal("report", size=(80, 8)) as tui:
        tui.shows(READY)
        tui.press("E", "P").shows("perf.hist.1 was written")
        tui.press("i").shows("Header", "arch  x86_64")
        leave(tui, 2)
    assert Path("perf.hist.0").read_text() == "kept"
    rows = re.findall(r"(?m)^- +([\d.]+)% .*\] (\w+)$", Path("perf.hist.1").read_text())
    assert len(rows) == 6 and rows[:2] == [("100.00", "main"), ("50.00", "parse")]


def test_a_comparison_has_the_figures_of_diff():
    usual_scene(path="old")
    usual_scene({**STACKS, "main;parse;lex": 400})
    printed = profiler("diff", "old", "perf.data").stdout
    total, first = re.search(r"# (Total .*)", printed)[1], re.search(r"(?m)^[^#].*", printed)[0]
    with terminal("diff", "--tui", "old", "perf.data") as tui:
        tui.shows("Comparison", re.escape(total), " +".join(map(re.escape, first.split())))
        tui.press("x").shows(r"\+720.00% +\* +named +\[\.\] parse", without=r"\] lex")
        tui.press("/", "hash", "Enter", "n", "a").shows("Percent │ hash")
        leave(tui, 2)
    assert "does not go with" in refusal("diff", "--tui", "--json", "old", "perf.data")


def test_an_annotation_opens_on_the_costliest_call():
    scene_of_calls()
    with terminal("annotate", "mai", size=SMALL) as tui:
        tui.shows("Total Percent │ main .* 0 samples, 8 in total")
        tui.selects("75.00 .*call .*<fib>")
        tui.press("v").selects(r"75.00 .*return fib\(9\)")
        leave(tui)
