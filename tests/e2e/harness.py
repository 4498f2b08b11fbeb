"""Running the profiler and building programs for it. Tests start in an empty folder."""
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROFILER = Path(os.environ.get("PROFILER", ROOT / "profiler"))
WORKLOADS = ROOT / "tests" / "workloads"
SHARED = ROOT.parent / "shared"
SANITIZED = bool(os.environ.get("SANITIZE"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is missing")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def run(*argv, status=0, timeout=180, **options):
    """Runs a program and checks its exit status, unless `status` is None."""
    options.setdefault("text", True)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(word) for word in argv], capture_output=True, timeout=timeout,
                            **options)
    assert status is None or result.returncode == status, \
        f"{result.args} exited with {result.returncode}:\n{result.stderr}"
    return result


def profiler(*argv, **options):
    return run(PROFILER, *argv, **options)


def refusal(*argv, **options):
    """The message of a command that must fail."""
    return profiler(*argv, status=1, **options).stderr


def written(name, text):
    """A source file of a few lines, for build()."""
    Path(name).write_text(text)
    return Path(name).absolute()


def build(source, *flags, cc=None, output=None):
    """Compiles a file of tests/workloads, or any absolute path, with -O2 -g and then `flags`."""
    source = WORKLOADS / source
    output = Path(output or source.stem).absolute()
    cc = cc or ("g++" if source.suffix == ".cpp" else "gcc")
    run(cc, "-O2", "-g", "-pthread", "-o", output, source, *flags)
    return output


@dataclass
class Row:
    percent: float
    samples: int
    keys: tuple


def report_rows(sort, *flags, **options):
    """The rows of a flat report of self time, heaviest first, for all events together."""
    text = profiler("report", "--stdio", "-q", "-n", "--no-children", "-g", "none", "-t", "\t",
                    "--sort", sort, *flags, **options).stdout
    lines = [[cell.strip() for cell in line.split("\t")] for line in text.splitlines() if line]
    return [Row(float(cells[0].rstrip("%")), int(cells[1]), tuple(cells[2:])) for cells in lines]


def shares(key, *flags, **options):
    """Percent of self time by one sort key. Symbols come without their [.] or [k]."""
    totals = {}
    for row in report_rows(key, *flags, **options):
        name = row.keys[0][4:] if key == "symbol" else row.keys[0]
        totals[name] = totals.get(name, 0) + row.percent
    return totals


def stacks(*flags, **options):
    """Each sample's function names, innermost first. A cut stack ends in [truncated]."""
    text = profiler("script", "-F", "tid,ip,sym", *flags, **options).stdout
    return [[line.split(None, 1)[1].removesuffix(" (inlined)")
             for line in sample.splitlines() if line.startswith("\t")]
            for sample in text.split("\n\n") if sample.strip()]
