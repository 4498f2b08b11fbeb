"""Checks that includes only point down the layers. Usage: check_layers.py FILE..."""
import re
import sys
from pathlib import Path

# A file may include from its own layer and from those after it.
LAYERS = [
    "perf.c",
    "builtin/",
    "ui/tui/",
    "ui/stdio/",
    "util/export/",
    "util/annotate/",
    "util/trace/",
    "util/probe/",
    "util/calls/",
    "util/profile/",
    "util/record/",
    "util/heap/",
    "util/python/",
    "util/machine/",
    "util/unwind/",
    "util/dwarf/",
    "util/symbol/",
    "util/data/",
    "util/event/",
    "arch/",
    "util/base/",
]
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


def depth(path: str) -> int | None:
    return next((i for i, layer in enumerate(LAYERS) if path.startswith(layer)), None)


def violations(path: str) -> list[str]:
    own = depth(path)
    if own is None:
        return [f"{path}: belongs to no layer"]
    found = []
    for number, line in enumerate(Path(path).read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            theirs = depth(match[1])
            if theirs is None or theirs < own or ".." in match[1]:
                found.append(f"{path}:{number}: {LAYERS[own]} may not include {match[1]}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(line for path in sys.argv[1:] for line in violations(path)) or None)
