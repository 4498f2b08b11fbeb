"""Which name an address gets, and where the file that gives it is found."""
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from binaries import (address_of, build_id, complaints, named, names_at, section,
                      split_off_debug_file)
from harness import PROFILER, build, profiler, refusal, report_rows, run, shares
from perfdata import USER, Recording
from recording import running, wait_until
from scene import BASE, Scene

LLD = ("-fuse-ld=lld",)
IBT = ("-fcf-protection", "-Wl,-z,ibtplt")
PLT_BUILDS = {
    "bfd": ("gcc", ()), "now": ("gcc", ("-Wl,-z,now",)), "ibt": ("gcc", IBT), "lld": ("gcc", LLD),
    "no-pie": ("gcc", ("-no-pie", "-fno-pie")),
    "lld-ibt": ("gcc", (*LLD, "-fcf-protection", "-Wl,-z,force-ibt")),
    "i386": ("i686-linux-gnu-gcc", ()), "i386-ibt": ("i686-linux-gnu-gcc", IBT),
    "i386-no-pie": ("i686-linux-gnu-gcc", ("-no-pie", "-fno-pie")),
    "arm64": ("aarch64-linux-gnu-gcc", ()),
    "arm64-bti": ("aarch64-linux-gnu-gcc", ("-no-pie", "-Wl,-z,force-bti,-z,pac-plt")),
    "arm64-lld": ("clang", ("--target=aarch64-linux-gnu", *LLD)),
}


def objdump_stubs(binary, objdump="objdump"):
    found = re.findall(r"(?m)^(\w+) <([^>]+)@plt>:", run(objdump, "-d", binary).stdout)
    return {int(address, 16): name for address, name in found}


@pytest.mark.parametrize("kind", PLT_BUILDS)
def test_plt_stubs_have_the_names_that_objdump_gives(kind):
    cc, flags = PLT_BUILDS[kind]
    binary = build("stubs.c", *flags, cc=cc)
    stubs = objdump_stubs(binary, "aarch64-linux-gnu-objdump" if "arm64" in kind else "objdump")
    assert {"strdup", "printf", "free"} <= set(stubs.values())
    expected = [("answer" if name.startswith("*ABS*") else name) + "@plt"
                for name in stubs.values()]
    assert names_at(binary, stubs) == expected
    assert names_at(binary, [address + 7 for address in stubs]) == expected


@pytest.mark.parametrize("cc, flags", [("gcc", ()), ("gcc", LLD), ("i686-linux-gnu-gcc", ()),
                                       ("aarch64-linux-gnu-gcc", ())])
def test_a_static_program_has_stubs_for_its_indirect_functions(cc, flags):
    binary = build("stubs.c", "-static", *flags, cc=cc)
    start, size = section(binary, ".iplt" if flags else ".plt")
    names = set(names_at(binary, range(start, start + size, 8)))
    assert "answer@plt" in names and len(names) > 4 and all(name.endswith("@plt") for name in names)


def test_stubs_come_from_the_binary_and_symbols_from_its_debug_file():
    binary = build("stubs.c")
    stub = next(address for address, name in objdump_stubs(binary).items() if name == "strdup")
    main = address_of(binary, "main")
    split_off_debug_file(binary, Path("stubs.debug"), link=True)
    assert names_at(binary, [stub, main, section(binary, ".plt")[0]]) == \
        ["strdup@plt", "main", ".plt"]


def test_aliases_labels_and_sizeless_symbols():
    binary = build("symbols.S", "-g0")
    main = address_of(binary, "main")
    assert names_at(binary, range(main + 1, main + 9 * 16, 16)) == \
        ["main", "name", "sizeless", "outer", "outer", "nested", "outer", "??", "last"]


@pytest.mark.parametrize("mangled, shown", [
    ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
    ("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"),
    ("_ZN2ns3getEi", "ns::get"),
    ("_Z1fI" + "3Foo" * 400 + "Evv", "f<" + ", ".join(["Foo"] * 400) + ">"),
    ("_Znonsense", "_Znonsense"),
], ids=["rust", "rust-v0", "c++", "long", "neither"])
def test_demangling(mangled, shown):
    binary = build("named.c", "-g0")
    run("objcopy", f"--redefine-sym=lex={mangled}", binary)
    Scene().load(binary=binary).stack(mangled).write()
    assert named() == {shown}
    assert named("--no-demangle") == {mangled}


def test_a_segment_whose_offset_is_not_its_address():
    binary = build("named.c", *LLD, "-Wl,--image-base=0x700000", "-no-pie")
    offset, address = (int(field, 16) for field in re.search(
        r"LOAD +(\w+) (\w+) .* R E", run("readelf", "-lW", binary).stdout).groups())
    recording = Recording()
    recording.mmap(binary, address & ~0xfff, 0x1000, offset & ~0xfff,
                   build_id=bytes.fromhex(build_id(binary)))
    recording.sample(address_of(binary, "walk") + 4)
    recording.write()
    assert named() == {"walk"}


def sampled_in_lex(*flags):
    binary = build("named.c", "-pie", "-fPIE", *flags)
    Scene().load(binary=binary).stack("lex", 10).write()
    return binary


@pytest.mark.parametrize("place, link", [
    ("{dir}/link.dbg", True), ("{dir}/.debug/link.dbg", True),
    ("/usr/lib/debug{dir}/link.dbg", True), ("/usr/lib/debug/.build-id/{id}.debug", False),
    ("/usr/lib/debug{dir}/named.debug", False), ("/usr/lib/debug{dir}/named", False),
    ("{dir}/.debug/named", False), ("/.debug/.build-id/{id}/debug", False)])
def test_each_place_for_a_debug_file(place, link):
    binary = sampled_in_lex()
    id = build_id(binary)
    debug = Path("root" + place.format(dir=binary.parent, id=f"{id[:2]}/{id[2:]}"))
    split_off_debug_file(binary, debug, link)
    Path(f"root{binary.parent}").mkdir(parents=True, exist_ok=True)
    shutil.copy(binary, f"root{binary}")
    assert named("--symfs", "root") == {"lex"}
    assert list(shares("srcfile", "--symfs", "root")) == ["named.c"]
    assert f"used  {debug}: symbols and debug info" in \
        profiler("buildid-list", "-v", "--symfs", "root").stdout
    assert named() == set()
    assert "100.0% of samples have no name in named: it is stripped" in complaints()


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_a_stale_debug_file_is_refused(flags):
    binary = build("named.c", *flags)
    lex = address_of(binary, "lex")
    split_off_debug_file(binary, Path("named.debug"), link=True)
    assert names_at(binary, [lex]) == ["lex"]
    rebuilt = build("named.c", "-Dlex=impostor", "-O1", *flags, output="new")
    run("objcopy", "--only-keep-debug", rebuilt, "named.debug")
    assert names_at(binary, [lex]) == ["??"]
    assert re.search("named.debug is stale .*(CRC|build id)",
                     profiler("buildid-list", "-v", "-i", binary).stdout)


def test_mini_debug_info():
    binary = sampled_in_lex("-g0")
    split_off_debug_file(binary, Path("mini"))
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", binary)
    assert named() == {"lex"}
    assert complaints() == ""


@pytest.mark.parametrize("with_data", [False, True])
def test_a_debug_file_names_a_binary_that_is_gone(with_data):
    binary = build("named.c", "-pie", "-fPIE")
    id = bytes.fromhex(build_id(binary))
    recording = Recording()
    if with_data:
        recording.build_ids.append((binary, id, USER))
        recording.mmap(binary, BASE, 0x5000, data=True)
    recording.mmap(binary, BASE + 0x1000, 0x1000, 0x1000, build_id=None if with_data else id)
    recording.sample(BASE + address_of(binary, "lex"))
    recording.write()
    split_off_debug_file(binary, Path(".debug/named"))
    binary.unlink()
    assert named() == {"lex"}


@pytest.mark.parametrize("damage, cause", [
    (lambda binary: binary.unlink(), "was not found; run 'profiler archive'"),
    (lambda binary: build("named.c", "-O0"), "rebuilt or replaced since the recording (build id"),
    (lambda binary: os.truncate(binary, 5000), "cut short"),
    (lambda binary: binary.write_text("#!/bin/sh\n" * 9), "not an ELF file"),
    (lambda binary: (binary.unlink(), os.mkfifo(binary)), "not a regular file"),
    (lambda binary: (binary.unlink(), binary.symlink_to("/dev/zero")), "not a regular file"),
], ids=["gone", "rebuilt", "cut", "text", "fifo", "device"])
def test_a_miss_is_explained_and_its_samples_count(damage, cause):
    damage(sampled_in_lex())
    assert named() == set()
    assert [(row.samples, row.keys) for row in report_rows("dso")] == [(10, ("named",))]
    assert cause in complaints()


def test_a_binary_that_is_cut_while_it_is_read_is_not_fatal():
    binary = build("named.c")
    question = f"{address_of(binary, 'lex'):x}\n"
    with running(PROFILER, "addr2line", "-f", "-e", binary) as translator:
        print(question, end="", file=translator.stdin, flush=True)
        assert translator.stdout.readline() == "lex\n"
        os.truncate(binary, 0)
        translator.communicate(f"{question}{question[:-2]}f\n")
        assert translator.returncode == 0


def test_a_debug_link_to_a_fifo_does_not_block():
    split_off_debug_file(sampled_in_lex(), Path("named.debug"), link=True)
    os.unlink("named.debug")
    os.mkfifo("named.debug")
    assert "named.debug: not a regular file" in profiler("buildid-list", "-v").stdout


@pytest.mark.parametrize("stripped", [False, True])
def test_a_foreign_recording_without_identity_is_marked_unverified(stripped):
    scene = Scene().load("-rdynamic").stack("main")
    if stripped:
        run("strip", scene.binary)
    scene.build_ids.clear()
    scene.write()
    assert named() == {"main"}
    assert "unverified names in named" in complaints()


def test_a_long_build_id_finds_its_debug_file():
    id = "ab" + "cd" * 31
    scene = Scene().load(f"-Wl,--build-id=0x{id}").stack("lex")
    scene.build_ids = [(scene.binary, bytes.fromhex(id)[:20], USER)]
    scene.write()
    split_off_debug_file(scene.binary, Path(f"root/usr/lib/debug/.build-id/ab/{id[2:]}.debug"))
    shutil.copy(scene.binary, "root")
    assert named("--symfs", "root") == {"lex"}


def test_300_libraries_under_a_low_descriptor_limit():
    scene = Scene().load()
    for number in range(1, 301):
        copy = shutil.copy(scene.binary, Path(f"lib{number}.so").absolute())
        scene.mmap(copy, BASE + (number << 20), 0x10000, build_id=scene.build_ids[0][1])
        scene.sample(scene.at["lex"] + (number << 20))
    scene.write()
    limited = run("sh", "-c", 'ulimit -n 64; exec "$@"', "-", PROFILER, "report",
                  "--stdio", "-q", "--sort", "dso,srcline")
    assert len(set(re.findall(r"(lib\d+\.so) +named\.c:\d+", limited.stdout))) == 300
    assert limited.stderr == ""


def test_debuginfod_serves_a_binary_and_its_debug_file(monkeypatch):
    binary = sampled_in_lex()
    split_off_debug_file(binary, Path("served/named.debug"))
    binary.rename("served/named")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", "downloads")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert named() == set()
    with running("debuginfod", "-p", port, "-d", ":memory:", "-F", "served"):
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{port}")

        def is_served():
            shutil.rmtree("downloads", ignore_errors=True)
            return named() == {"lex"}

        wait_until(is_served)
        wait_until(lambda: is_served() and ": code" in profiler("buildid-list", "-v").stdout)
        assert list(shares("srcfile")) == ["named.c"]


def test_a_mute_debuginfod_costs_one_warning(monkeypatch):
    sampled_in_lex().unlink()
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert complaints().count("do not answer") == 1


@pytest.mark.extended
def test_a_mute_debuginfod_is_given_up_by_default(monkeypatch):
    sampled_in_lex().unlink()
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        # The library's first attempt alone would outlast this timeout.
        assert profiler("report", "--stdio", timeout=80).stderr.count("do not answer") == 1


def test_a_wrong_path_in_an_option_is_refused():
    sampled_in_lex()
    assert "nowhere: No such file" in refusal("report", "--symfs", "nowhere")
