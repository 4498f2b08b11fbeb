"""The TUI and top, driven through tmux."""
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from binaries import spinner
from harness import build, profiler, refusal, run
from perfdata import KERNEL, Event, Recording
from recording import running
from scene import BASE, HOSTILE, Scene, hostile_scene, usual_scene
from terminal import terminal

READY = r"\? help"


def leave(tui):
    """A sanitizer's complaint would show in the status."""
    tui.press("q").shows("^status 0")


def test_rows_unfold_into_call_trees():
    usual_scene()
    with terminal("report") as tui:
        tui.shows("100 samples of cpu-clock", r"Children +Self +Command +Shared Object +Symbol",
                  r"^\+ 100.00% +0.00% +app +named +\[\.\] main", r"^\+  50.00% +10.00% .* parse")
        tui.press("+").shows(r"- 100.00% main\n +\+  50.00% parse\n", without="40.00% lex")
        tui.press("Down", "Down", "Right").shows(r"-  50.00% parse\n +40.00% lex")
        tui.selects("parse")
        tui.press("Left", "Left").selects("100.00% main")
        tui.press("E").shows(r"-  25.00% emit\n +hash")
        tui.press("C").shows(READY, without="^ +-")
        tui.press("S").shows(r"Overhead.*\n\+  45.00% .* hash")
        tui.press("e").shows(r"-  25.00% emit\n +main", r"-  20.00% walk\n +walk\n +walk\n +main")
        tui.press("o").shows("Caller order", r"-  45.00% main\n")
        tui.press("C", "n").shows(r"45.00% +45 +app")
        tui.press("L", "20", "Enter").shows("lex", without="parse")
        leave(tui)


def test_a_hierarchy_sets_call_trees_in_from_their_rows():
    usual_scene()
    with terminal("report") as tui:
        tui.shows("Children")
        tui.press("H", "E").shows(r"^ {4}-  45.00%  \[\.\] hash\n {6}-  45.00% hash")
        tui.press("S", "H").shows("Children +Self +Command")


def test_columns_share_their_room():
    binary = build("named.c", "-pie", "-fPIE", output="seventeen-columns")
    Scene().load(binary=binary).stack("hash").write()
    with terminal("report", size=(80, 24)) as tui:
        tui.shows(r"app +seventeen-columns  \[\.\] hash")


def test_a_long_binary_leaves_room_for_functions():
    binary = build("named.c", "-pie", "-fPIE", output="a-binary-with-a-very-long-name")
    address = Scene().load(binary=binary).at["hash"]
    run("objcopy", "--redefine-sym", "hash=a_function_of_28_characters_", binary)
    scene = Scene().load(binary=binary)
    scene.sample(address)
    scene.write()
    with terminal("report", size=(80, 24)) as tui:
        tui.shows(r"app +a-b\S+ +\[\.\] a_function_of_28_characters_")


def test_limits_on_rows_are_explained():
    scene = Scene().load()
    for address in range(250):
        scene.sample(0x1000 + address)
    scene.write()
    with terminal("report") as tui:
        tui.shows(READY)
        tui.press("E").shows("The first 200 rows are expanded")
        tui.press("L", "50", "Enter").shows("Every row is under the percentage limit")


def two_programs(events=None):
    """app spends the first second in lex; other, with its own binary, the next in hash."""
    scene = Scene(**({"events": events} if events else {})).load()
    second = build("named.c", "-pie", "-fPIE", "-O1", output="second")
    scene.load(binary=second, comm="other", pid=200)
    hash_address = scene.at["hash"]
    lex_address = Scene().load().at["lex"]
    for step in range(100):
        scene.sample(lex_address if step < 60 else hash_address, pid=100 if step < 60 else 200,
                     time=2 * 10**9 + step * 10**7)
    return scene


def test_zooming_and_sorting_work_without_the_file():
    two_programs().write()
    with terminal("report", "--no-children") as tui:
        tui.shows("lex", "hash")
        os.unlink("perf.data")
        tui.press("d").shows("60 of 100 samples.* › dso named", "60.00%", without="hash")
        tui.press("F").shows("100.00%")
        tui.press("F", "d", "Down", "t").shows("› thread other", without="lex")
        tui.press("Escape").shows("lex", without="›")
        tui.press("/", "lxe", "BSpace", "BSpace", "ex", "Enter")
        tui.shows(r"name \*lex\*", without="hash")
        tui.press("k").shows("No samples match")
        tui.press("Escape").shows("lex", without="kallsyms")
        tui.press("Escape").shows("hash")
        tui.press("Home", "Enter")
        tui.shows("Annotate lex", "Zoom into thread app", "Zoom into dso named")
        tui.press("Down", "Enter").shows("› thread app", without="hash")
        tui.press("t", "s").shows(r"\[1\] comm", r"\[ \] srcline")
        tui.press("Space", "Down", "Down", "Space", "Enter").shows(
            r"Overhead +Tid:Command +Shared", "200:other", without="Sort keys")
        tui.press("H").shows(r"Tid:Command / Shared Object / Symbol", without="lex ")
        tui.press("Home", "e", "Down", "+").shows(r"^ {4}.  60.00%  \[\.\] lex")
        leave(tui)


def test_the_timeline_narrows_every_view():
    two_programs().write()
    with terminal("report", size=(102, 30)) as tui:
        tui.shows("^ [▁-█]{90}")
        tui.press("T", "End", "Space", "PageUp", "PageUp").shows(r"time 0.74\d-0.990 s", r"\^{21}")
        tui.press("Enter").shows("25 of 100 samples.* › time", "100.00%.*hash", without="lex")
        tui.press("g").shows("▏hash", without="lex")
        tui.press("T", "BSpace").shows("▏lex +▏hash")
        tui.press("q", "d").shows(r"^ [▁-█]{58,62}$")
        leave(tui)


def test_a_range_of_time_is_the_whole_for_other_zooms():
    two_programs().write()
    with terminal("report", size=(102, 30)) as tui:
        tui.shows(READY)
        tui.press("T", "End", "Space", *["PageUp"] * 5, "Enter").shows("59 of 100", "67.80%.*hash")
        tui.press("d").shows("40 of 100", "67.80%.*hash", without="lex")
        tui.press("F").shows("100.00%.*hash", "of what is zoomed")
        tui.press("F").shows("67.80%.*hash", "of all samples in the range of time")


def test_a_zoom_narrows_the_filter_of_the_command_line():
    scene = two_programs()
    scene.sample(0xffffffff81000000, mode=KERNEL)
    scene.write()
    with terminal("report", "--dsos", "named", "--symbol-filter", "e") as tui:
        tui.shows("lex")
        tui.press("k").shows("│ 0 of 101", "No samples match")
    with terminal("report", "--symbol-filter", "lex") as tui:
        tui.shows("60 of 101")
        tui.press("/", "hash", "Enter").shows("No samples match")


def test_a_narrow_title_keeps_the_newest_zoom():
    two_programs().write()
    with terminal("report", size=(80, 24)) as tui:
        tui.shows(READY)
        tui.press("d").shows("samples of cpu-clock, 60.0 us › dso named$")
        tui.press("t", "/", "lex", "Enter")
        tui.shows(r"samples › dso named › thread app › name \*lex\*$")
        tui.press("T", "Space", "Enter").shows(r"› … › time 0.000-0.015 s › process app \(100\)$")


def test_switching_events():
    scene = two_programs([Event(), Event("page-faults", config=2)])
    scene.sample(scene.at["emit"], event=1, pid=200)
    scene.write()
    with terminal("report") as tui:
        tui.shows(r"cpu-clock \(1/2\)", "lex")
        tui.press("Tab").shows(r"1 sample of page-faults \(2/2\)", "emit", without="lex")
        tui.press("BTab").shows("lex")
        leave(tui)


def test_the_flame_graph():
    usual_scene()
    with terminal("report") as tui:
        tui.shows(READY)
        tui.press("g").shows("^▏all\n▏main\n▏parse {44}▏(walk|emit) {20}▏", "^▏lex {46}▏")
        tui.press("Down", "Down").shows(r"50.00% \(50 samples\) parse in named")
        tui.press("Enter").shows("▏parse\n▏lex\n", without="walk")
        tui.press("Escape").shows("▏walk")
        tui.press("Right").shows(r"25.00% \(25 samples\)")
        tui.press("/", "hash", "Enter").shows("'hash' 45.00%")
        tui.press("o").shows("^▏all\n▏hash {40}▏lex")
        tui.press("Down", "a").shows("Annotate", "Percent │ hash")
        tui.press("q", "q").shows("Report")
        leave(tui)


def test_callers_and_callees():
    usual_scene()
    with terminal("report", "--no-children") as tui:
        tui.shows(READY)
        tui.press("c").shows("45.00% total +45.00% self +hash", "Callers.*Callees",
                             r"25.00% emit +││ none", "20.00% walk")
        tui.press("e").shows(r"-  25.00% emit .*\n│ +main")
        tui.press("Down", "C").selects(r"\+  25.00% emit")
        tui.press("Down", "Enter").shows("25.00% total +5.00% self +walk", r"││ +. +25.00% walk")
        tui.press("Tab", "Right").shows("││.*20.00% walk")
        tui.press("Escape").shows("self +hash")
        tui.press("q").shows("Report")
        leave(tui)


def sampled_spinner():
    binary = spinner("spin", "-pie", "-fPIE")
    code = run("objdump", "-d", "--no-show-raw-insn", binary).stdout
    scene = Scene().load(binary=binary)
    for pattern, count in (r"(?s)<spin>:.*?(\w+):\timul", 6), (r"(\w+):\tjne .*<spin\+", 3), \
            (r"(\w+):\tcall .*<spin>", 1):
        for _ in range(count):
            scene.sample(BASE + int(re.search(pattern, code)[1], 16))
    scene.write()
    return binary


def test_annotation():
    sampled_spinner()
    with terminal("annotate", "spin") as tui:
        tui.selects(r"66.67 .*imul")
        tui.shows(r"churn \(inlined\) < spin", "the hot line.* churn, inlined at line 19$")
        tui.press("Tab").selects(r"33.33 .*└──.*↑ jne")
        tui.shows("┌─▸ +[0-9a-f]+:")
        tui.press("Enter").selects("┌─▸")
        tui.press("Escape").selects("jne")
        tui.press("j", "s", "t").shows("Samples │", r" 6 │ .*imul", without="the hot line|┌")
        tui.press("/", "ret", "Enter").selects("ret")
        tui.press("/", "absent", "Enter").shows("'absent' was not found")
        tui.press("H", "v").selects(r" 6 │ +13 .*the hot line")
        tui.shows(r" 6 │ +19 +churn\(round\)", without="imul")
        tui.press("v").selects("imul")
        leave(tui)


def test_annotation_has_perfs_left_and_line_numbers():
    sampled_spinner()
    with terminal("report", "--no-children", "--no-inline", size=(50, 40)) as tui:
        tui.shows(READY)
        tui.press("a").shows(r" 13 +total \+=")
        tui.press("k").shows(r"total \+=", without=" 13 |kallsyms")
        tui.press(*["Right"] * 30).shows(r"line \*/", without=r"total \+=")
        tui.press("q", "a", "Right", "Left").shows(r" 13 +total \+=")
        tui.press("Left").shows("Report", without="›")


def test_the_common_keys_work_in_an_annotation():
    sampled_spinner()
    with terminal("report", "--no-children") as tui:
        tui.shows(READY)
        tui.press("a", "V").shows("Inlined +churn")
        tui.press("q", "q", "End", "a", "Enter", "c").shows("90.00% total .* spin in")
        tui.press("q", "d").shows("Annotate.* › dso ", "Percent │ spin")
        tui.press("V").shows("Function +spin")


def test_a_failure_to_annotate_again_is_shown():
    sampled_spinner()
    Path("decoder").symlink_to(shutil.which("objdump"))
    with terminal("annotate", "--objdump", "./decoder", "spin") as tui:
        tui.shows("imul")
        os.unlink("decoder")
        tui.press("I").shows("decoder", without="imul|[Nn]o samples")


def test_a_binary_that_is_overwritten_meanwhile_is_not_annotated():
    binary = sampled_spinner()
    with terminal("report", "--no-children") as tui:
        tui.shows(READY)
        shutil.copyfile(shutil.which("true"), binary)
        tui.press("a").shows("overwritten", without="Percent")


def test_following_a_call_and_annotating_an_inlined_row():
    sampled_spinner()
    with terminal("report", "--no-children") as tui:
        tui.shows(r"60.00% .* churn \(inlined\)")
        tui.press("a").selects("100.00 .*imul")
        tui.press("q", "I").shows(r"90.00% .* spin", without="churn")
        tui.press("End", "a").selects(r"→ call +\w+ <spin>")
        tui.press("Enter").shows("Percent │ spin")
        tui.press("Escape").shows("Percent │ main")
        tui.press("q").shows("Report")
        leave(tui)


def test_long_names_are_shortened_and_overloads_told_apart():
    scene = Scene().load(binary=build("templates.cpp", "-pie", "-fPIE"))
    tally = next(name for name in scene.at if "tally" in name and "." not in name)
    scene.stack(tally, 5).stack("_ZN6shapes4areaEi", 2).stack("_ZN6shapes4areaEd").write()
    with terminal("report", "--no-inline", size=(80, 24)) as tui:
        tui.shows(r"\] shapes::tally<.*…", r"shapes::area\(int\)", r"shapes::area\(double\)")
        tui.press("V").shows("Full name", "more$")
        tui.tmux("resize-window", "-x", 200, "-y", 100)
        screen = tui.shows("Build id")
        assert re.sub(r"\s", "", run("c++filt", tally).stdout) in re.sub(r"\s", "", screen)
        tui.press("q").shows("Report")
        leave(tui)


def test_help_and_what_is_unresolved():
    usual_scene().binary.unlink()
    with terminal("report", size=(100, 50)) as tui:
        tui.shows(r"100.0% of samples have no name in named \(u: why\)")
        tui.press("u").shows("Unresolved", r"was\s+not\s+found")
        tui.press("q", "a").shows("the code of named cannot be read")
        tui.press("q", "?").shows("Help", r"d  zoom into the dso", r"PgDn Space  move down a page")
        tui.press("Down").shows("Help")
        tui.press("x", "T").shows("Left earlier  Right later", READY)
        tui.press("?").shows("PgUp  move ten columns earlier")
        tui.press("?", "q", "g", "?").shows("widen the frame", without="sort keys")
        tui.press("q", "q").shows("Report")
        leave(tui)


def test_names_stay_text_and_wide_ones_keep_their_columns():
    hostile_scene()
    with terminal("report", "--sort", "symbol", "--no-inline") as tui:
        tui.shows(re.escape(HOSTILE[1] + "!"), READY)
        tui.press("g").shows(re.escape("▏" + HOSTILE[1]))
    scene = Scene().load(comm="日本語").stack("lex", 2).load(comm="ascii!", pid=200)
    scene.stack("hash", pid=200).write()
    with terminal("report") as tui:
        tui.shows("  日本語   named ", "  ascii!   named ")


SCREENS = [(), ("g",), ("c",), ("a",), ("a", "v"), ("?",), ("u",), ("s",), ("Enter",), ("T",)]


def test_every_screen_survives_a_resize_to_almost_nothing():
    usual_scene()
    with terminal("report") as tui:
        for keys in SCREENS:
            before = tui.shows("Report", READY)
            tui.press(*keys or ["Home"])
            for width, height in (2, 2), (30, 6), (100, 30):
                tui.tmux("resize-window", "-x", width, "-y", height)
                tui.until(lambda _: run("stty", "-F", tui.ask("pane_tty"), "size").stdout.split()
                          == [str(height), str(width)])
            if keys:
                tui.press("q")
            tui.until(before.__eq__)
        tui.tmux("resize-window", "-x", 60, "-y", 10)
        assert tui.shows(r"^.{53}\? help$", "100.00%").splitlines()[9].endswith("? help")
        leave(tui)


def test_an_empty_profile_takes_every_key():
    Recording().write()
    with terminal("report") as tui:
        tui.shows("There are no samples")
        keys = ["Down", "End", "Right", "Left", "Tab", *"+eECSHnacdtkkToIFV"]
        tui.press(*keys, "g", *keys, "Enter", "q", "u").shows("Every sample has a name")
        tui.press("q").shows("There are no samples")
        leave(tui)


@pytest.mark.parametrize("environment, glyph, coloured", [
    ({}, "▏", True), ({"NO_COLOR": "1"}, "▏", False),
    ({"LC_ALL": "C", "TERM": "vt100"}, "|", False)])
def test_colour_and_glyphs_follow_the_environment(environment, glyph, coloured):
    usual_scene()
    with terminal("report", **environment) as tui:
        tui.selects("main")
        tui.press("g").shows(re.escape(glyph + "parse"))
        assert bool(re.search(r"\x1b\[(\d+;)*[34][0-8][;m]", tui.screen("-e"))) == coloured


def assert_restored(tui):
    assert (tui.ask("alternate_on"), tui.ask("cursor_flag")) == ("0", "1")
    tui.press("clear; stty -a", "Enter").shows(" icanon .*echo ", "^opost")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_the_terminal_is_restored_on_a_signal(number):
    usual_scene()
    with terminal("report") as tui:
        tui.shows(READY)
        assert tui.ask("alternate_on") == "1"
        os.kill(int(run("pgrep", "-P", tui.ask("pane_pid")).stdout), number)
        tui.shows(r"^\$$", without=READY)
        assert_restored(tui)


def test_the_terminal_is_restored_while_suspended():
    usual_scene()
    with terminal("report") as tui:
        tui.shows(READY)
        tui.press("C-z").shows("Stopped")
        assert_restored(tui)
        tui.press("fg; echo status $?", "Enter").shows("100.00%", READY)
        tui.press("g").shows("▏main")
        tui.press("q")
        leave(tui)
        assert_restored(tui)


def endless_recording(events=None):
    """Feeds the pipe `stream` until the file `more` is removed, and then with one last function.

    Of several events, the first has only that function, and the others only what comes before.
    """
    scene = Scene(events).load() if events else usual_scene()
    Path("start").write_bytes(scene.pipe_bytes())
    for name, stack, sampled in (("more", "main;parse", range(len(scene.events))[1:] or [0]),
                                 ("last", "main;emit", [0])):
        scene.records.clear()
        for event in sampled:
            scene.stack(stack, 1000, event=event)
        scene.round()
        Path(name).write_bytes(b"".join(scene.records))
    os.mkfifo("stream")
    return running("sh", "-c", "exec >stream; cat start; while cat more; do sleep 0.01; done; "
                               "cat last")


def test_reading_can_be_stopped():
    with endless_recording(), terminal("report", "-i", "stream") as tui:
        tui.shows("PARTIAL +Esc: stop here", "parse")
        tui.press("Escape").shows("later samples are missing", "parse")
        leave(tui)


def test_keys_work_while_the_rest_is_read():
    with endless_recording(), terminal("report", "-i", "stream") as tui:
        tui.shows("PARTIAL", "parse")
        tui.press("/emit", "Enter").shows("PARTIAL", r"name \*emit")
        Path("more").unlink()
        tui.until(lambda screen: "PARTIAL" not in screen)
        tui.shows(r"1,0\d\d of [\d,]+ samples")
        leave(tui)


@pytest.mark.parametrize("chooses, last", [(False, "of cpu-clock"), (True, "of minor-faults")])
def test_the_first_event_is_shown_once_it_has_samples_unless_another_was_chosen(chooses, last):
    events = [Event(), Event("page-faults", config=2), Event("minor-faults", config=5)]
    with endless_recording(events), terminal("report", "-i", "stream") as tui:
        tui.shows("PARTIAL", "of page-faults", "parse")
        if chooses:
            tui.press("Tab").shows("PARTIAL", "of minor-faults")
        Path("more").unlink()
        tui.until(lambda screen: "PARTIAL" not in screen)
        tui.shows(last, "parse" if chooses else "emit")
        leave(tui)


def test_text_where_the_tui_cannot_run():
    usual_scene()
    assert "needs a terminal" in refusal("report", "--tui")
    with terminal("report", "-g", "none", TERM="dumb", PAGER="cat") as tui:
        tui.shows("# Children", "^status 0")


def test_top_follows_what_is_running():
    with running(spinner("grind"), 10**6) as busy, \
            terminal("top", "-g", "-e", "cpu-clock:u", "-d", 0.3, "-p", busy.pid) as tui:
        tui.shows("live", r"\[\.\] grind", r"\[\.\] main", steady=False)
        tui.press("/", "grind", "Enter").shows(r"name \*grind\*", without="main", steady=False)
        tui.press("a").shows("Percent │ grind", "the hot line", steady=False)
        paused = tui.press("f").shows("PAUSED")
        run(spinner("pause", output="pause"), 700)
        assert tui.screen() == paused
        tui.press("f").until(lambda screen: screen[:40] != paused[:40], steady=False)
        busy.kill()
        tui.shows("The target has ended")
        tui.press("q").shows("Report.* samples of cpu-clock:u .*ENDED$", without=r"\d s\b|f pause")
        leave(tui)


def test_top_keeps_its_command_off_the_terminal():
    script = f"echo LOUD$?; echo LOUD$? >&2; cat; exec {spinner('grind')} 1000000"
    with terminal("top", "-e", "cpu-clock:u", "--no-inline", "-d", 0.1, "sh", "-c", script) as tui:
        assert "LOUD0" not in tui.shows(r"\[\.\] grind", steady=False)
        assert "LOUD0" not in tui.press("q").shows("^status 0")


def test_top_prints_text_and_forgets_the_past():
    spinner("early", output="early")
    spinner("late", output="late")
    text = profiler("top", "--stdio", "-e", "cpu-clock:u", "--no-inline", "-d", 0.1, "-z", "-E", 1,
                    "sh", "-c", "./early 400; ./late 400").stdout
    leaders = re.findall(r"\[\.\] (early|late)", text)
    assert leaders == sorted(leaders) and set(leaders) == {"early", "late"}
    assert "must be from" in refusal("top", "-d", 0)


def test_top_names_jit_code_that_comes_later():
    text = profiler("top", "--stdio", "-e", "cpu-clock:u", "-d", 0.05, "-z", "-E", 1,
                    build("jit.c"), "dump").stdout
    assert re.findall(r"\[\.\] (first|second)", text)[-1] == "second"


def test_top_starts_afresh_after_much_churn_and_keeps_its_names():
    Path("churn.c").write_text("""#define _GNU_SOURCE
        #include <stdio.h>
        #include <sys/mman.h>
        #include <unistd.h>
        __attribute__((noinline)) void before(void) { for (volatile int i = 0; i < 9999; i++); }
        __attribute__((noinline)) void after(void) { for (volatile int i = 0; i < 99999; i++); }
        int main(void) {
            while (access("go", F_OK)) before();
            for (int i = 0; i < 6000; i++) {
                char name[16];
                sprintf(name, "%d", i);
                int fd = memfd_create(name, 0);
                munmap(mmap(0, 4096, PROT_EXEC, MAP_PRIVATE, fd, 0), 4096);
                close(fd);
                if (i % 20 == 0) usleep(1000);
            }
            for (;;) after();
        }""")
    with terminal("top", "-e", "cpu-clock:u", "-d", 0.1, build(Path("churn.c").absolute())) as tui:
        tui.shows(r"\[\.\] before", steady=False)
        tui.press("a").shows("Percent │ before", steady=False)
        Path("go").touch()
        tui.shows("Report", r"\[\.\] after", "the annotation closes", without="before",
                  steady=False)
        leave(tui)
