"""How soon the page can be used, how soon it answers, and how large it gets."""
import random
import subprocess
from statistics import median

from figures import MEGABYTE, Failure, Unavailable, at_most
from made_up import ManyFunctions, packed

# What a user might do in a row. Each is a script, and ends in a state unlike the one before.
ACTIONS = [
    "press('[data-key=total]')", "press('[data-key=name]')", "press('[data-key=self]')",
    "press('#functions .row:nth-child(3)')", "press('#invert')", "press('#invert')",
    "search('e')", "search('ex.*s')", "search('')", "press('#recursion')", "press('#recursion')",
    "press('[data-step=fold]')", "press('.chip')", "press('[data-step=focus]')", "press('.chip')",
    "key('#timeline', 'ArrowRight')", "key('#timeline', 'Escape')",
    "key('#timeline', 'ArrowDown'); key('#timeline', 'Enter')", "key('#timeline', 'Escape')",
    "key('#flame', 'ArrowDown'); key('#flame', 'Enter')", "key('#flame', 'Escape')",
    "choose('#group', 1)", "choose('#group', 0)",
]
TIMED = """
    const [done] = arguments, find = selector => document.querySelector(selector);
    const press = selector => find(selector).click();
    const key = (selector, key) =>
      find(selector).dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const change = (selector, values, type) =>
      Object.assign(find(selector), values).dispatchEvent(new Event(type));
    const search = value => change("#search", { value }, "input");
    const choose = (selector, selectedIndex) => change(selector, { selectedIndex }, "change");
    requestAnimationFrame(() => {
      const began = performance.now();
      %s;
      setTimeout(() => done(performance.now() - began));  // once the frame is painted
    });
"""


def timings(bench, path):
    """The milliseconds until the page is usable, and those of its slowest answer, by medians."""
    bench.tool("chromedriver")
    try:
        from browsing import Page, chromium
    except ImportError as error:
        raise Unavailable(error) from error

    def visit(page):
        page.browser.get("about:blank")
        page.load(path)
        return [page.wait_until_usable(),
                *(page.browser.execute_async_script(TIMED % action) for action in ACTIONS)]

    with chromium() as browser:
        [visits] = bench.in_turns(visit, Page(browser))
        if errors := browser.get_log("browser"):
            raise Failure(f"the page reported {errors}")
    usable, *answers = map(median, zip(*visits))
    return usable, max(answers)


def gxx(bench):
    path = bench.scratch / "page.html"
    bench.run(bench.profiler("export", "-i", bench.recording("gxx-dwarf"), "-o", path))
    usable, slowest = timings(bench, path)
    yield at_most("from opening to a usable page", usable, 500, " ms")
    yield at_most("slowest of sorting, searching, zooming, reshaping and filtering",
                  slowest, 100, " ms")


def random_stacks(addresses, count):
    """Walks through a made-up call graph, in which a few calls are common and most are rare."""
    chance = random.Random(1)
    callees = {address: chance.choices(addresses, k=8) for address in addresses}
    for _ in range(count):
        stack = [addresses[0]]
        while len(stack) < 8 or chance.random() > 0.1:
            stack.append(callees[stack[-1]][min(int(chance.expovariate(1.2)), 7)])
        yield stack[::-1]


def write_long_recording(bench, out, samples):
    """Sixteen threads in 20,000 functions, with some 300,000 different stacks."""
    program, chance = ManyFunctions(bench), random.Random(2)
    stacks = [packed(stack) for stack in random_stacks(program.addresses, samples // 25)]
    program.write(out, (chance.choice(stacks) for _ in range(samples)))


def ten_million(bench):
    path = bench.scratch / "long.html"
    with subprocess.Popen(bench.profiler("export", "-i", "-", "-o", path), stdin=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, env=bench.environment) as export:
        write_long_recording(bench, export.stdin, 10**7)
    if export.returncode:
        raise Failure(f"export exited with {export.returncode}")
    yield at_most("size of the page for ten million samples",
                  path.stat().st_size / MEGABYTE, 10, " MB")


ROWS = {"page-gxx": gxx, "page-size": ten_million}
