"""Recordings keep their names whatever happens to the binaries: the cache and its commands."""
import os
import shutil
import stat
from pathlib import Path

import pytest

from binaries import (build_id, complaints, named, needs_namespaces, record, spinner,
                      split_off_debug_file)
from harness import (PROFILER, build, needs_root, profiler, refusal, report_rows, run, shares,
                     written)
from recording import CLOCK, needs_usual_paranoia, ordinary_user, running
from scene import BASE, Scene

NO_ID = "-Wl,--build-id=none"
with_and_without_id = pytest.mark.parametrize("flag", ["-Wl,--build-id", NO_ID])


def entry(binary):
    id = build_id(binary)
    return Path("cache/.build-id", id[:2], id[2:])


def cached():
    return profiler("buildid-cache", "--list").stdout.splitlines()


@with_and_without_id
def test_names_survive_a_rebuild(flag):
    record(spinner("original", flag))
    spinner("impostor", flag)
    assert named() == {"original"}
    assert "spinner" not in complaints()


@with_and_without_id
@pytest.mark.parametrize("change", ["cp other spinner", "mv other spinner"])
def test_a_binary_replaced_while_recording(flag, change):
    spinner("before", flag)
    spinner("later", flag, output="other")
    record("sh", "-c", f"./spinner 200; {change}; ./spinner 200; rm spinner")
    assert named() == {"before", "later"}


@with_and_without_id
@pytest.mark.parametrize("recorder", [(PROFILER, "record", "-N"), ("perf", "record", "-N")])
@pytest.mark.parametrize("change", [shutil.copy, os.replace])
def test_without_a_copy_a_rebuild_gives_no_wrong_name(flag, recorder, change):
    run(*recorder, "-o", "perf.data", "-e", "cpu-clock:u", spinner("original", flag))
    assert named() == {"original"}
    assert not Path("cache").exists()
    change(spinner("impostor", flag, output="other"), "spinner")
    assert named() == set()
    assert "spinner: it was rebuilt or replaced since the recording" in complaints()


def test_a_binary_without_id_is_kept_beside_its_unstripped_copy():
    shutil.copy(spinner("original", NO_ID), "whole")
    run("strip", "spinner")
    run("objcopy", "--add-gnu-debuglink=whole", "spinner")
    record("./spinner")
    run("rm", "spinner", "whole")
    assert named() == {"original"}


def test_a_binary_from_the_future_keeps_its_names():
    os.utime(spinner("original", NO_ID), (4e9, 4e9))
    record("./spinner")
    assert named() == {"original"}


@needs_usual_paranoia
@pytest.mark.parametrize("stays_open", [True, False])
def test_an_ordinary_user_and_a_library_that_has_no_path(stays_open):
    with ordinary_user() as user:
        build(written("plugin.c", "void spin(void) { for (volatile int i = 0; i < 2e8; i++); }"),
              "-shared", output="plugin.so")
        # Unless it stays open, the recorder is held back until it has been closed.
        host = build(written("host.c", f"""#define _GNU_SOURCE
            #include <dlfcn.h>
            #include <fcntl.h>
            #include <signal.h>
            #include <sys/mman.h>
            #include <sys/sendfile.h>
            #include <unistd.h>
            int main(void) {{
                dup2(memfd_create("plugin", 0), 99);
                sendfile(99, open("plugin.so", O_RDONLY), NULL, 1 << 30);
                kill(getppid(), SIGSTOP);
                usleep(100000);
                void (*spin)(void) = dlsym(dlopen("/proc/self/fd/99", RTLD_NOW), "spin");
                for (int fd = 3; fd <= 99 && {int(not stays_open)}; fd++)
                    close(fd);
                kill(getppid(), SIGCONT);
                spin();
            }}"""))
        user("record", *CLOCK, host)
        report = user("report", "--stdio")
    assert (" spin" in report.stdout) == stays_open
    assert ("deleted file" in report.stderr) != stays_open


def test_a_saved_pipe_names_binaries_that_were_sampled_late():
    Path("late.c").write_text("""#include <unistd.h>
        __attribute__((constructor)) static void late(void) {
            sleep(2);
            for (volatile long i = 0; i < 300000000; i++);
        }""")
    library = build(Path("late.c").absolute(), "-shared", NO_ID, output="late.so")
    piped = record("-o", "-", "env", f"LD_PRELOAD={library}", "true", text=False)
    Path("perf.data").write_bytes(piped.stdout)
    library.unlink()
    assert named() == {"late"}


def test_output_goes_through_a_link_and_spares_a_device():
    Path("real").touch()
    Path("link").symlink_to("real")
    record("-o", "link", spinner())
    assert Path("link").is_symlink() and named("-i", "real") == {"spin"}
    assert "is the recording" in refusal("archive", "-i", "real", "-o", "link")
    profiler("archive", "-i", shutil.copy("real", "copy"), "-o", "link")
    assert Path("link").is_symlink() and ".build-id" in run("tar", "tf", "real").stdout

    record("./spinner")
    os.mkfifo("fifo")
    assert "fifo: not a regular file" in refusal("archive", "-o", "fifo")
    Path("real").unlink()
    assert "cannot follow the link" in refusal("record", "-o", "link", "true")


def test_the_cache_holds_private_copies_in_perfs_layout():
    binary = spinner()
    split_off_debug_file(binary, Path("spinner.debug"), link=True)
    record(binary)
    assert os.readlink(entry(binary)) == f"../..{binary}/{build_id(binary)}"
    directory = entry(binary)
    for member, original in ("elf", binary), ("debug", Path("spinner.debug")):
        copy = directory / member
        assert copy.read_bytes() == original.read_bytes()
        assert (copy.stat().st_nlink, stat.S_IMODE(copy.stat().st_mode)) == (1, 0o600)
        original.unlink()
    assert shares("srcfile")["spinner.c"] > 50
    assert "spin\n" in run("perf", "--buildid-dir", Path("cache").absolute(), "script", "-F",
                           "ip,sym").stdout


@needs_root
def test_kernel_symbols_are_kept_privately():
    profiler("record", "-e", "cpu-clock:k", "dd", "if=/dev/zero", "of=/dev/null", "count=100000")
    kernel = profiler("buildid-list", "--kernel").stdout.strip()
    kept = Path("cache/[kernel.kallsyms]", kernel, "kallsyms")
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
    assert f"{kernel[2:]}/kallsyms: symbols" in profiler("buildid-list", "-v").stdout
    assert not any(name.startswith("0x") for name in shares("symbol", "-d", "[kernel.kallsyms]"))


@pytest.mark.parametrize("order", [("stripped", "spinner"), ("spinner", "stripped")])
def test_the_richest_file_of_a_build_id_wins(order):
    run("strip", "-o", "stripped", spinner())
    record("./stripped")
    for name in order:
        profiler("buildid-cache", "--add", name)
        os.unlink(name)
    assert named() == {"spin"}


def test_a_hard_link_that_perf_made_is_not_trusted_after_an_overwrite():
    binary = spinner("original")
    record(binary)
    (entry(binary) / "elf").unlink()
    os.link(binary, entry(binary) / "elf")
    shutil.copy(spinner("impostor", output="other"), binary)
    assert named() == set()


@needs_namespaces
@with_and_without_id
def test_a_mount_namespace_that_is_gone_by_the_end(flag):
    Path("mount").mkdir()
    spinner("host", flag, output="mount/app")
    spinner("contained", flag)
    record("unshare", "--mount", "sh", "-c",
           "mount -t tmpfs none mount && cp spinner mount/app && rm spinner && mount/app 300")
    assert named() == {"contained"}


def test_two_recorders_share_a_cache():
    binary = spinner()
    with running(PROFILER, "record", "-e", "cpu-clock:u", "-o", "other.data", binary) as other:
        record(binary)
        assert other.wait() == 0
    assert (entry(binary) / "elf").read_bytes() == binary.read_bytes()
    binary.unlink()
    assert named() == named("-i", "other.data") == {"spin"}
    assert not list(Path("cache").rglob("*.tmp-*"))


def test_a_damaged_copy_is_passed_over_and_then_replaced():
    binary = spinner()
    record(binary)
    os.truncate(entry(binary) / "elf", 6000)
    assert named() == {"spin"}
    record(binary)
    assert (entry(binary) / "elf").read_bytes() == binary.read_bytes()


def test_a_cache_that_cannot_be_written_costs_one_warning():
    Path("cache").write_text("in the way")
    assert record(spinner()).stderr.count("cannot keep a copy") == 1
    assert named() == {"spin"}


def test_links_in_the_cache_lead_no_write_or_removal_outside():
    binary, outside = spinner(), Path("outside").absolute()
    (outside / build_id(binary)).mkdir(parents=True)
    (outside / build_id(binary) / "precious").touch()
    entry(binary).parent.mkdir(parents=True)
    for command in "--remove", "--add", "--remove":
        if not entry(binary).is_symlink():
            entry(binary).symlink_to(f"../../../outside/{build_id(binary)}")
        profiler("buildid-cache", command, binary)
    top = Path("cache", binary.parts[1])
    shutil.rmtree(top)
    top.symlink_to(outside)
    assert "is not a directory" in refusal("buildid-cache", "--add", binary)
    assert [path.name for path in outside.rglob("*")] == [build_id(binary), "precious"]


def test_dots_in_a_recorded_path_stay_inside_the_archive():
    scene = Scene().load()
    scene.mmap("/../../.." + str(scene.binary), BASE, 0x10000, build_id=scene.build_ids[0][1])
    scene.stack("lex").write()
    profiler("archive", "-o", "packed.tar")
    members = run("tar", "tf", "packed.tar").stdout
    assert f"./__/__/__{scene.binary}/" in members and ".." not in members
    assert sorted(os.listdir()) == ["named", "packed.tar", "perf.data"]


def test_adding_listing_and_removing():
    binary = spinner("one")
    first = build_id(binary)
    profiler("buildid-cache", "--add", "spinner")
    second = build_id(spinner("two"))
    other = spinner("three", output="other")
    profiler("buildid-cache", "-a", "spinner,other")
    assert cached() == [f"{build_id(other)} {other}",
                        *sorted([f"{first} {binary}", f"{second} {binary}"])]
    profiler("buildid-cache", "--remove", "spinner")
    assert cached()[1:] == [f"{first} {binary}"]
    assert "not in the cache" in refusal("buildid-cache", "--remove", "spinner")
    binary.unlink()
    profiler("buildid-cache", "--purge", "spinner")
    assert cached() == [f"{build_id(other)} {other}"]
    profiler("buildid-cache", "--purge-all")
    assert cached() == [] and not list(Path("cache").rglob("elf"))
    assert "not an ELF file" in refusal("buildid-cache", "--add", __file__)
    assert "say what to do" in refusal("buildid-cache")


def test_buildid_list_agrees_with_perf():
    binary = spinner()
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", binary)
    ours = profiler("buildid-list").stdout.splitlines()
    assert f"{build_id(binary)} {binary}" in ours
    assert set(ours) <= set(run("perf", "buildid-list").stdout.splitlines())
    assert profiler("buildid-list", "-i", binary).stdout == build_id(binary) + "\n"


@with_and_without_id
@pytest.mark.parametrize("caching", [(), ("-N",)])
def test_an_archive_carries_the_names_to_another_machine(flag, caching):
    binary = build("spinner.c", flag, "-static")
    record(*caching, binary)
    before = report_rows("dso,symbol,srcline")
    assert "tar xf perf.data.tar.bz2" in profiler("archive").stdout
    assert stat.S_IMODE(os.stat("perf.data.tar.bz2").st_mode) == 0o600
    binary.unlink()
    shutil.rmtree("cache", ignore_errors=True)
    assert named() == set()
    Path("cache").mkdir()
    run("tar", "xf", "perf.data.tar.bz2", "-C", "cache")
    assert named() == {"spin"}
    assert report_rows("dso,symbol,srcline") == before
