"""`diff --fail-above` as the manual uses it: whether it cries wolf, and whether it sees one."""
from pathlib import Path

from figures import Failure, Figure

RUNS = 5
ROUNDS = 200


def fails(bench, program, new_rounds):
    """Makes fresh recordings of both sides in turns, and asks the gate."""
    sides = {"old": ROUNDS, "new": new_rounds}
    for run in range(RUNS):
        for side, rounds in sides.items():
            bench.run(bench.profiler("record", "-o", f"{side}.{run}", program, rounds))
    old, new = ([f"{side}.{run}" for run in range(RUNS)] for side in sides)
    status = bench.start(bench.profiler("diff", "--fail-above", 10, *old, "vs", *new)).wait()
    if status not in (0, 2):
        raise Failure(f"diff exited with {status}")
    return status == 2


def gate(bench):
    program = bench.scratch / "gate_workload"
    bench.run([bench.tool("gcc"), "-O2", "-g", "-o", program,
               Path(__file__).with_name("gate_workload.c")])
    alarms = sum(fails(bench, program, ROUNDS) for _ in range(100))
    yield Figure(f"false alarms in 100 comparisons of a program with itself, {RUNS} runs a side",
                 str(alarms), "0", not alarms)
    caught = sum(fails(bench, program, ROUNDS * 6 // 5) for _ in range(20))
    yield Figure("regressions of 20% that are caught, of 20", str(caught), "20", caught == 20)


ROWS = {"gate": gate}
