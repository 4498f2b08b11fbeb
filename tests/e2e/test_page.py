"""The HTML page and the SVG, clicked through in headless Chromium."""
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from harness import profiler
from perfdata import Event
from scene import HOSTILE, STACKS, Scene, hostile_scene, usual_scene

QUIET = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1300,900"]
ROW_HEIGHT = 19


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, name, *flags):
        profiler("export", "-o", name, *flags)
        self.browser.get(Path(name).absolute().as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def table(self):
        return [[cell.text for cell in row.find_elements(By.TAG_NAME, "td")]
                for row in self.browser.find_elements(By.CSS_SELECTOR, "#functions tbody tr")]

    def point_at(self, row, share):
        canvas = self.find("canvas")
        width, height = canvas.size["width"], canvas.size["height"]
        return webdriver.ActionChains(self.browser).move_to_element_with_offset(
            canvas, int((share - 0.5) * width), int((row + 0.5) * ROW_HEIGHT - height / 2))

    def tooltip(self, row, share):
        self.point_at(row, share).perform()
        return self.find("#tooltip").text.split("\n")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in QUIET + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []


def test_zoom_invert_and_search(page):
    usual_scene()
    page.open("page.html")
    assert "100 samples" in page.find("#facts").text
    assert page.tooltip(2, 0.45) == ["parse", "named", "50.00% · 50 samples · 50.00 µs"]
    page.point_at(2, 0.45).click().perform()
    assert page.tooltip(3, 0.7)[0] == "lex" and page.tooltip(2, 0.95)[0] == "parse"
    page.find("#reset").click()
    assert page.tooltip(2, 0.95)[0] != "parse"
    page.find("#invert").click()
    assert page.tooltip(1, 0.1) == ["hash", "named", "45.00% · 45 samples · 45.00 µs"]
    assert page.tooltip(2, 0.1)[0] == "emit"
    page.find("#search").send_keys("WAL")
    assert page.find("#matched").text == "25.00% match"
    assert page.table() == [["5.00%", "25.00%", "5", "walk", "named"]]


def test_the_table_sorts_and_shows_source(page):
    usual_scene()
    page.open("page.html")
    assert [row[3] for row in page.table()[:4]] == ["hash", "lex", "parse", "walk"]
    page.find("th[data-key=total]").click()
    assert page.table()[0][:2] == ["0.00%", "100.00%"]
    page.find("th[data-key=name]").click()
    assert [row[3] for row in page.table()] == ["emit", "hash", "lex", "main", "parse", "walk"]
    page.find("#functions tbody tr:nth-child(3)").click()
    assert page.find("#source h2").text == "lex"
    assert "100.00%" in page.find(".hottest").text and "FUNCTION(lex)" in page.find(".hottest").text


def test_threads_events_and_the_theme(page):
    scene = Scene([Event(), Event("offcpu-time", config=3)]).load()
    scene.stack("main;lex", 3).stack("main;emit", tid=101).stack("main;walk", event=1).write()
    page.open("page.html")
    Select(page.find("#thread")).select_by_index(2)
    assert page.table()[0] == ["100.00%", "100.00%", "1", "emit", "named"]
    Select(page.find("#event")).select_by_visible_text("offcpu-time")
    assert page.table()[0][3] == "walk"
    light = page.find("body").value_of_css_property("background-color")
    page.find("#theme").click()
    assert page.find("body").value_of_css_property("background-color") != light


def test_a_baseline_adds_the_change(page):
    usual_scene({**STACKS, "main;parse;lex": 4}, "old")
    usual_scene()
    page.open("page.html", "--baseline", "old")
    assert page.find("#functions .grew").text == "+33.75"


def test_hostile_names_stay_text(page):
    hostile_scene()
    page.open("page.html")
    assert page.table()[0][3] == page.find("#title").text + "!" == HOSTILE[1] + "!"
    assert len(page.browser.find_elements(By.TAG_NAME, "script")) == 2


def test_the_svg_zooms_and_searches(page):
    usual_scene()
    page.open("flame.svg")
    frames = {frame.get_property("textContent").split()[0]: frame
              for frame in page.browser.find_elements(By.CSS_SELECTOR, "#frames g")}
    frames["parse"].click()
    assert frames["lex"].rect["width"] == pytest.approx(0.8 * frames["all"].rect["width"], abs=2)
    assert not frames["emit"].is_displayed()
    page.find("#search").click()
    page.browser.switch_to.alert.send_keys("walk")
    page.browser.switch_to.alert.accept()
    assert page.find("#search").text == "walk: 25.0%"


@pytest.mark.parametrize("name, room, expected", [
    ("std::map<int, std::vector<int> >::find", 30, "std::map<…>::find"),
    ("std::map<int, std::vector<int> >::find", 8, "find"),
    ("ns::operator<< <std::pair<int, long> >", 20, "ns::operator<< <…>"),
    ("a_plain_but_long_name", 8, "a_plain…"),
])
def test_long_names_keep_what_tells_most(page, name, room, expected):
    usual_scene()
    page.open("page.html")
    assert page.browser.execute_script("return label(...arguments)", name, room) == expected


def test_frames_too_narrow_to_draw_keep_their_room(page):
    usual_scene({"main;parse": 3000, "main;lex": 1, "main;emit": 2, "main;walk": 2, "main;hash": 2})
    page.open("page.html")
    widths = page.browser.execute_script(
        "return flame.rows.map(row => row.reduce((sum, box) => sum + box.width, 0))")
    assert widths[2] == pytest.approx(widths[1])
