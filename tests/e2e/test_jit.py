"""Code that a JIT describes in a perf map or a jitdump file."""
import os
import re
import shutil
from itertools import islice
from pathlib import Path

import pytest

from binaries import complaints, named, needs_namespaces, record
from external import conda
from harness import (PROFILER, build, needs_root, profiler, refusal, report_rows, run, shares,
                     stacks)
from perfdata import Recording
from recording import running

CODE = 0x7f0000000000
MAP = Path("root/tmp/perf-100.map")
SYMFS = ("--symfs", "root")
SPINNING_PAGE = """
import ctypes, mmap, os
from pathlib import Path
page = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_WRITE | mmap.PROT_EXEC)
page.write(bytes.fromhex("48ffcf75fbc3"))  # 1: dec %rdi; jnz 1b; ret
start = ctypes.addressof(ctypes.c_char.from_buffer(page))
spin = ctypes.CFUNCTYPE(None, ctypes.c_long)(start)
"""


def mapped(text, *offsets):
    MAP.parent.mkdir(parents=True)
    MAP.write_text(text)
    recording = Recording()
    recording.mmap("//anon", CODE, 0x1000)
    for offset in offsets:
        recording.sample(CODE + offset)
    recording.write()


def test_an_address_with_several_lines_has_all_their_names():
    mapped(f"{CODE:x} 100 stale\n{CODE:x} 100 whole (with spaces)\nnonsense\n"
           f"{CODE + 0x200:x} 20 old\n"
           f"0x{CODE + 0x40:x} 0x20 inside\r\n{CODE + 0x1f0:x} 100 over\n{CODE:x} 100",
           0x10, 0x50, 0x70, 0x210, 0x150)
    assert [line.strip() for line in profiler("script", "-F", "ip,sym", "-G", *SYMFS).stdout
            .splitlines()] == [f"{CODE + offset:x} {name}" for offset, name in [
                (0x10, "stale or whole (with spaces)"),
                (0x50, "inside or stale or whole (with spaces)"),
                (0x70, "stale or whole (with spaces)"), (0x210, "old or over"),
                (0x150, "[unknown]")]]
    assert [row.keys for row in report_rows("dso", *SYMFS)] == [("[JIT] tid 100",)]
    assert "jitdump" in refusal("annotate", "inside", *SYMFS)


def test_a_map_may_start_with_a_byte_order_mark():
    mapped(f"\ufeff{CODE:x} 100 first\n", 0)
    assert named(*SYMFS) == {"first"}


@pytest.mark.parametrize("binary, advice", [("node", "NODE_OPTIONS"), ("libruby.so.3", "--yjit"),
                                            ("libcoreclr.so", "DOTNET_PerfMapEnabled")])
def test_the_advice_fits_the_runtime(binary, advice):
    recording = Recording()
    recording.mmap(f"/opt/{binary}", 0x400000, 0x1000)
    recording.mmap("//anon", CODE, 0x1000)
    recording.sample(CODE)
    recording.write()
    assert advice in complaints("--symfs", ".") and "java" not in complaints("--symfs", ".")


@needs_root
def test_another_users_map_is_not_trusted():
    mapped(f"{CODE:x} 100 planted\n", 0)
    assert named(*SYMFS) == {"planted"}
    os.chown(MAP, 12345, 12345)
    assert named(*SYMFS) == set()
    assert "owned by user 12345, so it is not trusted" in complaints(*SYMFS)


@pytest.mark.parametrize("replace, cause", [(lambda: MAP.symlink_to("real"), "it is a link"),
                                            (lambda: os.mkfifo(MAP), "not a regular file"),
                                            (lambda: None, "--perf-basic-prof")])
def test_a_map_that_is_no_plain_file(replace, cause):
    mapped(f"{CODE:x} 100 planted\n", 0)
    MAP.rename(MAP.with_name("real"))
    replace()
    assert named(*SYMFS) == set()
    assert cause in complaints(*SYMFS)


def local_recording(pid, host):
    recording = Recording()
    recording.features[3] = recording.string(host)
    recording.features[29] = recording.pack("IIQQ", 1, 1, 10**18, 10**9)  # the clocks
    recording.mmap("//anon", CODE, 0x1000, pid=pid)
    recording.sample(CODE, pid=pid)
    recording.write()


@pytest.fixture
def mapping_pid():
    """A process that is running, and has a map in /tmp."""
    with running("cat") as process:
        path = Path(f"/tmp/perf-{process.pid}.map")
        path.write_text(f"{CODE:x} 100 compiled\n")
        yield process.pid
        path.unlink()


def test_a_map_that_a_later_process_may_have_left_is_marked(mapping_pid):
    local_recording(mapping_pid, os.uname().nodename)
    assert (named(), complaints()) == ({"compiled"}, "")
    os.utime("perf.data", (1e9, 1e9))
    assert "unverified names" in complaints() and "perhaps by another process" in complaints()


def test_our_map_is_not_packed_for_another_host(mapping_pid):
    local_recording(mapping_pid, "elsewhere")
    assert named() == set()
    assert "is left out" in profiler("archive", "-o", "packed.tar", status=None).stderr


def test_a_map_that_is_written_afresh_is_kept_afresh():
    script = SPINNING_PAGE + """
for name in "old", "a longer name":
    with open(f"/tmp/perf-{os.getpid()}.map", "w") as map:
        print(f"{start:x} 6 {name}", file=map)
    spin(10**9)
    while not any(copy.read_text() for copy in Path("cache").rglob("perf.map")):
        spin(10**8)
print(os.getpid())"""
    remove_map_of(record("/usr/bin/python3", "-c", script))
    assert "a longer name" in named() and "old" not in named()


def test_time_tells_apart_the_lines_of_one_address():
    script = SPINNING_PAGE + """
import time
for name in "first", "second":
    with open(f"/tmp/perf-{os.getpid()}.map", "a") as map:
        print(f"{start:x} 6 {name}", file=map)
    while not any(f"\\n{os.path.getsize(map.name)} " in list.read_text()
                  for list in Path("cache").rglob("*.growth")):
        spin(10**5)
        time.sleep(0.002)
    end = time.process_time() + 0.2
    while time.process_time() < end:
        spin(10**7)
print(os.getpid())"""
    remove_map_of(record("/usr/bin/python3", "-c", script))
    split = shares("symbol")
    assert 0.6 < split["first"] / split["second"] < 1.6 and split["first"] > 20
    profiler("archive", "-o", "packed.tar")
    shutil.rmtree("cache")
    run("tar", "xf", "packed.tar", "--one-top-level=cache")
    assert shares("symbol")["first"] == split["first"]


@pytest.mark.parametrize("later", ["{old}{new}", "{old}2000 10 other\n{new}"])
def test_a_map_that_is_asked_for_again_after_the_recording(later):
    script = SPINNING_PAGE + """
Path(f"/tmp/perf-{os.getpid()}.map").write_text("1000 10 stub\\n3000 10 early\\n")
spin(5 * 10**8)
print(os.getpid(), f"{start:x}")"""
    pid, start = record("/usr/bin/python3", "-c", script).stdout.split()
    path = Path(f"/tmp/perf-{pid}.map")
    assert "compiled" not in named()
    path.write_text(later.format(old="1000 10 stub\n", new=f"3000 10 early\n{start} 6 compiled\n"))
    profiler("archive", "-o", "packed.tar")
    assert "compiled" in named()
    path.unlink()
    run("tar", "xf", "packed.tar", "--one-top-level=cache")
    assert "compiled" in named()


def test_a_child_keeps_its_parents_names_in_later_pieces():
    script = SPINNING_PAGE + """
with open(f"/tmp/perf-{os.getpid()}.map", "w") as map:
    print(f"{start:x} 6 inherited", file=map)
if os.fork():
    os.wait()
    print(os.getpid())
else:
    while len(list(Path().glob("perf.data.2*"))) < 3:
        spin(10**8)
    spin(10**9)"""
    remove_map_of(record("--switch-output=200ms", "/usr/bin/python3", "-c", script))
    assert "inherited" in named("-i", sorted(Path().glob("perf.data.2*"))[3])


def test_a_map_is_kept_with_the_recording_and_packed():
    os.unlink(record(build("jit.c"), "map").stdout.strip())
    assert named() == {"mapped loop"}
    profiler("archive", "-o", "packed.tar")
    shutil.rmtree("cache")
    assert named() == set()
    run("tar", "xf", "packed.tar", "--one-top-level=cache")
    assert named() == {"mapped loop"}


@needs_namespaces
def test_a_map_inside_namespaces_that_are_gone():
    build("jit.c")
    record("unshare", "--mount", "--pid", "--fork", "sh", "-c",
           "mount -t tmpfs none /tmp && exec ./jit map")
    assert named() == {"mapped loop"}


def test_a_jitdump_shows_the_caller_of_code_without_a_frame():
    profiler("record", "-F", 999, "--call-graph", "dwarf", build("jit.c"), "nested")
    assert {tuple(stack[:2]) for stack in stacks() if stack[0] == "leaf"} == {("leaf", "outer")}


def test_a_jitdump_tells_apart_the_functions_of_one_address():
    os.unlink(record(build("jit.c"), "dump").stdout.strip())
    split = shares("symbol")
    assert 10 < split["first"] < 40 and 60 < split["second"] < 90
    lines = shares("srcline")
    assert (lines["script.js:10"], lines["script.js:20"]) == (split["first"], split["second"])
    for flags in (), ("--objdump", "objdump"):
        listing = profiler("annotate", "second", *flags).stdout
        assert "dec    %rdi" in listing and "<second>" in listing


@pytest.mark.parametrize("clock, names", [(("-k", "1"), {"first", "second"}), ((), set())])
def test_a_jitdump_in_perfs_recording_needs_its_clock_only_for_reuse(clock, names):
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", *clock,
        build("jit.c"), "dump")
    assert named() == names


def share_of(part):
    return sum(percent for name, percent in shares("symbol", "--no-inline").items() if part in name)


def remove_map_of(result):
    Path(f"/tmp/perf-{int(result.stdout.split()[-1])}.map").unlink(missing_ok=True)


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(flag):
    script = """function grind(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x }
                while (process.cpuUsage().user < 600000) grind(3e6)
                console.log(String(process.pid))"""
    remove_map_of(record("node", flag, "-e", script))
    assert share_of("grind") > 20


@pytest.mark.parametrize("node", [lambda: "node", pytest.param(
    lambda: conda("nodejs=24") / "bin/node", marks=pytest.mark.extended)])
def test_nodes_lines_are_those_that_ran(node):
    Path("grind.js").write_text("""function grind(n) {
        let x = 1;
        while (n--)
            x = (x * 31 + 7) % 1000003 % 99991 % 9973;
        return x;
    }
    while (process.cpuUsage().user < 400000) grind(1e6);
    console.log(String(process.pid))""")
    remove_map_of(record(node(), "--perf-prof", "grind.js"))
    lines = shares("srcline", "-S", "grind", "--percentage", "relative")
    assert lines["grind.js:4"] > 60
    assert all(line.startswith(("grind.js", "[JIT]")) for line in lines)


@pytest.mark.extended
def test_ruby():
    ruby = conda("ruby=3.4") / "bin/ruby"
    script = "def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2); 9.times { fib(28) }; puts $$"
    record(ruby, "-e", script)
    assert "--yjit --yjit-perf" in complaints()
    remove_map_of(record(ruby, "--yjit", "--yjit-perf", "-e", script))
    assert "fib (-e:1)" in named() and "--yjit" not in complaints()


@pytest.mark.once
def test_java():
    Path("Mill.java").write_text("""class Mill {
        static int grind(int n) { int x = 0; while (n-- > 0) x = x * 31 + n; return x; }
        public static void main(String[] words) {
            int x = 0;
            for (int i = 0; i < 30000; i++) x += grind(20000);
            System.out.println(ProcessHandle.current().pid() + (x == 1 ? 1 : 0));
        }
    }""")
    run("javac", "Mill.java")
    flags = "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"
    remove_map_of(record("java", *flags, "Mill"))
    assert share_of("Mill.") > 20


TOP = PROFILER, "top", "--stdio", "-s", "symbol", "-E", 1000, "--no-language-frames"


def test_top_names_code_that_comes_and_goes_between_updates():
    shown = run(*TOP, "-d", 1000, build("jit.c"), "dump").stdout
    split = {name: float(share) for share, name in re.findall(r"([\d.]+)% +\[\.\] (\w+)", shown)}
    assert 10 < split["first"] < 40 and 60 < split["second"] < 90


def test_top_keeps_each_sample_with_the_code_of_its_time():
    script = SPINNING_PAGE + """
import select, sys
with open(f"/tmp/perf-{os.getpid()}.map", "w") as names:
    for name in "old_loop", "new_loop", "idle_loop":
        print(f"{start:x} 6 {name}", file=names, flush=True)
        while name != "idle_loop" and not select.select([0], [], [], 0)[0]:
            spin(10**6)
        sys.stdin.readline()
    os.unlink(names.name)
"""
    with running(*TOP, "-d", 0.05, "/usr/bin/python3", "-Sc", script) as top:
        rows = (line.split("] ")[-1].strip() for line in islice(top.stdout, 50000))
        for awaited in "old_loop", "new_loop":
            assert awaited in rows
            print(file=top.stdin, flush=True)
        later = set(islice((row for row in rows if row.endswith("_loop")), 30))
        assert {"old_loop", "new_loop"} <= later and "idle_loop" not in later
        print(file=top.stdin, flush=True)
        top.stdout.read()
