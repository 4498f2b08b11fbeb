"""Code that is not where its file, or its build id, suggests."""
import os
import shutil
from pathlib import Path

import pytest

from binaries import address_of, complaints, named, names_at, record, section, spinner
from harness import build, profiler, run, stacks, written
from perfdata import Recording
from recording import running, wait_until

MOVER = """#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
extern char etext[], _init[];
__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 1000000; i++); }
int main(int count, char **words) {
    char *from = (char *)((long)_init & -4096L);
    long size = (etext - from + 4095) & -4096L;
    char *copy = mmap(0, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
    memcpy(copy, from, size);
    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, from);
    mprotect(from, size, PROT_EXEC);
    mprotect(from, size, PROT_READ | PROT_EXEC);
    fclose(fopen("moved", "w"));
    while (count > 1 || clock() < 100000) spin();
}"""


def whole_share():
    whole = [stack[:2] == ["spin", "main"] and stack[-1] == "_start" for stack in stacks()]
    return sum(whole) / len(whole)


def test_code_that_is_copied_over_itself_keeps_its_names():
    binary = build(written("mover.c", MOVER))
    record("-g", binary)
    assert whole_share() > 0.8
    os.unlink("moved")
    with running(binary, "for ever") as process:
        wait_until(Path("moved").exists)
        record("-g", "-p", process.pid, "sleep", "0.5")
    assert whole_share() > 0.8


def with_one_id(function, *flags, output):
    return spinner(function, "-Wl,--build-id=0x" + "ab" * 20, *flags, output=output)


def test_two_layouts_with_one_build_id_keep_their_own_names():
    record("-o", "old", with_one_id("first", output="one"))
    record("-o", "new", with_one_id("second", "-Wl,-Ttext=0x9000", output="two"))
    for binary in "one", "two":
        os.unlink(binary)
    assert (named("-i", "old"), named("-i", "new")) == ({"first"}, {"second"})
    assert named("-i", "old", "-i", "new") == {"first", "second"}


@pytest.mark.parametrize("build_id", ["0x" + "ab" * 20, "none"])
@pytest.mark.parametrize("replace", ["cp -p", "install -p"])
def test_a_program_that_changes_but_keeps_its_id_size_and_time(build_id, replace):
    for name, turns in ("one", 20_000_001), ("two", 20_000_002):
        os.utime(build(written("main.c", f"""
            __attribute__((noinline)) void {name}() {{ for (volatile int i = {turns}; i--;); }}
            int main(void) {{ {name}(); }}"""), f"-Wl,--build-id={build_id}", output=name), (1, 1))
    record("sh", "-c", f"for name in one two one; do {replace} $name app; ./app; done; rm app")
    lines = profiler("script", "-F", "pid,ip,sym").stdout.splitlines()
    runs = dict.fromkeys((words[0], words[-1]) for words in map(str.split, lines)
                         if words[-1] in ("one", "two"))
    assert [name for _, name in runs] == ["one", "two", "one"]


def test_perfs_recording_takes_the_file_that_fits_its_mapping():
    profiler("buildid-cache", "--add", with_one_id("first", output="one"))
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u",
        with_one_id("second", "-Wl,-z,max-page-size=0x4000", output="two"))
    assert named() == {"second"}


def test_a_file_that_perf_knew_only_by_its_inode_is_doubted_after_a_copy_with_an_old_time():
    app, other = (spinner(name, "-Wl,--build-id=none", output=name) for name in ("app", "other"))
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", app)
    assert "unverified" not in complaints()
    run("cp", "-p", other, app)
    assert "unverified names in app" in complaints()


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_large_library_that_is_overwritten_before_it_could_be_copied(build_id):
    for name in "first", "second":
        build(written("plugin.c", f"""const char padding[40 << 20] = {{ 1 }};
            __attribute__((noinline)) void {name}() {{ for (volatile int i = 0; i < 1e7; i++); }}
            void run(void) {{ {name}(); }}"""),
              "-shared", "-fPIC", f"-Wl,--build-id={build_id}", output=f"{name}.so")
    record(build("overwrites-plugin.c"), "first.so", "second.so")
    assert {"first", "second"} <= named("-d", "plugin.so", "--percentage", "relative")


def test_a_loose_file_under_symfs_is_used_and_marked():
    Path("loose").mkdir()
    binary = shutil.move(build("named.c", "-pie", "-fPIE", "-Wl,--build-id=none"), "loose")
    recording = Recording()
    recording.mmap("/elsewhere/named", 0x10000, 0x10000)
    recording.sample(0x10000 + address_of(binary, "lex"))
    recording.write()
    assert named("--symfs", "loose") == {"lex"}
    assert "unverified" in complaints("--symfs", "loose")


def test_molds_stubs_are_named():
    binary = build(written("app.c", "int puts(); int main() { puts(\"\"); }"), "-fuse-ld=mold",
                   "-fno-builtin")
    start, size = section(binary, ".plt")
    assert "puts@plt" in names_at(binary, range(start, start + size, 4))
