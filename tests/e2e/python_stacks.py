"""Checks the stacks of tests/workloads/python/known.py against its source."""
import re
from typing import NamedTuple

from harness import WORKLOADS

KNOWN = WORKLOADS / "python" / "known.py"
SOURCE = KNOWN.read_text(encoding="utf-8").splitlines()
MISSING = "[missing Python frames]"
SCRIPT = ("script", "--no-inline", "-F", "tid,period,ip,sym,dso")


class Frame(NamedTuple):
    name: str
    file: str
    line: int  # means nothing in a native frame


class Sample(NamedTuple):
    period: int
    frames: list  # innermost first

    def names(self):
        return [frame.name for frame in self.frames]

    def known(self):
        """The frames of known.py and of its library."""
        return [frame for frame in self.frames
                if frame.file.endswith("known.py") or frame.name.startswith("native_")]


def parse(script):
    """From the output of SCRIPT, where the address of a Python frame is its line."""
    return [Sample(int(text.split()[1]),
                   [Frame(name, file, int(address) if address.isdigit() else 0)
                    for address, name, file
                    in re.findall(r"^\t *(\w+) (.*) \((.*)\)$", text, re.MULTILINE)])
            for text in script.split("\n\n") if text.strip()]


def is_right(sample):
    """Whether it is whole, and each caller's line is one that calls the frame below."""
    frames = sample.known()
    for callee, caller in zip(frames, frames[1:]):
        if caller.name.startswith("native_"):
            if (caller.name, callee.name) != ("native_relay", "called_back"):
                return False
            continue
        line = SOURCE[caller.line - 1]
        if callee.name.split(".")[-1] not in line and "part(" not in line:
            return False
    names = sample.names()
    return MISSING not in names and not any("EvalFrame" in name for name in names) and (
        frames[-1].name == "<module>" or "Thread._bootstrap" in names or "spawn_main" in names)


def while_measured(samples):
    """The samples from the first of a measured part to the last, whether or not they show it."""
    inside = [index for index, sample in enumerate(samples) if "measured" in sample.names()]
    return samples[inside[0]:inside[-1] + 1]


def share_right(samples):
    return sum(bool(sample.known()) and is_right(sample) for sample in samples) / len(samples)
