"""`record --off-cpu`: what it costs a database, and how fast its waits are reported."""
import json
import re
import shutil
import tempfile
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from statistics import median

from figures import Figure, Unavailable, at_most

WAITER = Path(__file__).parents[1] / "workloads" / "waiter.c"
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@contextmanager
def database(bench):
    """A folder with a database that pgbench has filled, and the folder of PostgreSQL's programs."""
    found = sorted(glob("/usr/lib/postgresql/*/bin/pgbench"))
    if not found:
        raise Unavailable("PostgreSQL was not found")
    programs = Path(found[-1]).parent
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, 65534, 65534)
        bench.run([*AS_NOBODY, programs / "initdb", "--no-sync", "-U", "bench", f"{folder}/data"])
        bench.run(session(programs, folder, "-i -s 4"))
        yield folder, programs


def session(programs, folder, options):
    """The command that starts the server on a socket of its own, runs pgbench, and stops it."""
    script = """"$0"/pg_ctl -s -w -D "$1"/data -l "$1"/log -o "-h '' -k $1" start || exit
                "$0"/pgbench -h "$1" -U bench $2 postgres; status=$?
                "$0"/pg_ctl -s -w -D "$1"/data stop; exit $status"""
    return [*AS_NOBODY, "sh", "-c", script, programs, folder, options]


def pgbench(bench):
    """Both the server and the client are recorded."""
    lost = []

    def rate(recorder):
        text = bench.output([*recorder, *session(programs, folder, "-c 4 -T 3")])
        errors = (bench.scratch / "stderr").read_text()
        lost.extend(map(int, re.findall(r"(\d+) samples \(.*\) were lost", errors)))
        return float(re.search(r"tps = ([\d.]+)", text)[1])

    with database(bench) as (folder, programs):
        alone, ours = map(median, bench.in_turns(rate, [],
                                                 bench.profiler("record", "--off-cpu", "--")))
    yield at_most(f"slowdown of pgbench ({alone:,.0f} transactions a second) by `--off-cpu`",
                  100 * (1 - ours / alone), 10, "%")
    yield Figure("lost samples", f"{sum(lost):,}", "0", not lost)


def million_waits(bench):
    bench.run([bench.tool("gcc"), "-O2", "-g", "-pthread", "-o", "waiter", WAITER])
    bench.run(bench.profiler("record", "--off-cpu", "--", "./waiter", "rally", 600000))
    report = bench.profiler("report", "-e", "offcpu-time", "--sort", "lock,waker", "--no-children",
                            "-g", "none")
    waits = json.loads(bench.output([*report, "--json"]))["events"][0]["samples"]
    for measure, command in (("by lock and waker", report),
                             ("with call graphs", bench.profiler("report"))):
        [cost] = bench.race([*command, "--stdio"])
        yield at_most(f"a million of {waits:,} waits, {measure}", cost.wall * 1e6 / waits, 1, " s")


ROWS = {"waits-pgbench": pgbench, "waits-million": million_waits}
