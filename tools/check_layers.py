"""Checks that includes only point down the layers, and that a header's tags are its own.

Usage: check_layers.py FILE...
"""
import graphlib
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
WITHOUT_CYCLES = "ui/tui/"
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
TAG = re.compile(r"\b(?:struct|union|enum) (\w+)( \{)?")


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


def cycles(paths: list[str]) -> list[str]:
    """Within the folder, a file and its header may not come back to themselves by includes."""
    uses: dict[str, set[str]] = {}
    for path in (Path(each) for each in paths if each.startswith(WITHOUT_CYCLES)):
        included = {Path(name).stem for name in INCLUDE.findall(path.read_text())
                    if name.startswith(WITHOUT_CYCLES)}
        uses.setdefault(path.stem, set()).update(included - {path.stem})
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return [f"{WITHOUT_CYCLES}: a cycle of includes: {', '.join(error.args[1])}"]
    return []


def shared_tags(paths: list[str]) -> list[str]:
    """A tag that a header uses names one type, so a search or a debugger finds only that."""
    definers: dict[str, list[str]] = {}
    public = set()
    for path in paths:
        for tag, brace in TAG.findall(Path(path).read_text()):
            if brace:
                definers.setdefault(tag, []).append(path)
            if path.endswith(".h"):
                public.add(tag)
    return [f"the tag {tag} is defined more than once: {', '.join(files)}"
            for tag, files in definers.items() if len(files) > 1 and tag in public]


if __name__ == "__main__":
    sources = sys.argv[1:]
    faults = [line for path in sources for line in violations(path)]
    sys.exit("\n".join(faults + cycles(sources) + shared_tags(sources)) or None)
