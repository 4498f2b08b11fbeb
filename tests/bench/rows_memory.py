"""The memory that two million distinct stacks need, in each view."""
import json
import os
import random
from itertools import product

from figures import MEGABYTE, Failure, at_most, seconds
from made_up import ManyFunctions, packed

OUTER, INNER = 2000, 1000  # the halves of stacks; each of one sort is joined to each of the other
FORMATS = ["svg", "html", "folded", "pprof", "firefox"]


def halves(chance, addresses, count):
    """Distinct walks of ten frames through a call graph in which each function calls four."""
    callees = {address: chance.sample(addresses, 4) for address in addresses}
    found = set()
    while len(found) < count:
        walk = [addresses[0]]
        while len(walk) < 10:
            walk.append(chance.choice(callees[walk[-1]]))
        found.add(packed(walk[::-1]))
    return sorted(found)


def many_stacks(bench):
    """As a tree, these stacks have some eleven million nodes."""
    path, program = bench.cache / "many-stacks.data", ManyFunctions(bench)
    if not path.exists():
        chance = random.Random(1)
        pairs = list(product(halves(chance, program.addresses[:10000], INNER),
                             halves(chance, program.addresses[10000:], OUTER)))
        chance.shuffle(pairs)
        with open(bench.scratch / path.name, "wb") as out:
            program.write(out, map(b"".join, pairs))
        (bench.scratch / path.name).rename(path)
    return path


def stacks(bench):
    source = ["-i", many_stacks(bench)]
    samples = json.loads(bench.output(bench.profiler("report", "--json", *source)))
    if samples["events"][0]["samples"] != OUTER * INNER:
        raise Failure("report did not count every stack")
    for words in (["report", "--stdio"], ["report", "--stdio", "--no-children"],
                  *(["export", "--format", name] for name in FORMATS)):
        output = ["-o", os.devnull] if words[0] == "export" else []
        cost = bench.cost(bench.profiler(*words, *source, *output))
        yield at_most(f"memory of `{' '.join(words)}` for two million stacks of 20 frames",
                      cost.memory / MEGABYTE, 300, " MB", ours=seconds(cost.wall))


ROWS = {"stacks": stacks}
