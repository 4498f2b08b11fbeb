"""The page in Firefox, and the exports in other people's viewers."""
import json
import os
import re
import tempfile
import time
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.firefox.service import Service

from browsing import Page, chromium
from external import conda, npm
from harness import profiler, run
from perfdata import Event
from scene import Scene, usual_scene

pytestmark = [pytest.mark.extended, pytest.mark.once]


def test_firefox_shows_the_page():
    usual_scene()
    profiler("export", "-o", "page.html")
    programs = conda("firefox", "geckodriver") / "bin"
    options = webdriver.FirefoxOptions()
    options.binary_location = str(programs / "FirefoxApp/firefox")
    options.add_argument("--headless")
    options.add_argument("--offline")
    service = Service(str(programs / "geckodriver"))
    with webdriver.Firefox(service=service, options=options) as driver:
        page = Page(driver)
        page.load("page.html", "#step=fold:lex")
        assert page.shares()["parse"] == (50, 50)
        assert page.box(2, 0.45)[0] == "parse" and page.colour(".lane canvas", 0.5, 34)
        page.find("#search").send_keys("wal|emit", Keys.ENTER)
        assert page.text("#matched") == "50.00% · 1 of 2 functions"


def test_mozillas_profiler_agrees_on_weights_cpu_time_and_spans():
    scene = Scene([Event(), Event("page-faults", config=2),
                   Event("span:serve", config=0x464F5250 << 32 | 4)]).load()
    for tick in range(1, 101):
        scene.stack("main;lex", time=10**9 + tick * 10**6, period=10**6)
    scene.stack("main", event=2, period=40 * 10**6)
    scene.stack("main;lex", 9, event=1, period=1).stack("main;emit", event=1, period=91).write()
    profiler("export", "-o", "profile.json")
    program = npm("@firefox-devtools/profiler-cli@0.10.0") / ".bin/profiler-cli"
    path = f"{conda('nodejs=24') / 'bin'}:{os.environ['PATH']}"

    # Its socket lies in its home, which must have a short name.
    with tempfile.TemporaryDirectory() as home:
        def ask(*words, status=0):
            return run(program, *words, env={"PATH": path, "HOME": home}, status=status)

        try:
            # It gives its daemon only half a second to start.
            ask("load", Path("profile.json").absolute(), status=None)
            for _ in range(120):
                if not ask("status", status=None).returncode:
                    break
                time.sleep(0.5)
            cpu_time = re.search(r"app \[tid 100\] - ([\d.]+)ms", ask("profile", "info").stdout)
            assert float(cpu_time[1]) == pytest.approx(100, abs=1)
            answer = json.loads(ask("thread", "functions", "--thread", "t-1", "--json").stdout)
            markers = ask("thread", "markers", "--thread", "t-2").stdout
            assert re.search(r"span:serve.*max=40\.0+ms", markers)
        finally:
            ask("stop", "--all", status=None)
    assert {row["name"]: row["selfPercentage"] for row in answer["functions"]} == \
        {"emit": 91, "lex": 9, "main": 0}


def test_speedscope_reads_folded_and_pprof():
    Scene().load().stack("main;lex", 9, period=1000).stack("main;emit", period=91000).write()
    viewer = npm("speedscope@1.25.0") / "speedscope/dist/release/index.html"
    with chromium() as driver:
        page = Page(driver)
        for name in "profile.folded", "profile.pb.gz":
            profiler("export", "-o", name)
            driver.get(viewer.as_uri())
            page.wait(lambda: page.find("input[type=file]")).send_keys(str(Path(name).absolute()))
            page.wait(lambda: "Sandwich" in page.text("body"))
            page.find("body").send_keys("3")
            rows = page.wait(lambda: page.rows("tr:has(td)"))
            selves = {function: re.search(r"([\d.]+)%", own)[1] for _, own, function in rows}
            assert (selves["emit"], selves["lex"]) == ("91", "9.0"), name
