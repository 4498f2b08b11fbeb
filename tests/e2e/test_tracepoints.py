"""Tracepoints: recorded, filtered and decoded, in our files and in perf's."""
import re
from pathlib import Path

import pytest

from harness import PROFILER, needs_root, profiler, refusal, report_rows, run, stacks
from recording import needs_usual_paranoia, ordinary_user, paced

pytestmark = needs_root

EVENTS = "sched:sched_process_e*,sched:sched_switch,kmem:kmalloc,signal:signal_generate"
SHELL = ["sh", "-c", "/bin/true; sleep 0.01; /bin/true; kill -CONT $$"]


def script(program, *flags, **options):
    text = run(program, "script", "-F", "comm,tid,cpu,time,event,trace", *flags, **options).stdout
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("recorder", [PROFILER, "perf"], ids=["ours", "perf"])
@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
def test_both_tools_decode_both_files_alike(recorder, piped):
    result = run(recorder, "record", "-e", EVENTS, "-o", "-" if piped else "perf.data", *SHELL,
                 text=False)
    if piped:
        Path("perf.data").write_bytes(result.stdout)

    def without_kernel_names(lines):
        return [[word for word in line if not word.startswith("call_site=")] for line in lines]
    with open("perf.data") as recording:
        by_perf = script("perf", *["-i", "-"] * piped, stdin=recording)
    ours = script(PROFILER)
    assert without_kernel_names(ours) == without_kernel_names(by_perf)
    assert sum("filename=/bin/true" in line for line in ours) == 2
    assert any(re.match(r"call_site=\w+\+0x", word) for line in ours for word in line)


def test_report_sorts_by_the_decoded_text():
    profiler("record", "-e", "signal:signal_generate", "--filter", "sig == 18", "sh", "-c",
             "kill -CONT $$; kill -WINCH $$; kill -CONT $$; /bin/true")
    [row] = report_rows("trace")
    assert row.samples == 2 and row.keys[0].startswith("sig=18 errno=0 code=0 comm=sh pid=")


def test_a_tracepoint_has_whole_stacks():
    profiler("record", "-g", "-e", "sched:sched_switch", paced(), "waits")
    napping = [stack for stack in stacks() if "nap" in stack]
    assert napping and {stack[-1] for stack in napping} == {"_start"}
    assert any("do_nanosleep" in stack for stack in napping)


def test_stat_counts_tracepoints_through_a_filter():
    stderr = profiler("stat", "-x;", "-e", "sched:sched_process_exec", "--filter",
                      'filename == "/bin/true"', *SHELL).stderr
    assert stderr.startswith("2;;sched:sched_process_exec;")


def test_tracefs_is_mounted_if_need_be():
    script = 'umount -l -a -t tracefs,debugfs; ! grep tracefs /proc/mounts && "$@"'
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("may not mount")
    assert run("unshare", "-m", "sh", "-c", script, "sh", PROFILER, "list", "--raw-dump",
               "sched:sched_switch").stdout == "sched:sched_switch\n"


def test_list_has_tracepoints():
    assert "sched:sched_switch" in profiler("list", "--raw-dump", "tracepoint").stdout.split()
    assert profiler("list", "--raw-dump", "sched:*_switch").stdout == "sched:sched_switch\n"


@pytest.mark.parametrize("flags, message", [
    (["-e", "sched:sched_swich"], "did you mean 'sched_switch'"),
    (["-e", "nothing:*"], "no such event"),
    (["-e", "sched:sched_switch", "--filter", "no_field == 1"], "refuses the filter"),
])
def test_refusals(flags, message):
    assert message in refusal("record", *flags, "true")


@needs_usual_paranoia
def test_an_ordinary_user_is_told_what_is_needed():
    with ordinary_user() as as_user:
        assert "run as root" in as_user("record", "-e", "sched:sched_switch", "true",
                                        status=1).stderr
