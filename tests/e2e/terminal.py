"""A program in tmux: press keys, and look at the screen."""
import os
import re
import shlex
import tempfile
import time
from contextlib import contextmanager

from harness import PROFILER, run


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words):
        return run("tmux", "-u", "-f", os.devnull, "-S", self.socket, *words).stdout

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def until(self, condition, steady=True):
        """The screen, once it meets the condition and, if `steady`, has stopped changing."""
        deadline, before = time.monotonic() + 30, None
        while not (condition(screen := self.screen()) and (screen == before or not steady)):
            assert time.monotonic() < deadline, screen
            before = screen
            time.sleep(0.02)
        return screen

    def shows(self, *patterns, without=None, steady=True):
        return self.until(lambda screen: all(re.search(each, screen, re.M) for each in patterns)
                          and not (without and re.search(without, screen, re.M)), steady)

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def selects(self, pattern):
        """Waits for a line in reverse video that matches."""
        def is_selected(_):
            stretches = re.findall(r"\x1b\[(?:[\d;]*;)?7m(.*)", self.screen("-e"))
            return any(re.search(pattern, re.sub(r"\x1b\[[\d;]*m", "", each)) for each in stretches)

        return self.until(is_selected)


@contextmanager
def terminal(*argv, size=(100, 30), **environment):
    """Runs the profiler from a shell, which then prints "status N"."""
    with tempfile.TemporaryDirectory() as folder:
        session = Terminal(f"{folder}/socket")
        settings = {"LC_ALL": "C.UTF-8", "TERM": "screen-256color", "NO_COLOR": "", "PS1": "$ ",
                    **environment}
        session.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "env",
                     *(f"{name}={value}" for name, value in settings.items()), "bash", "--norc")
        try:
            session.shows(r"^\$")
            # The blank line keeps a resize from joining the status to a command that fills a row.
            session.press(shlex.join(map(str, [PROFILER, *argv])) + r"; printf '\nstatus %d\n' $?",
                          "Enter")
            yield session
        finally:
            session.tmux("kill-server")
