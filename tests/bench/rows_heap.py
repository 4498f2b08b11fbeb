"""What recording the heap costs, beside heaptrack, and how near its estimates come."""
import json
from pathlib import Path
from statistics import mean, median

from figures import Figure, at_least, at_most, seconds
from workbench import PYTHON

WORKLOAD = Path(__file__).with_name("heap_workload.c")
# Each prints its own seconds, which leave out the recorder's start and end.
JSON_ROUNDS = ["env", "PYTHONMALLOC=malloc", PYTHON, "-c", """
import json, time
rows = [{"id": i, "name": f"row {i}", "tags": ["a", str(i)], "x": i / 3} for i in range(2000)]
began = time.perf_counter()
for _ in range(300):
    json.loads(json.dumps(rows))
print(time.perf_counter() - began)"""]


def workload(bench, *words):
    program = bench.scratch / "heap_workload"
    bench.run([bench.tool("gcc"), "-O2", "-g", "-fno-builtin", "-o", program, WORKLOAD])
    return [program, *words]


def recorded(bench, command):
    return bench.profiler("record", "-q", "--heap", "--", *command)


def slowdown(bench, measure, command, target):
    alone, ours = map(median, bench.in_turns(lambda each: float(bench.output(each)),
                                             command, recorded(bench, command)))
    return Figure(measure, f"{ours / alone:.2f}x", f"≤ {target}x", ours / alone <= target,
                  ours=seconds(ours), beside=f"alone {seconds(alone)}")


def overhead(bench):
    yield slowdown(bench, "Python's JSON with PYTHONMALLOC=malloc", JSON_ROUNDS, 1.1)
    yield slowdown(bench, "a loop of malloc and free", workload(bench, "loop"), 1.3)


def beside_heaptrack(bench):
    ours, theirs = bench.race(recorded(bench, JSON_ROUNDS), [
        *JSON_ROUNDS[:2], bench.tool("heaptrack"), "-o", "heaptrack", *JSON_ROUNDS[2:]])
    yield at_least("recording Python's JSON", theirs.wall / ours.wall, 8, "x",
                   ours=seconds(ours.wall), beside=f"heaptrack {seconds(theirs.wall)}")


def accuracy(bench):
    command, errors = recorded(bench, workload(bench, "sites")), {}
    for _ in range(20):
        bench.run(command)
        event, = json.loads(bench.output(bench.profiler(
            "report", "--json", "--no-children", "-e", "heap-allocated", "-s", "symbol")))["events"]
        for row in event["rows"]:
            errors.setdefault(row["symbol"], []).append(100 * (row["self"] / 200e6 - 1))
    for site in "small", "large":
        yield at_most(f"200 MB in {site} blocks: worst error in 20 runs",
                      max(map(abs, errors[site])), 15, "%", ours=f"mean {mean(errors[site]):+.1f}%")


ROWS = {"heap-overhead": overhead, "heap-heaptrack": beside_heaptrack, "heap-accuracy": accuracy}
