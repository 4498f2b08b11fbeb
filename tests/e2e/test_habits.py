"""The command lines of perf's users, and of the tools that run perf."""
import json
import os
import re
import sys
import time
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from harness import PROFILER, build, needs_root, profiler, refusal, run, written
from perfdata import Event
from recording import paced
from scene import BASE, Scene, usual_scene


def rows(*flags):
    text = profiler("report", "--stdio", "-q", "-g", "none", *flags).stdout
    return [line.split() for line in text.splitlines() if line]


@pytest.mark.parametrize("argv, advice", [
    ("record -S true", "perf's -S (--snapshot) is not supported; instruction traces"),
    ("record --running-time true", "perf's --running-time is not supported; 'profiler stat"),
    ("stat -M IPC true", "vendors' metrics need perf"),
    ("script -F +disasm", "perf's field 'disasm' is not supported; 'profiler annotate'"),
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
                                         ("node", r"N\d+"), ("cluster", r"S\d+-D\d+-CLS\d+"),
                                         ("cache", r"S\d+-D\d+-L\d-ID\d+")])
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


def test_events_side_by_side():
    scene = Scene([Event("first"), Event("second")]).load()
    for name, event in [("lex", 0)] * 3 + [("parse", 0), ("parse", 1), ("emit", 1), ("emit", 1),
                                           ("emit", 1)]:
        scene.sample(scene.at[name], event=event)
    scene.write()
    flags = "--group", "--no-children", "-ns", "sym"
    lex, parse, emit = ([*figures.split(), "[.]", name] for name, figures in [
        ("lex", "75.00% 0.00% 3 0"), ("parse", "25.00% 25.00% 1 1"), ("emit", "0.00% 75.00% 0 3")])
    assert rows(*flags) == [lex, parse, emit]
    assert rows(*flags, "--group-sort-idx", 1, "--percent-limit", 50) == [emit, lex]
    assert "only 2 events" in refusal("report", "--group", "--group-sort-idx", 2)


def test_tasks_and_their_maps():
    scene = Scene().load()
    scene.fork(101, 101, 100)
    scene.fork(102, 102, 100)
    scene.fork(103, 103, 101)
    scene.comm("other", pid=101, exec=True)
    scene.mmap("/lib/a.so", 0x7000, 0x1000, 0x2000, pid=101)
    scene.write()
    assert profiler("report", "--tasks").stdout.splitlines()[1:] == [
        "       100      100       -1 | app", "       101      101      100 |  other",
        "       103      103      101 |   app", "       102      102      100 |  app"]
    shown = profiler("report", "--mmaps").stdout
    assert re.search(r"other\n +7000-8000 --xp 00002000 0 /lib/a.so\n +103 .*\n.*/named\n", shown)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="hardware: the program is x86's")
@pytest.mark.parametrize("stacks", [[], ["-g"]])
def test_registers_and_instructions_are_recorded_and_printed(stacks):
    binary = build(written("store.c", """char page[8192] __attribute__((aligned(4096)));
        int main(void) { __asm__("movb %%al, (%%rdi)" : : "a"(0x1234), "D"(page + 4096)); }"""))
    began = time.time()
    profiler("record", "-e", "page-faults:u", "-c", 1, "-Iax", "--user-regs=AX,flags",
             "--code-page-size", *stacks, binary)
    shown = profiler("script", "-S", "main", "-GF", "misc,tod,iregs,uregs,insnlen,insn,phys_addr,"
                     "code_page_size").stdout.splitlines()[-1]
    found = re.fullmatch(r"U +(\S+ \S+)\.\d{6}  ABI:2 +AX:0x1234  ABI:2 +AX:0x1234 .*FLAGS:0x.* "
                         r"ilen: 2 insn: 88 07 \d+[KM]", shown)
    assert began - 1 <= time.mktime(time.strptime(found[1], "%Y-%m-%d %H:%M:%S")) <= time.time()
    assert re.search(r": 88 07 +mov", profiler("annotate", "--asm-raw", "main").stdout)
    assert "none of the registers ax, bx" in refusal("record", "-Izz", "true")


def test_annotate_gives_shares_of_the_event_or_of_the_samples():
    scene = Scene().load()
    for offset, name, period in (0, "lex", 300), (-4, "lex", 100), (0, "emit", 100):
        scene.sample(scene.at[name] + offset, period=period)
    scene.write()
    for kind, heaviest in [("local-period", 75), ("local-hits", 50), ("global-period", 60),
                           ("global-hits", 33.33)]:
        shown = profiler("annotate", "--stdio", "--percent-type", kind, "lex").stdout
        assert max(map(float, re.findall(r"(?m)^ *([\d.]+) :", shown))) == heaviest


def test_record_in_ranges_of_time():
    profiler("record", "--off-cpu", "-D", "0-30,60-90", "sleep", 0.6)
    [event] = json.loads(profiler("report", "--json", "-e", "wall-time").stdout)["events"]
    assert 0 < sum(row["self"] for row in event["rows"]) < 0.5e9
    assert "must be later" in refusal("record", "-D", "10-50,40-60", "true")


def test_stat_counts_only_when_told_to():
    os.mkfifo("in")
    os.mkfifo("ack")
    script = (f"tell() {{ echo $1 > in; read reply < ack; }}; {paced()} touch 20000; tell enable;"
              "./paced touch 3000; tell disable; ./paced touch 20000; sleep 0.3")
    began = time.monotonic()
    faults, elapsed = counted("-D", -1, "--control", "fifo:in,ack", "-e",
                              "page-faults,duration_time", "sh", "-c", script)
    assert 3000 < int(faults[0]) < 4000
    assert 0 < int(elapsed[0]) / 1e9 < time.monotonic() - began - 0.3


def test_a_summary_without_its_word():
    [*_, whole] = counted("-I", 30, "--summary", "--no-csv-summary", "-e", "page-faults", "true")
    assert int(whole[0]) > 0 and whole[2].startswith("page-faults")


@needs_root
def test_only_the_recorder_takes_a_real_time_priority():
    shown = profiler("record", "-r", 7, "sh", "-c", "chrt -p $PPID; chrt -p $$").stdout
    assert re.findall(r"priority: (\d+)", shown) == ["7", "0"]
    assert "cannot take priority 100" in refusal("record", "-r", 100, "true")


@needs_root
def test_the_events_of_one_unit():
    names = profiler("list", "--raw-dump", "pmu", status=None).stdout.split()
    unit = names[0].split("/")[0] if names else "none"
    assert profiler("list", "--raw-dump", "--unit", unit, status=None).stdout.split() == \
        [name for name in names if name.startswith(f"{unit}/")]


def test_callees_can_be_ignored():
    usual_scene({"main;parse;lex;parse;hash": 3, "main;parse;lex": 2, "main;emit": 5})
    assert sorted(rows("--ignore-callees", "^pa", "--no-children", "-s", "sym")) == \
        [["50.00%", "[.]", "emit"], ["50.00%", "[.]", "parse"]]
    assert "not a regular expression" in refusal("report", "--ignore-callees", "(")


def test_stacks_by_line():
    binary = build(written("twice.c", """char pages[8 << 12];
        void touch(int page) { pages[page << 12] = 1; }
        int main(void) {
            touch(2), touch(3);
            touch(4);
        }"""), "-O0")
    profiler("record", "-g", "-e", "page-faults:u", "-c", 1, binary)
    shown = profiler("report", "-qS", "touch", "--no-children", "-g", "folded,0,count,srcline")
    assert re.findall(r"(?m)^(\d) touch twice.c:2;main twice.c:(\d)", shown.stdout) == \
        [("2", "4"), ("1", "5")]


def test_list_details():
    assert "type=1,config=0x5," in profiler("list", "--details", "minor-faults").stdout
