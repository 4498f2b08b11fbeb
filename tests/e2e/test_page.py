"""The HTML page and the SVG, used in headless Chromium.

Where the page works something out that the program does too, both get the same input here.
"""
import json
import random
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from browsing import BOX_HEIGHT, Page, chromium
from harness import build, profiler, run, shares, written
from perfdata import Event
from scene import HOSTILE, Scene, hostile_scene, usual_scene

pytestmark = pytest.mark.once

MS = 10**6
START = 1 << 34  # on the edge of a column, whatever its length
WAITS = Event("offcpu-time", config=3)


class ExportedPage(Page):
    def open(self, *flags, name="page.html", address=""):
        profiler("export", "-o", name, *flags)
        self.load(name, address)


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield ExportedPage(browser)
    assert browser.get_log("browser") == []


def renamed_scene(**names):
    """A scene whose functions have other names. Stacks still go by the usual ones."""
    scene = Scene().load("-g0")
    run("objcopy", *(f"--redefine-sym={old}={new}" for old, new in names.items()), scene.binary)
    return scene


def threads_scene():
    """For a second, "early" lexes and "late" waits; then for another, "late" emits."""
    scene = Scene([Event(), WAITS], clock=START - MS).load()
    scene.comm("early", tid=101)
    scene.comm("late", tid=102)
    for tick in range(200):
        if tick == 100:
            scene.stack("main;walk", event=1, tid=102, time=START + 1000 * MS, period=1000 * MS)
        scene.stack("main;parse;lex" if tick < 100 else "main;emit", tid=101 + tick // 100,
                    time=START + (10 * tick + 5) * MS, period=10 * MS)
    scene.write()


def test_zoom_invert_and_the_address(page):
    usual_scene()
    page.open()
    assert page.text("#total") == "100 µs of CPU time · 100 samples"
    assert page.box(2, 0.45) == ["parse", "named · named.c", "50.00% · 50.0 µs · 50 samples"]
    page.point_at(2, 0.45).click().perform()
    page.find("#search").send_keys("lex")

    def is_as_left():
        return (page.box(3, 0.7)[0], page.chips(), list(page.table())) == \
            ("lex", ["Zoom parse"], ["lex"])

    assert is_as_left()
    page.browser.refresh()
    page.wait_until_usable()
    assert is_as_left()
    page.find("#invert").click()
    assert page.box(1, 0.1)[::2] == ["hash", "45.00% · 45.0 µs · 45 samples"]
    assert page.box(2, 0.1)[0] == "emit"
    page.browser.back()
    assert is_as_left()
    page.find(".chip").click()
    assert page.box(2, 0.95)[0] != "parse"
    page.go("step=constructor:x&time=9,1&sort=-&lane=0&event=0&zoom=0&function=0&group=0")
    assert len(page.table()) == 6


def test_the_table_sorts_and_leads_to_callers_and_callees(page):
    usual_scene()
    page.open()
    assert list(page.shares().items())[:4] == \
        [("hash", (45, 45)), ("lex", (40, 40)), ("parse", (10, 50)), ("walk", (5, 25))]
    assert page.text("#detail h2") == "hash"
    page.find("[data-key=total]").click()
    assert list(page.table())[0] == "main"
    page.find("[data-key=name]").click()
    assert list(page.table()) == ["emit", "hash", "lex", "main", "parse", "walk"]
    page.find("[data-function=walk]").click()
    page.find("[data-pane=calls]").click()
    both = ["25.00% 25.0 µs", "main"], ["25.00% 25.0 µs", "walk"]
    assert sorted(page.rows(".callers .row")) == list(both)
    assert page.rows(".callees .row") == [both[1], ["20.00% 20.0 µs", "hash"]]
    page.find(".callees .row:last-of-type").click()
    assert [name for _, name in page.rows(".callers .row")] == ["emit", "walk"]


def test_lanes_and_a_range_of_time_filter_every_view(page):
    threads_scene()
    page.open()
    assert [row[0] for row in page.rows(".lane")] == \
        ["app 100 2.00 s", "early 101 1.00 s", "late 102 1.00 s"]
    early, late = ([page.colour(f".lane:nth-child({number}) canvas", share, 15)
                    for share in (0.25, 0.75)] for number in (2, 3))
    running, blocked = early[0], late[0]
    assert early[1] is None and late[1] == running != blocked and blocked
    assert page.rows("#legend") == [["running", "blocked"]]

    page.find(".lane:nth-child(3) .label").click()
    assert page.shares() == {"emit": (100, 100), "main": (0, 100)}
    assert page.box(2, 0.1)[0] == "emit"
    Select(page.find("#event")).select_by_visible_text("offcpu-time")
    assert page.chips() == ["late (102)"] and list(page.table()) == ["walk", "main"]

    # A wait counts for the part of it that lies in the range.
    page.point_in("#axis", 0.11, 30).click_and_hold().perform()
    page.point_in("#axis", 0.29, 30).release().perform()
    start, end = (float(edge) for edge in re.search(r"time=(.*)%2C([\d.]*)",
                                                    page.browser.current_url).groups())
    assert 0.15 < start < 0.25 and 0.55 < end < 0.65
    assert page.text("#total b") == f"{1000 * (end - start):.0f} ms"

    page.go("group=thread")
    assert {page.box(1, share)[0] for share in (0.25, 0.75)} == {"early (101)", "late (102)"}
    page.go("group=thread&invert=true&lane=t101")
    assert [page.box(row, 0.5)[0] for row in (1, 2, 3, 4)] == \
        ["early (101)", "lex", "parse", "main"]
    page.go("search=^earl")
    assert page.text("#matched") == "50.00% · 0 functions · threads"


def test_wall_time_and_spans_show_in_the_lanes(page):
    blocked, runnable, running, span = (0x464F5250 << 32 | kind for kind in (1, 2, 5, 4))
    scene = Scene([Event(), Event("offcpu-time", config=blocked),
                   Event("runqueue-time", config=runnable), Event("oncpu-time", config=running),
                   Event("span:serve", config=span)], clock=START - MS).load()
    for stack, event, end, length in [("main;lex", 3, 500, 500), ("main;walk", 1, 1500, 1000),
                                      ("main;walk", 2, 1750, 250), ("main;emit", 0, 1800, 1),
                                      ("main", 4, 1900, 900), ("main;emit", 3, 2000, 250)]:
        scene.stack(stack, event=event, time=START + end * MS, period=length * MS)
    scene.write()
    page.open(address="#event=wall-time&group=state")
    assert page.rows("#legend") == [["running", "runnable", "blocked", "span"]]
    assert [page.box(1, share) for share in (0.2, 0.7, 0.95)] == [
        ["blocked", "50.00% · 1.00 s"], ["running", "37.50% · 750 ms"],
        ["runnable", "12.50% · 250 ms"]]
    for share, state in (0.1, "running"), (0.4, "blocked"), (0.8, "runnable"):
        page.point_in(".lane .track", share, 20).perform()
        assert re.fullmatch(state + r" [\d.]+ ms", page.tooltip()[2])
    assert page.tooltip()[3] == "span:serve 900 ms"
    page.point_in(".lane .track", 0.8, 4).click().perform()
    assert page.shares()["walk"][0] == pytest.approx(100 * 750 / 900, abs=1)


@pytest.mark.extended
def test_the_live_heap_has_a_lane(page):
    program = build("heap.c", "-D_GNU_SOURCE", "-fno-builtin", "-fno-ipa-cp")
    profiler("record", "--heap=1", program, "phases")
    page.open(address="#event=heap-leaked")
    assert page.text("#heap .amount") == "peak 4.77 MiB"
    assert page.table()["leak"][0] == "100.00% 2.93 KiB"
    page.point_in("#heap canvas", 0.99, 20).perform()
    assert re.fullmatch(r"at most (1000 B|2.93 KiB)", page.tooltip()[1])


@pytest.mark.extended
def test_an_attribute_groups_and_filters(page):
    usual_scene({"main;lex": 3}).stack("main;emit", cpu=7).write()
    page.open(address="#group=cpu")
    assert page.box(1, 0.9)[0] == "007"
    page.point_at(1, 0.9).click().perform()
    assert page.chips() == ["cpu=007"] and list(page.table()) == ["emit", "main"]


def test_cycles_are_shown_as_cycles_and_not_guessed_to_be_time(page):
    Scene([Event("cycles", type=0)]).load().stack("lex", 3, period=41_152_263).write()
    page.open()
    assert page.text("#total") == "123M cycles · 3 samples" and page.rows("#legend") == [["cycles"]]
    profile = json.loads(profiler("export", "--format", "firefox").stdout)
    assert profile["meta"]["sampleUnits"]["threadCPUDelta"] == "variable CPU cycles"
    assert profile["threads"][0]["samples"]["threadCPUDelta"] == [41_152_263] * 3


def test_the_keyboard_reaches_everything(page):
    threads_scene()
    page.open()
    reached = []
    while "detail-body" not in reached:
        page.press(Keys.TAB)
        reached.append(page.script("const { id, dataset } = document.activeElement;"
                                   "return id || Object.values(dataset)[0]"))
    assert {"event", "group", "invert", "search", "timeline", "flame", "functions", "total", "name",
            "calls", "fold"} <= set(reached)

    page.find("#flame").send_keys(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.LEFT, Keys.RIGHT)
    second = page.tooltip()[0]
    assert second in ("parse", "emit") and page.text("#detail h2") == second
    page.press(Keys.ENTER, "f")
    assert page.chips() == [f"Focus {second}"]
    page.press(Keys.ESCAPE)
    page.find("#timeline").send_keys(Keys.DOWN, Keys.ENTER, Keys.RIGHT)
    assert page.chips()[0] == "early (101)" and page.chips()[1].startswith("0 ns to ")
    page.press(Keys.ESCAPE, Keys.ESCAPE)
    page.find("#functions").send_keys(Keys.END)
    assert page.text("#detail h2") == "parse"
    page.press("/")
    page.press("lex|emit", Keys.ENTER, Keys.ENTER)
    assert page.text("#matched") == "100.00% · 2 of 2 functions"


def test_a_phone_shows_names_and_both_themes_work(page):
    threads_scene()
    page.open()
    light = page.find("body").value_of_css_property("background-color")
    page.find("#theme").click()
    assert page.find("body").value_of_css_property("background-color") != light
    for width in 390, 600, 920, 1000:
        page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 844, "deviceScaleFactor": 1, "mobile": False})
        page.wait(lambda: page.script("return innerWidth") == width)
        # In one step, as the page may draw new rows between two.
        assert page.script("return document.querySelector('#functions .row .name').offsetWidth") \
            >= 190
        assert page.script("return document.documentElement.scrollWidth") <= width
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_start_up_frames_are_folded_and_the_top_stays_in_view(page):
    usual_scene({"_start;main;" + "walk;" * 80 + "hash": 9, "_start;main;lex": 1})
    page.open()
    assert page.box(1, 0.5)[0] == "main" and "_start" not in page.table()
    page.find("#start-up").click()
    assert page.box(1, 0.5)[0] == "_start" and page.shares()["_start"] == (0, 100)
    page.script("document.querySelector('#flame').scrollTop = 1000")
    page.find("#invert").click()
    assert page.box(1, 0.5)[0] == "hash"


@pytest.mark.extended
def test_frames_too_narrow_to_draw_keep_their_room(page):
    usual_scene({"main;parse": 3000, "main;lex": 2, "main;emit": 2, "main;walk": 2, "main;hash": 2})
    page.open()
    assert page.colour("#flame canvas", 0.9985, 2.5 * BOX_HEIGHT) and page.box(2, 0.9985) == []


TWO_LOOPS = """\
static const char before[] = "SECRET";
__attribute__((noinline)) void spin(void)
{
    __asm__ volatile("first: .skip 32");
    /* Between the two. */
    __asm__ volatile("second: .skip 32");
}
const char *after = "SECRET";
int main(void)
{
    spin(); return *before; /* SECRET */
}
"""


def test_source_follows_the_chosen_thread_and_is_only_of_hot_functions(page):
    scene = Scene().load(binary=build(written("loops.c", TWO_LOOPS), "-pie", "-fPIE"))
    scene.stack("main;first", 3).stack("main;second", tid=101).write()
    told = profiler("export", "-o", "page.html").stderr
    assert "holds source text: 6 lines of 1 function" in told
    assert "SECRET" not in Path("page.html").read_text()
    page.load("page.html")

    def lines():
        return {int(line): own for own, _, line, _ in page.rows("#detail tbody tr")}

    assert lines() == {2: "", 3: "", 4: "75.00%", 5: "", 6: "25.00%", 7: ""}
    page.go("lane=t101")
    assert (lines()[4], lines()[6]) == ("", "100.00%")
    assert profiler("export", "-o", "page.html", "--no-source").stderr == ""
    assert "Between the two" not in Path("page.html").read_text()


LIBRARY_CALLS = """\
#include <algorithm>
int values[100];
__attribute__((noinline)) int total(int n) { return std::count(values, values + n, n); }
int main(int argc, char **) { return total(argc); }
"""


def test_self_time_and_own_code_are_those_of_report(page):
    scene = Scene().load(binary=build(written("count.cpp", LIBRARY_CALLS), "-pie", "-fPIE"))
    for offset in range(-4, 40):
        scene.sample(scene.at["_Z5totali"] + offset, [scene.at["main"]])
    scene.write()
    page.open()
    assert any(name.startswith("std::count") for name in page.table())
    assert {name: own for name, (own, _) in page.shares().items() if own} == shares("symbol")
    page.find("#own").click()
    assert page.shares() == folded_shares("--own-code") and list(page.table()) == ["total", "main"]


def folded_shares(*flags):
    """Each function's self and total in the folded format, as the page's table has them."""
    selves, totals = Counter(), Counter()
    for line in profiler("export", "--format", "folded", *flags).stdout.splitlines():
        stack, count = line.split()
        _, *names = stack.split(";")
        selves[names[-1]] += int(count)
        totals.update(dict.fromkeys(names, int(count)))
    whole = selves.total()
    return {name: pytest.approx((100 * selves[name] / whole, 100 * total / whole), abs=0.006)
            for name, total in totals.items()}


def test_the_page_reshapes_stacks_as_the_program_does(page):
    chance, names = random.Random(1), ["main", "parse", "lex", "emit", "walk", "hash"]
    stacks = (chance.choices(names, k=chance.randint(1, 9)) for _ in range(300))
    usual_scene(Counter(map(";".join, stacks)))
    page.open()
    for steps in (["focus:parse"], ["fold:lex"], ["collapse-recursion"], ["fold-dso:named"],
                  ["focus-dso:named"], ["fold:lex", "focus:walk", "collapse-recursion"],
                  ["collapse-recursion", "focus:walk", "focus:emit", "fold:emit"]):
        page.go("&".join(f"step={step}" for step in steps))
        assert page.shares() == folded_shares(*("--" + step.replace(":", "=") for step in steps))


@pytest.mark.extended
def test_a_huge_tree_is_thinned_and_keeps_its_self_costs(page):
    chance, names = random.Random(2), ["parse", "lex", "emit", "walk", "hash"]
    common = ["main;" + ";".join(chance.choices(names, k=120)) for _ in range(1600)]
    rare = ["main;" + ";".join(chance.choices(names, k=120)) for _ in range(3000)]
    usual_scene(Counter(common * 8 + rare))
    told = profiler("export", "-o", "page.html").stderr
    assert re.search(r"^19\.\d% of samples are in stacks too rare", told, re.M)
    assert "application/gzip" in Path("page.html").read_text()
    page.load("page.html")
    assert page.text("#gaps") in told
    assert {name: own for name, (own, _) in page.shares().items() if own} == shares("symbol")


@pytest.mark.extended
def test_a_long_recording_keeps_exact_totals_and_fair_parts(page):
    scene = Scene([Event(), WAITS], clock=START - MS).load()
    quarter = 125 << 21
    for number in range(4):
        for thread in range(1400):
            for name in "parse", "lex" if number < 2 else "emit" if thread % 4 else "walk":
                scene.stack(name, event=1, tid=101 + thread, period=quarter,
                            time=START + (number + 1) * quarter)
    scene.write()
    assert "are estimates" in profiler("export", "-o", "page.html").stderr
    page.load("page.html")
    assert {name: own for name, (own, _) in page.shares().items()} == \
        {"parse": 50, "lex": 25, "emit": 18.75, "walk": 6.25}
    page.go("time=0.6,0.9")
    assert page.shares()["walk"][0] == pytest.approx(12.5, abs=1) and "lex" not in page.table()


# A pattern, and the share of the stacks that it matches.
PATTERNS = {
    "json": 3, "JSON": 0, "Json": 1, "É": 0, "é": 1, " named ": 100,
    "operator()": 4, "operator|": 8, "map<int": 2, "a[0": 0, "map<…>::at": 2, "^at$": 2,
    "^ns::.*(at|dump)$": 2, "_dump$|\\(\\)": 5, "^named\\d$": 16,
    "nam.d\\Wc$": 16, "tests": 0, "workloads/": 16,
}


def test_the_page_the_picture_and_the_program_search_alike(page):
    scene = renamed_scene(parse="Json_é_dump", lex="ns::map<int, json>::at", emit="operator()",
                          walk="operator|")
    with_files = Scene().load(binary=build("named.c", "-pie", "-fPIE", output="named2"))
    scene.mmap(with_files.binary, 0x10000, 0x10000)
    for name, count in {"parse": 1, "lex": 2, "emit": 4, "walk": 8, "hash": 69}.items():
        scene.stack(name, count)
    for _ in range(16):
        scene.sample(0x10000 + with_files.at["lex"] % 0x10000)
    scene.write()

    page.open()
    for pattern, share in PATTERNS.items():
        page.script("const box = document.querySelector('#search'); box.value = arguments[0];"
                    "box.dispatchEvent(new Event('input'))", pattern)
        assert page.text("#matched").startswith(f"{share}.00% "), pattern
        picture = profiler("export", "--format", "svg", "--search", pattern).stdout
        assert f": {share}.00%</text>" in picture, pattern


def test_figures_and_colours_are_those_of_the_program(page):
    periods = {"main": 999, "parse": 9995, "lex": 99_949, "emit": 999_500, "walk": 12_345_678,
               "hash": 4000 * 10**9}
    scene = Scene().load()
    for name, period in periods.items():
        scene.stack(name, period=period)
    scene.write()
    picture = profiler("export", "--format", "svg", "--percent-limit", 0).stdout
    page.open()
    for name in periods:
        amount = page.table()[name][0].split("% ")[1].replace("µ", "u")
        assert f"{name} (1 sample, {amount}," in picture
    assert page.colour("#flame canvas", 0.5, 1.5 * BOX_HEIGHT) == fills(picture)["hash"]


def fills(picture):
    return {group[0].text.split()[0]: group[1].get("fill")
            for group in ElementTree.fromstring(picture).iterfind(".//*[@data-node]")}


@pytest.mark.parametrize("attached", [False, pytest.param(True, marks=pytest.mark.extended)])
def test_a_comparison_has_the_figures_of_diff(page, attached):
    old = {"main;lex": 400, "main;emit": 300, "main;walk": 100, "main;parse;hash": 40, "main": 30}
    new = {"main;lex": 1200, "main;emit": 300, "main;parse": 50, "main;parse;hash": 20, "main": 60}
    for path, stacks, seconds in ("perf.data.old", old, 1), ("perf.data", new, 3):
        scene = usual_scene(stacks, path)
        if attached:
            scene.features[11] = scene.pack("I", 1) + scene.string("-p")  # the command line
            scene.features[21] = scene.words([10**9, (1 + seconds) * 10**9])  # the samples' times
            scene.write(path)
    page.open("--baseline", "perf.data.old")
    assert re.match("Before: perf.data.old.*After: perf.data", page.text("#facts"))
    assert page.text("#total").startswith("870 µs → 543 µs of CPU time a second" if attached else
                                          "870 µs → 1.63 ms of CPU time · +760 µs · +87.4%")
    for column, flags in enumerate([[], ["--children"]]):
        [event] = json.loads(profiler("diff", "--json", *flags).stdout)["events"]
        assert len(event["rows"]) == 6
        for row in event["rows"]:
            cell = page.find(f"[data-function={row['symbol']}] > :nth-child({column + 1})")
            sign, number, unit = re.match(r"(.)([\d.]+) (.)", cell.text).groups()
            change = float(number) * {"n": 1, "µ": 1e3, "m": 1e6}[unit] * (1 if sign == "+" else -1)
            assert change == pytest.approx(row["change"], rel=0.005)
            assert ("faint" not in cell.get_attribute("class")) == row["significant"], row

    colours = fills(profiler("export", "--format", "svg", "--baseline", "perf.data.old").stdout)
    drawn = {page.box(2, share)[0]: page.colour("#flame canvas", share, 2 * BOX_HEIGHT + 2)
             for share in (0.3, 0.7, 0.94 - 0.03 * attached)}
    assert drawn == {name: colours[name] for name in ("lex", "emit", "walk")}


def test_hostile_names_stay_text(page):
    hostile_scene()
    page.open("--search", "<!--<script ]]>")
    assert page.find("#search").get_property("value") == "<!--<script ]]>"
    page.go("")
    assert page.find("#functions .row").get_property("title") == page.text("#title") + "!" == \
        page.text(".lane-name") + "!" == HOSTILE[1] + "!"
    assert page.script("return document.scripts.length") == 2
    page.open(name="flame.svg")
    assert page.text("#search") == "Search"


@pytest.mark.extended
def test_long_names_keep_what_tells_most(page):
    long = "std::map<int, std::vector<int> >::find"
    renamed_scene(lex=long, emit=long + "_if").stack("lex", 18).stack("emit", 7).stack("walk", 75) \
        .write()
    page.open(name="flame.svg")
    labels = "return [...document.querySelectorAll('#frames text')].map(text => text.textContent)"
    written_by_the_program = page.script(labels)
    assert written_by_the_program[2:4] == ["std::map<…>::find", "find_if"]
    page.find("#frames g").click()
    assert page.script(labels) == written_by_the_program


def test_the_svg_zooms_and_finds_even_frames_that_are_not_drawn(page):
    usual_scene({"main;parse;lex": 800, "main;parse": 198, "main;emit": 1000, "main;emit;hash": 1,
                 "main;" + "walk;" * 200 + "hash": 1})
    page.open("--percent-limit", 0.1, name="flame.svg")
    frames = {frame.get_property("textContent").split()[0]: frame
              for frame in page.browser.find_elements("css selector", "#frames g")}
    frames["parse"].click()
    assert frames["lex"].rect["width"] == pytest.approx(0.8 * frames["all"].rect["width"], abs=3)
    assert not frames["emit"].is_displayed()
    page.find("#reset").click()
    assert frames["emit"].is_displayed() and "hash" not in frames
    page.find("#search").click()
    page.browser.switch_to.alert.send_keys("ha.h")
    page.browser.switch_to.alert.accept()
    assert page.text("#search") == "ha.h: 0.10%"

    page.open(name="deep.svg")
    assert page.script("return document.querySelectorAll('#frames g').length") > 200
    assert page.find("#frames g").rect["y"] < 100
