"""From addresses to source lines and instructions."""
import random
import re
from collections import Counter

from figures import require_agreement, speedup
from workbench import PYTHON

ADDRESS_COUNT = 20_000
HOTTEST = "_PyEval_EvalFrameDefault"


def write_random_addresses(bench):
    sections = bench.output([bench.tool("readelf"), "--sections", "--wide", PYTHON])
    text = re.search(r"\.text +PROGBITS +(\w+) \w+ (\w+)", sections)
    start, size = (int(field, 16) for field in text.groups())
    addresses = random.Random(1).sample(range(start, start + size), ADDRESS_COUNT)
    path = bench.scratch / "addresses"
    path.write_text("".join(f"{address:#x}\n" for address in addresses))
    return path


def inline_chains(text):
    """The answers of `addr2line -afis`, each as its address, then names and lines."""
    text = re.sub(r" \(discriminator \d+\)", "", text).replace(":?\n", ":0\n")
    answers = (answer.splitlines() for answer in re.split(r"(?m)^0x", text)[1:])
    return Counter((int(address, 16), *chain) for address, *chain in answers)


def addr2line(bench):
    addresses = write_random_addresses(bench)
    options = ["-a", "-f", "-i", "-s", "-e", PYTHON]
    commands = [bench.profiler("addr2line", "--addr2line-style", "libdw", *options),
                [bench.tool("llvm-addr2line"), *options]]
    require_agreement("inline chains", *(inline_chains(bench.output(command, stdin=addresses))
                                         for command in commands), 0.995)
    ours, llvm = bench.race(*commands, stdin=addresses)
    yield speedup(f"inline chains of {ADDRESS_COUNT:,} addresses in Python", ours,
                  "llvm-addr2line", llvm, 1)


def samples_by_instruction(bench, annotate):
    text = bench.output([*annotate, "-n"])
    return Counter({address: int(count) for count, address in
                    re.findall(r"(?m)^ *(\d+) +: +([0-9a-f]+):", text)})


def annotate(bench):
    commands = [program("annotate", "--stdio", "-i", bench.recording("pymix-fp"), "-s", HOTTEST)
                for program in (bench.profiler, bench.perf)]
    require_agreement("samples by instruction",
                      *(samples_by_instruction(bench, command) for command in commands))
    ours, perf = bench.race(*commands)
    yield speedup(f"annotate `{HOTTEST}`", ours, "perf", perf, 2)


ROWS = {"addr2line": addr2line, "annotate": annotate}
