"""Headless browsers, and the page as a user sees it in one. The benchmark uses this too."""
import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

QUIET = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1400,900"]
BOX_HEIGHT = 19


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in QUIET + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.script = browser.execute_script

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, poll_frequency=0.05).until(lambda _: condition())

    def load(self, path, address=""):
        self.browser.get(Path(path).absolute().as_uri() + address)
        self.wait_until_usable()

    def wait_until_usable(self):
        """Returns the milliseconds from the start of loading."""
        return self.wait(lambda: self.script(
            "return document.contentType !== 'text/html' || "
            "performance.getEntriesByName('usable')[0]?.startTime"))

    def go(self, address):
        """Changes the address after its #, as following a link would."""
        self.script("location.hash = arguments[0]", address)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.script("return document.querySelector(arguments[0]).textContent", selector)

    def rows(self, selector):
        """The texts of the children of each element that matches. Blanks part a cell's pieces."""
        return self.script("""return [...document.querySelectorAll(arguments[0])].map(row =>
            [...row.children].map(cell => [...cell.childNodes].map(piece => piece.textContent)
                                                              .join(" ").trim()))""", selector)

    def table(self):
        """Each function's cells before its name, by name, in the order shown."""
        return {row[-2]: row[:-2] for row in self.rows("#functions .row")}

    def shares(self):
        """Each function's self and total, in percent."""
        return {name: tuple(float(cell.split("%")[0]) for cell in cells)
                for name, cells in self.table().items()}

    def chips(self):
        return self.script("return [...document.querySelectorAll('.chip')].map(c => c.textContent)")

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def point_in(self, selector, share, y):
        """Moves to `share` of an element's width, and `y` pixels under its top."""
        box = self.script("return document.querySelector(arguments[0]).getBoundingClientRect()",
                          selector)
        actions = webdriver.ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(box["left"] + share * box["width"],
                                                            box["top"] + y)
        return actions

    def point_at(self, row, share):
        return self.point_in("#flame canvas", share, (row + 0.5) * BOX_HEIGHT)

    def tooltip(self):
        [lines] = self.rows("#tooltip:not([hidden])") or [[]]
        return lines

    def box(self, row, share):
        """The tooltip of the flame graph at that place."""
        self.point_at(row, share).perform()
        return self.tooltip()

    def colour(self, selector, share, y):
        """What a canvas has there, as #rrggbb; None if nothing."""
        *rgb, alpha = self.script("""const [selector, share, y] = arguments;
            const canvas = document.querySelector(selector);
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, -Math.floor(share * canvas.width), -Math.floor(y));
            return [...copy.getImageData(0, 0, 1, 1).data]""",
                                  selector, share, y)
        return "#" + bytes(rgb).hex() if alpha else None
