"""How soon the TUI answers a key."""
import os
import pty
import select
import subprocess
import time
from statistics import median

from figures import Failure, at_most

PATIENCE = 120
QUIET = 0.3
DOWN, ESCAPE = b"\x1b[B", b"\x1b"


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


def responses(recording):
    def row(bench):
        terminal, its_end = pty.openpty()
        environment = {**bench.environment, "TERM": "xterm-256color",
                       "LINES": "50", "COLUMNS": "160"}
        with subprocess.Popen(bench.profiler("report", "--tui", "-i", bench.recording(recording)),
                              stdin=its_end, stdout=its_end, stderr=subprocess.DEVNULL,
                              env=environment, start_new_session=True) as process:
            try:
                answer_time(terminal, b"", patience=3)
                moves = [answer_time(terminal, key)
                         for key in (DOWN, b"+", DOWN, b"+", b" ", b"g", b"q")]
                zooms = [[answer_time(terminal, key) for key in (zoom, ESCAPE)]
                         for zoom in (b"d", b"t") for _ in range(bench.arguments.turns)]
            finally:
                process.kill()
                os.close(terminal)
                os.close(its_end)
        yield at_most("slowest of moving, expanding and the flame graph",
                      1000 * max(moves), 50, " ms")
        yield at_most("zooming into a dso or a thread, or out",
                      1000 * median(map(max, zooms)), 200, " ms")

    return row


ROWS = {"tui-pymix": responses("pymix-fp"), "tui-gxx": responses("gxx-dwarf")}
