"""How soon the TUI answers a key."""
import os
import pty
import select
import subprocess
import time
from contextlib import contextmanager
from statistics import median

from figures import Failure, at_most

PATIENCE = 120
QUIET = 0.3
DOWN, ESCAPE = b"\x1b[B", b"\x1b"
# Each list leaves the browser as it found it, so that it can be repeated.
KEYS = {
    "moving, expanding and the flame graph": [DOWN, b"+", b"+", b" ", b"\x1b[H", b"g", b"q"],
    "the timeline and callers": [b"T", DOWN + b"\x1b[C", b"q", b"c", b"q"],
    "zooming into a dso or a thread, or out": [b"d", ESCAPE, b"t", ESCAPE],
    "reshaping and searching": [b"O", ESCAPE, b"R", ESCAPE, b"x", ESCAPE, b"/alloc\r", ESCAPE],
}


def answer_time(terminal, keys, patience=QUIET):
    """The seconds from `keys` to the last byte of the screen that answers them."""
    began = time.perf_counter()
    os.write(terminal, keys)
    ended, wait = None, PATIENCE
    while select.select([terminal], [], [], wait)[0]:
        shown = os.read(terminal, 1 << 16)
        ended = time.perf_counter()
        # A word about work in progress is no answer. It ends in an ellipsis, and has no key bar.
        wait = PATIENCE if "… ".encode() in shown[-200:] and b"help" not in shown else patience
    if ended is None:
        raise Failure(f"the TUI did not answer {keys!r}")
    return ended - began


@contextmanager
def browser(bench, path):
    """A running `report --tui`, and our end of its terminal."""
    terminal, its_end = pty.openpty()
    environment = {**bench.environment, "TERM": "xterm-256color", "LINES": "50", "COLUMNS": "160"}
    with subprocess.Popen(bench.profiler("report", "--tui", "-i", path), stdin=its_end,
                          stdout=its_end, stderr=subprocess.DEVNULL, env=environment,
                          start_new_session=True) as process:
        try:
            yield process, terminal
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)


def responses(recording):
    def row(bench):
        with browser(bench, bench.recording(recording)) as (_, terminal):
            answer_time(terminal, b"", patience=3)
            times = {name: [median(each) for each in zip(*(
                [answer_time(terminal, key) for key in keys]
                for _ in range(bench.arguments.turns)))] for name, keys in KEYS.items()}
        for name, each in times.items():
            yield at_most(f"slowest key of {name}", 1000 * max(each), 50, " ms")

    return row


ROWS = {"tui-pymix": responses("pymix-fp"), "tui-gxx": responses("gxx-dwarf")}
