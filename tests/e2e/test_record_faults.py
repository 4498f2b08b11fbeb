"""`record` under load and after accidents: nothing is lost without being counted."""
import os
import re
import resource
import signal
from pathlib import Path

import pytest

from harness import PROFILER, build, needs_root, profiler, refusal, report_rows, run, shares
from recording import (CLOCK, EVERY_FAULT, announced_losses, announced_samples, paced, recorder,
                       running, samples_by_symbol, waiting)


@pytest.mark.parametrize("flags, linking", [([], []), (["-z"], []), ([], ["-Wl,--build-id=none"])],
                         ids=["plain", "compressed", "no-build-id"])
def test_a_killed_recorder_leaves_all_but_the_last_second_with_symbols(flags, linking):
    program = paced(*linking)
    with recorder(*CLOCK, "-g", *flags, program, "stages") as process:
        assert process.stdout.readline() == "ready\n"
        run("sleep", 2)
        os.killpg(process.pid, signal.SIGKILL)
    program.unlink()
    assert samples_by_symbol()["early"] > 700
    assert profiler("report", "--stdio").stderr.count("warning") == 1


def test_a_killed_recorder_that_had_attached_leaves_symbols():
    program = paced()
    with running(program, "spin", 60000) as workload:
        with recorder(*CLOCK, "-p", workload.pid) as process:
            run("sleep", 1.5)
            process.kill()
    program.unlink()
    assert samples_by_symbol()["spin"] > 100


def test_perf_reads_a_recording_of_a_binary_without_a_build_id():
    profiler("record", *CLOCK, paced("-Wl,--build-id=none"), "spin", 200)
    result = run("perf", "script", "-F", "ip,sym")
    assert result.stdout.count(" spin\n") == samples_by_symbol()["spin"] and not result.stderr


def check_cut_short(result, cause):
    assert cause in result.stderr and "perf.data" in result.stderr
    assert samples_by_symbol()["spin"] > 100


def test_a_file_size_limit_is_an_error_and_what_fitted_is_readable():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))
    check_cut_short(profiler("record", *CLOCK, "-N", paced(), "spin", 60000, status=1,
                             preexec_fn=limit), "File too large")


@needs_root
def test_a_full_disk_is_an_error_and_what_fitted_is_readable():
    Path("small").mkdir()
    script = ('mount -t tmpfs -o size=64k none small || exit 99; "$@"; status=$?; '
              "cp small/perf.data .; exit $status")
    result = run("unshare", "-m", "sh", "-c", script, "sh", PROFILER, "record", *CLOCK, "-o",
                 "small/perf.data", paced(), "spin", 60000, status=None)
    if result.returncode == 99 or "unshare" in result.stderr:
        pytest.skip("may not mount")
    assert result.returncode == 1
    check_cut_short(result, "No space left")


def test_a_reader_that_goes_away_is_an_error():
    with running(PROFILER, "record", *CLOCK, "-o", "-", paced(), "spin", 60000) as process:
        process.stdout.close()
        assert process.wait(60) == 1
        assert "Broken pipe" in process.stderr.read()


@pytest.mark.parametrize("argv, message", [(["./absent"], "cannot run ./absent"),
                                           (["-e", "software/config=99/", "true"], "cannot open"),
                                           (["-e", "page-faults:u:k", "true"], "as in :uk"),
                                           (["--call-graph", "fp,60000", "true"], "max_stack")])
def test_a_failed_start_leaves_the_previous_recordings_alone(argv, message):
    for name in ("perf.data", "perf.data.old"):
        Path(name).write_text(name)
    assert message in refusal("record", *argv)
    assert {path.name: path.read_text() for path in Path().glob("*perf*")} == \
        {name: name for name in ("perf.data", "perf.data.old")}


def test_a_thousand_threads():
    profiler("record", *EVERY_FAULT, "-m", "4M", paced(), "crowd", 1000, 5)
    assert [row.samples for row in report_rows("tid,symbol") if "touch" == row.keys[1][4:]] == \
        [5] * 1000


def test_attaching_to_a_thousand_threads_with_few_descriptors():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < 2100 * os.cpu_count():
        pytest.skip("the hard limit on descriptors is too low")
    with waiting(paced(), "crowd", 1000, 5) as workload:
        with recorder(*EVERY_FAULT, "-m", "4M", "-p", workload.pid, preexec_fn=lambda:
                      resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard))) as process:
            workload.stdin.close()
            assert process.wait(120) == 0
    assert samples_by_symbol()["touch"] == 5000 and set(shares("comm")) == {"paced"}


def test_too_few_descriptors_for_the_threads_is_explained():
    with waiting(paced(), "crowd", 100, 1) as workload:
        assert "ulimit -n" in refusal("record", "-p", workload.pid, preexec_fn=lambda:
                                      resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))


def test_three_hundred_libraries_with_sixty_four_descriptors():
    original = build("mappings.c", "-shared", "-fPIC", "-DWORK=in_library",
                     "-Wl,--build-id=0x" + b"the id of a library!".hex(), output="lib.so")
    libraries = [Path(f"lib{number}.so").absolute() for number in range(300)]
    for number, library in enumerate(libraries):
        library.write_bytes(original.read_bytes().replace(b"a library!", b"%10d" % number))
    result = profiler("record", *CLOCK, "-g", build("mappings.c"), "all", *libraries,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert "cannot" not in result.stderr
    for library in libraries:
        library.unlink()
    rows = [row for row in report_rows("dso,symbol") if row.keys[1] == "[.] in_library"]
    assert len(rows) > 290


@pytest.mark.parametrize("flags", [["-m", 1], ["-g", "-m", "128K"]], ids=["plain", "stacks"])
def test_every_lost_sample_is_counted(flags):
    """The recorder is stopped while the workload overruns the buffer, and then exits."""
    with waiting(paced(), "crowd", 1, 20000) as workload:
        with recorder(*EVERY_FAULT, *flags, "-p", workload.pid) as process:
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WSTOPPED)
            workload.stdin.close()
            workload.wait(60)
            process.send_signal(signal.SIGCONT)
            stderr = process.communicate(timeout=60)[1]
    lost = announced_losses(stderr)
    assert lost > 19000 and 20000 <= lost + announced_samples(stderr) < 20100
    assert "raise -m" in stderr
    assert f"({lost}) were lost" in profiler("report", "--stdio").stderr


def test_lost_mappings_are_told_apart_from_lost_samples():
    library = build("mappings.c", "-shared", "-fPIC", "-DWORK=in_library", output="lib.so")
    script = f"kill -STOP $PPID; {build('mappings.c')} many {library} 40000; kill -CONT $PPID"
    stderr = profiler("record", *CLOCK, "-F", 100, "sh", "-c", script).stderr
    assert "names are uncertain" in stderr and not announced_losses(stderr)
    assert "uncertain" in profiler("report", "--stdio").stderr


def test_the_highest_rate():
    stderr = profiler("record", *CLOCK, "-F", 10**9, paced(), "spin", 100).stderr
    assert re.search(r"sampling at \d+ Hz, the most that kernel.perf_event_max_sample_rate", stderr)
    assert sum(samples_by_symbol().values()) == announced_samples(stderr) > 400


@needs_root
def test_a_larger_buffer_is_not_advised_where_it_never_filled():
    """Newer kernels count the ticks of a clock that they were too slow for as lost."""
    stderr = profiler("record", *CLOCK, "-F", "max", "-m", "16M", paced(), "spin", 50).stderr
    assert announced_samples(stderr) and "raise -m" not in stderr
