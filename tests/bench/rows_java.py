"""Java's frames: how many stacks are right, and what recording costs, beside the JDK's JFR."""
import json
import re
import sys
from functools import partial
from pathlib import Path
from statistics import median

from figures import at_least, at_most, seconds
from rows_python import NOBODY, open_folder, record

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from java_stacks import NATIVE_METHOD, build_known, of_main_thread, share_right  # noqa: E402
from python_stacks import SCRIPT, Frame, Sample, parse  # noqa: E402

PARTS = "library", "calls", "chain", "native"
TIMED_SECONDS = 3
JFR = "-XX:StartFlightRecording=filename=out.jfr,settings=none," \
      "+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=1ms"


def jfr_samples(run):
    def frame(given):
        owner = given["method"]["type"]["name"].replace("/", ".")
        is_known = owner.startswith("known.") and "$$Lambda" not in owner
        return Frame(f"{owner}.{given['method']['name']}", "Known.java" if is_known else "",
                     given["lineNumber"])

    printed = run("jfr", "print", "--json", "--stack-depth", 64, "out.jfr")
    samples = [Sample(1, list(map(frame, event["values"]["stackTrace"]["frames"])))
               for event in json.loads(printed)["recording"]["events"]]
    # JFR shows no C, and is not to be blamed for that.
    for sample in samples:
        if "known.Known.throughC" in sample.names()[1:]:
            sample.frames.insert(sample.names().index("known.Known.throughC"),
                                 Frame(NATIVE_METHOD, "native.so", 0))
    return [sample for sample in samples if "known.Known.measured" in sample.names()]


def right_stacks(bench):
    with open_folder(bench) as run:
        workload = [*build_known(run("pwd").strip()), 1000, *PARTS]
        run("java", JFR, *workload)
        theirs = jfr_samples(run)
        run(*record("-F", 1000), "java", *workload, user=NOBODY)
        ours = parse(of_main_thread(run("./profiler", *SCRIPT, "-i", "out", user=NOBODY)))
    yield at_least("whole and right stacks of Java, for an ordinary user", 100 * share_right(ours),
                   95, "%", ours=f"{len(ours)} samples",
                   beside=f"JFR {share_right(theirs):.1%} of {len(theirs)}, none in C")


def seconds_per_round(run, workload, command):
    """Timed from inside, so that the start and the end do not count."""
    return TIMED_SECONDS / int(re.search(r"(\d+) rounds", run(*command, *workload))[1])


def slowdown(bench):
    with open_folder(bench) as run:
        workload = [*build_known(run("pwd").strip()), 1000 * TIMED_SECONDS, "library"]
        alone, theirs, ours = map(median, bench.in_turns(
            partial(seconds_per_round, run, workload),
            ["java"], ["java", JFR], [*record("-F", 1000), "java"]))
    yield at_most(f"slowdown of Java at 1 kHz ({seconds(1000 * alone)} for 1,000 rounds alone)",
                  100 * (ours / alone - 1), 10, "%", ours=seconds(1000 * ours),
                  beside=f"JFR {seconds(1000 * theirs)}")


ROWS = {"java-stacks": right_stacks, "java-slowdown": slowdown}
