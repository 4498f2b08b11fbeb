"""Java's frames, read from real JVMs that were given no flags for it."""
import os
import platform
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from external import conda
from harness import PROFILER, needs_root, profiler, run, stacks, written
from java_stacks import (KNOWN, MISSING, NATIVE_METHOD, SOURCE, build_known, is_wrong, known,
                         method, of_main_thread, path, share_right)
from python_stacks import SCRIPT, parse
from recording import CLOCK, needs_usual_paranoia, ordinary_user, waiting

pytestmark = [pytest.mark.once,
              pytest.mark.skipif(platform.machine() != "x86_64", reason="hardware: needs x86-64")]
RECORD = ("record", *CLOCK, "-g", "-F", 2000)


@pytest.fixture(scope="module")
def workload():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield build_known(folder)


def measured(*flags, by=profiler):
    return parse(of_main_thread(by(*SCRIPT, *flags).stdout))


def assert_reads_all_parts(by, java, workload, *flags):
    by(*RECORD, "--", java, *flags, *workload, 300, "library", "calls", "chain", "native", "sleep")
    samples = measured(by=by)
    assert share_right(samples) >= 0.95
    assert not [sample.names() for sample in samples if is_wrong(sample)]
    through_c = (NATIVE_METHOD, "throughC", "measured", "main")
    assert {("spin", "inner", "outer", "measured", "main"), ("work_in_c", *through_c),
            ("spin", "inner", "outer", "calledBack", *through_c)} <= set(map(path, samples))
    spins = [sample.frames[0] for sample in samples if method(sample.frames[0]) == "spin"]
    assert sum("for (" in SOURCE[frame.line - 1] for frame in spins) > 0.9 * len(spins)
    assert any(frame.file == "java/util/stream/ReferencePipeline.java"
               for sample in samples for frame in sample.frames)


@needs_usual_paranoia
def test_an_ordinary_user_gets_whole_stacks_that_outlast_the_jvm(workload):
    with ordinary_user() as as_user:
        assert_reads_all_parts(as_user, "java", workload)
        assert "libjvm.so" in run("perf", "script", "-f").stdout
        assert "Known." not in as_user(*SCRIPT, "--no-language-frames").stdout

        Path("known").mkdir()
        shutil.copy(KNOWN, "known")
        listing = as_user("annotate", "--stdio", "known.Known.spin").stdout
        assert float(re.search(r"([\d.]+)%? .*for \(long i", listing)[1]) > 90


@pytest.mark.extended
@pytest.mark.parametrize("version", [11, 21, 24, 25])
def test_other_versions(workload, version):
    assert_reads_all_parts(profiler, conda(f"openjdk={version}") / "bin/java", workload)


@pytest.mark.extended
@pytest.mark.parametrize("flags", ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:+PreserveFramePointer",
                                   "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"])
def test_other_ways_to_run(workload, flags):
    assert_reads_all_parts(profiler, "java", workload, *flags.split())


def test_a_compiled_method_that_calls_an_interpreted_one_is_not_its_own_caller():
    run("javac", "-J-XX:TieredStopAtLevel=1", written("Mixed.java", """public class Mixed {
        static volatile int sink;
        static void callee() { }
        static void caller() { callee(); sink++; }
        public static void main(String[] words) {
            for (long end = System.nanoTime() + 800000000; System.nanoTime() < end;)
                for (int i = 0; i < 1000; i++) caller();
        }
    }"""))
    profiler("record", *CLOCK, "-g", "-F", 10000, "java", "-Xbatch",
             "-XX:CompileCommand=exclude,Mixed::callee",
             "-XX:CompileCommand=dontinline,Mixed::caller", "Mixed")
    callers = Counter(stack[1] for stack in stacks() if stack[0] == "Mixed.caller")
    assert callers["Mixed.main"] > 100 and not callers["Mixed.caller"]


def test_attaching(workload):
    with waiting("java", *workload, 60000, "calls") as jvm:
        profiler(*RECORD, "-p", jvm.pid, "sleep", 0.4)
        assert share_right(measured()) >= 0.95
        assert "known.Known.recurse" in profiler("top", "--stdio", "-d", 60, "-p", jvm.pid,
                                                 "sleep", 0.3).stdout


@needs_root
def test_a_wait_that_began_before_has_its_methods(workload):
    with waiting("java", *workload, 60000, "sleep") as jvm:
        profiler("record", "--off-cpu", "-p", jvm.pid, "sleep", 0.1)
    names = {method(frame) for sample in parse(profiler(*SCRIPT).stdout) for frame in sample.frames}
    assert {"java.lang.Thread.sleep", "measured", "java.lang.ref.Finalizer$FinalizerThread.run"} \
        <= names


@needs_root
@pytest.mark.extended
@pytest.mark.parametrize("recorder_is_inside", [False, True])
def test_in_a_container(workload, recorder_is_inside):
    """The JVM's path means nothing outside it."""
    Path("inner").mkdir()
    home = Path(shutil.which("java")).resolve().parents[1]
    command = " ".join(map(str, ["inner/bin/java", *workload, 300, "chain", "sleep"]))
    unshare, record = ["unshare", "-mpf", "--mount-proc"], [PROFILER, *RECORD]
    run(*(unshare + record if recorder_is_inside else record + unshare), "sh", "-c",
        f"mount --bind {home} inner && {command}; true")
    assert share_right(measured()) >= 0.95


@pytest.mark.extended
def test_methods_that_take_each_others_place_get_no_wrong_name(workload):
    profiler(*RECORD, "java", "-XX:+UseSerialGC", "-Xmx16m", "-XX:ReservedCodeCacheSize=3m",
             *workload, 2000, "reload")
    samples = measured()
    assert any(MISSING in sample.names() for sample in samples)
    assert any("reload" in path(sample) for sample in samples)
    assert not any(map(is_wrong, samples))


@pytest.mark.extended
def test_each_file_of_a_rotation_stands_alone(workload):
    profiler(*RECORD, "--switch-output=300ms", "java", *workload, 1200, "chain")
    last_but_one = sorted(Path().glob("perf.data.2*"))[-2]
    assert share_right(measured("-i", last_but_one)) >= 0.95


def record_damaged(workload, seed):
    profiler(*RECORD, "java", f"-agentpath:{workload[-1]}={seed}", *workload, 200, "chain", "sleep")
    return parse(profiler(*SCRIPT).stdout)


def test_an_unknown_jvm_is_native_and_says_so(workload):
    samples = record_damaged(workload, 0)
    assert any(MISSING in sample.names() for sample in samples)
    assert not any(known(sample) for sample in samples if "Agent_OnLoad" not in sample.names())
    assert "only HotSpot 11 to 25" in profiler("report", "--stdio").stderr


@pytest.mark.extended
@pytest.mark.parametrize("seed", range(1, 7))
def test_damaged_tables_give_no_wrong_caller(workload, seed):
    assert not any(is_wrong(sample) for sample in record_damaged(workload, seed)
                   if all(frame.line for frame in known(sample)))
