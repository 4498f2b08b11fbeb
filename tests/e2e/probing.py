"""The programs that the tests of `probe` share, each built once."""
import functools
import os
import re
import tempfile
from collections import defaultdict

import pytest

from harness import WORKLOADS, build, profiler

SOURCE = (WORKLOADS / "probed.c").read_text().splitlines()
GROUP = f"profiler_test_{os.getpid()}"
FOLDER = tempfile.TemporaryDirectory()
COMPILERS = [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O0"), ("clang", "-O2")]
SPLIT = [("gcc", "-O2", "-gsplit-dwarf"), ("clang", "-O2", "-gsplit-dwarf")]


def line(mark, since=None):
    """The line of probed.c with the comment "at MARK"; or how far that is from another."""
    number = next(n for n, text in enumerate(SOURCE, 1) if f"/* at {mark} */" in text)
    return number - (line(since) if since else 0)


@functools.cache
def built(cc, sources, flags, name):
    folder = tempfile.mkdtemp(dir=FOLDER.name)
    os.chmod(FOLDER.name, 0o755)
    os.chmod(folder, 0o755)
    objects = [build(source, "-c", "-fPIE", *flags, cc=cc, output=f"{folder}/{source}.o")
               for source in sources]
    return build(*objects, *flags, cc=cc, output=f"{folder}/{name}")


def program(cc="gcc", *flags):
    """gcc would clone functions and drop their parameters, leaving nothing to probe."""
    no_cloning = ("-fno-ipa-cp", "-fno-ipa-sra") if cc == "gcc" else ()
    return built(cc, ("probed.c", "probed-other.c"), (*flags, *no_cloning), "probed")


def library(cc, *flags):
    return built(cc, ("probed-other.c",), (*flags, "-fPIC", "-shared"), "libother.so")


def classes(cc, *flags):
    return built({"gcc": "g++", "clang": "clang++"}[cc], ("probed-classes.cpp",), flags, "classes")


def probe(binary, *argv, **options):
    return profiler("probe", "-x", binary, *argv, **options)


@pytest.fixture(autouse=True)
def remove_probes():
    yield
    profiler("probe", "-d", f"{GROUP}:*", status=None)


def add(binary, **probes):
    return probe(binary, *(f"--add={GROUP}:{name}={spec}" for name, spec in probes.items()))


def listed():
    """What -l says of each of our probes."""
    text = profiler("probe", "-l", f"{GROUP}:*").stdout
    return dict(re.findall(rf"{GROUP}:(\w+) +\(on (.*)\)", text))


def hits(*command):
    """For each probe, its arguments at each hit. The sites of one probe are taken together."""
    profiler("record", "-e", f"{GROUP}:*", *command)
    found = defaultdict(list)
    for event, values in re.findall(rf"{GROUP}:(\w+?)(?:_\d+)?(?:__return)?: \(.*?\) ?(.*)",
                                    profiler("script", "-F", "event,trace").stdout):
        found[event].append(values.strip())
    return found
