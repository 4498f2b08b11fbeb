"""The command lines of perf's users, and of the tools that run perf."""
import json
import os
import re
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from harness import PROFILER, profiler, refusal, run
from scene import BASE, Scene, usual_scene


def rows(*flags):
    text = profiler("report", "--stdio", "-q", "-g", "none", *flags).stdout
    return [line.split() for line in text.splitlines() if line]


@pytest.mark.parametrize("argv, advice", [
    ("record -S true", "perf's -S (--snapshot) is not supported; instruction traces"),
    ("record --user-regs=ax true", "perf's --user-regs is not supported; 'profiler probe'"),
    ("stat -M IPC true", "vendors' metrics need perf"),
    ("script -F +insn", "perf's field 'insn' is not supported; 'profiler annotate'"),
    ("inject -j -i perf.data", "there is no 'inject'; jitdump files"),
])
def test_what_is_absent_is_refused_with_advice(argv, advice):
    assert advice in refusal(*argv.split())


def test_short_help_leaves_out_rare_options():
    short, whole = (profiler("report", flag).stdout for flag in ("-h", "--help-all"))
    assert "--sort" in short and "--guestmount" not in short and "--skip-empty" not in short
    assert "--guestmount" in whole and "--skip-empty" in whole and "--itrace" not in whole


def test_the_lines_of_hotspot_and_flame_graph_tools_through_a_link():
    Path("perf").symlink_to(PROFILER)
    assert "zstd: [ on  ]" in run("./perf", "version", "--build-options").stdout
    options = run("./perf", "record", "--help").stdout
    assert "--sample-cpu" in options and "--switch-events" in options
    work = ["sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"]
    for flags in ("-o perf.data --call-graph dwarf,8192 --aio -z --sample-cpu --switch-events",
                  "-F 997 --call-graph dwarf,64000 -g -o perf.data"):
        run("./perf", "record", *flags.split(), *work)
        for line in ("--no-pager script --force --no-inline",
                     "script --header -F comm,pid,tid,cpu,time,event,ip,sym,dso,trace"):
            assert re.search(r"^sh .*\n\t +[0-9a-f]+ ", run("./perf", *line.split()).stdout, re.M)


def test_script_prints_maps_and_tasks_among_the_samples():
    scene = Scene().load()
    scene.stack("main")
    scene.mmap("/lib/a.so", 0x7000, 0x1000, 0x2000, build_id=b"\xab" * 20)
    scene.fork(101, 101, 100)
    scene.comm("child", pid=101, exec=True)
    scene.stack("lex")
    scene.exit(101)
    scene.write()
    shown = profiler("script", "-GF", "comm,pid,ip,sym", "--show-mmap-events", "--show-task-events",
                     "--no-itrace").stdout
    assert [" ".join(line.split()) for line in shown.splitlines()] == [
        "app 100 PERF_RECORD_COMM: app:100/100",
        f"app 100 PERF_RECORD_MMAP 100/100: [{BASE:#x}(0x10000) @ 0]: x {scene.binary}",
        f"app 100 {scene.at['main']:x} main",
        f"app 100 PERF_RECORD_MMAP2 100/100: [0x7000(0x1000) @ 0x2000 <{'ab' * 20}>]: "
        "r-xp /lib/a.so",
        "app 100 PERF_RECORD_FORK(101:101):(100:100)",
        "child 101 PERF_RECORD_COMM exec: child:101/101",
        f"app 100 {scene.at['lex']:x} lex",
        "child 101 PERF_RECORD_EXIT(101:101):(1:1)"]


def test_script_times_stacks_and_offsets():
    scene = usual_scene({"main;parse;lex": 3})

    def script(*flags):
        return profiler("script", *flags).stdout.split()

    assert script("-F", "time", "--reltime") == ["0.000000:", "0.000001:", "0.000002:"]
    assert script("-F", "time", "--deltatime") == ["0.000000:", "0.000001:", "0.000001:"]
    assert script("-F", "ip,sym", "--stop-bt", "parse")[1::2] == ["lex", "parse"] * 3
    assert script("-GF", "ip,dsoff")[1] == f"({scene.binary}+{scene.at['lex'] - BASE:#x})"


def test_report_fields():
    usual_scene({"main;parse;lex": 3, "main;parse": 1})
    assert rows("-F", "sample,sym,overhead") == [["3", "[.]", "lex", "75.00%"],
                                                 ["1", "[.]", "parse", "25.00%"]]
    assert rows("-F", "overhead,comm", "-s", "sym")[0] == ["75.00%", "app", "[.]", "lex"]
    assert ["100.00%", "[.]", "main"] in rows("-F", "overhead_children,sym")
    assert rows("-s", "+tid") == rows("-s", "comm,dso,sym,tid")
    assert "--fields: unknown sort key 'nope'" in refusal("report", "-F", "nope")


def test_report_paths_widths_colours_and_sources():
    scene = usual_scene({"lex": 1}, flags=["-g"])
    assert rows("-F", "srcfile") == [["named.c"]]
    assert rows("-F", "srcfile", "--full-source-path")[0][0].endswith("/workloads/named.c")
    shown = profiler("report", "-qvF", "comm,overhead", "-w", 20, "--stdio-color", "always")
    assert shown.stdout.startswith(f"  {'app':20}  \x1b[31m 100.00%")
    assert f"{scene.binary}: used " in shown.stderr


def counted(*flags):
    shown = profiler("stat", "--log-fd", 1, "-x,", *flags).stdout
    return [line.split(",") for line in shown.splitlines()]


def test_stat_measures_times_and_sums_intervals():
    elapsed, user = counted("-e", "duration_time,user_time", "sleep", 0.1)
    assert elapsed[1:3] == ["ns", "duration_time"] and int(user[0]) < 10**8 <= int(elapsed[0])
    *intervals, whole = counted("-I", 30, "--summary", "-e", "page-faults", "sleep", 0.1)
    assert whole[0] == "summary" and int(whole[1]) > 0
    assert int(whole[1]) == sum(int(line[1]) for line in intervals if line[1].isdigit())
    assert "it is for 'profiler stat'" in refusal("record", "-e", "duration_time", "true")


def test_stat_runs_commands_around_each_run_and_lists_the_runs():
    shown = profiler("stat", "-r", 2, "--table", "--pre", "echo a", "--post", "echo c", "echo", "b")
    assert shown.stdout.split() == list("abcabc")
    assert len(re.findall(r"^ +[\d.]+ \([+-][\d.]+\)$", shown.stderr, re.M)) == 2
    assert "--pre: false failed" in refusal("stat", "--pre", "false", "true")
    assert "in a script" in refusal("stat", "--pre", "a && b", "true")


def test_stat_per_thread():
    program = ("import threading, sys\n"
               "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
               "print(flush=True); sys.stdin.read()")
    with Popen([sys.executable, "-c", program], stdin=PIPE, stdout=PIPE) as child:
        child.stdout.readline()
        tids = sorted(os.listdir(f"/proc/{child.pid}/task"))
        lines = counted("--per-thread", "-e", "task-clock", "-p", child.pid, "true")
    assert len(tids) == 2 and sorted(line[0].split("-")[-1] for line in lines) == tids


@pytest.mark.skipif(os.geteuid() != 0, reason="counting all CPUs needs root")
@pytest.mark.parametrize("part, label", [("core", r"S\d+-D\d+-C\d+"), ("socket", r"S\d+"),
                                         ("node", r"N\d+")])
def test_stat_sums_each_cpu_once(part, label):
    lines = counted("-a", f"--per-{part}", "-e", "cpu-clock", "true")
    assert all(re.fullmatch(label, line[0]) for line in lines)
    assert sum(int(line[1]) for line in lines) == os.cpu_count()


def test_list_as_json():
    listed = json.loads(profiler("list", "-j", "sw").stdout)
    assert [event["EventName"] for event in listed] == \
        profiler("list", "--raw-dump", "sw").stdout.split()


def test_report_by_offset():
    scene = Scene().load().stack("main;lex", 3)
    scene.sample(scene.at["lex"] + 1)
    scene.write()
    assert rows("-s", "symoff", "--no-children") == [["75.00%", "[.]", "lex+0x4"],
                                                     ["25.00%", "[.]", "lex+0x5"]]


def test_an_event_can_go_without_stacks():
    profiler("record", "-g", "-c", 1, "-e", "minor-faults/call-graph=no/,page-faults", "true")
    lines = profiler("script", "-F", "event,ip").stdout.splitlines()
    assert {len(line.split()) for line in lines if "minor-faults" in line} == {2}
    assert {len(line.split()) for line in lines if "page-faults" in line} == {1}


@pytest.mark.skipif(os.geteuid() != 0, reason="sampling the kernel needs root")
@pytest.mark.parametrize("part", ["user", "kernel"])
def test_stacks_of_one_side(part):
    profiler("record", "-g", f"--{part}-callchains", "-c", 1, "-e", "page-faults:k", "ls")
    stacks = profiler("script", "-F", "ip", "--no-inline").stdout.strip().split("\n\n")
    callers = [int(word, 16) for stack in stacks for word in stack.split()[1:]]
    assert {address >= 1 << 63 for address in callers} == {part == "kernel"}


def test_records_are_dumped_without_names():
    scene = usual_scene({"main;lex": 1})
    shown = profiler("report", "-D").stdout
    assert f"PERF_RECORD_SAMPLE(IP, 0x2): 100/100: {scene.at['lex']:#x} period: " in shown
    assert f": {scene.at['main']:016x}\n" in shown and "PERF_RECORD_COMM: app:100/100" in shown
    assert shown == profiler("script", "-D").stdout


def test_unresolved_addresses_can_be_hidden():
    scene = Scene().load().stack("lex")
    scene.sample(0x1234)
    scene.write()
    assert len(rows("-s", "sym")) == 2
    assert rows("-s", "sym", "-U") == [["100.00%", "100.00%", "[.]", "lex"]]


def test_a_dry_run_and_a_dated_name():
    profiler("record", "--dry-run", "touch", "ran")
    assert not Path("ran").exists() and not Path("perf.data").exists()
    Path("perf.data").write_text("an earlier one")
    profiler("record", "--timestamp-filename", "true")
    [dated] = Path().glob("perf.data.2*")
    assert re.fullmatch(r"perf\.data\.\d{16}", dated.name)
    assert profiler("evlist", "-i", dated).stdout
    assert "an earlier one" in {file.read_text("latin1") for file in Path().glob("perf.data*")}
