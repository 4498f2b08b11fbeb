"""Names, lines, inlines and stacks from the table in a Go program."""
import os
import shutil
from pathlib import Path

import pytest

from binaries import complaints, record, section
from external import conda
from harness import WORKLOADS, needs_root, profiler, run, shares, stacks

SOURCE = WORKLOADS / "goroutines.go"
CGO = WORKLOADS / "goroutines-cgo.go"
ROOTS = {"runtime.goexit", "runtime.mcall", "runtime.morestack", "runtime.mstart", "runtime.rt0_go",
         "runtime.systemstack", "_start", "clone3", "__clone3"}


def go_build(*words, go="go", **variables):
    run(go, "build", "-o", "app", *words, env={**os.environ, **variables}, timeout=900)


def line_of(text):
    return 1 + [text in line for line in SOURCE.read_text().splitlines()].index(True)


def callers_of(function, all_stacks):
    """The stacks from `function` outwards, up to the one that runs each phase."""
    found = [stack[stack.index(function):] for stack in all_stacks
             if function in stack and "runtime.sigtramp" not in stack]
    assert len(found) >= 20
    return {tuple(stack[1:stack.index("main.work")]) if "main.work" in stack else None
            for stack in found}


def check_go():
    record("-g", "./app", "compute", "deep", "clock", "allocate")
    found = stacks()
    assert sum(stack[-1] in ROOTS for stack in found) >= 0.99 * len(found)
    assert {callers[:-1] for callers in callers_of("main.leaf", found)} == \
        {(), ("main.recurse",) * 41}
    assert ("main.mid",) in callers_of("main.leaf", found)
    assert callers_of("time.Now", found) <= {("main.clock",), ()}
    assert callers_of("runtime.makeslice", found) == {("main.allocate",)}
    assert any(stack[:2] == ["main.mix", "main.leaf"] for stack in found)
    assert f"goroutines.go:{line_of('in mix')}" in shares("srcline")
    assert f"goroutines.go:{line_of('calls mix')}" in profiler("script", "-F", "+srcline").stdout


def check_cgo():
    record("-g", "./app", "c", "value")
    assert callers_of("runtime.asmcgocall", [stack for stack in stacks() if "c_leaf" in stack]) == \
        {("runtime.cgocall", "main._Cfunc_c_work", "main.viaC"),
         ("runtime.cgocall", "main._Cfunc_c_value", "main.valueFromC")}


def check_deduced_callers():
    def callers(phase):
        record("-g", "--no-language-frames", "./app", phase)
        found = {tuple(stack[stack.index("runtime.asmcgocall") + 1:])
                 for stack in stacks() if stack[0] == "spin"}
        assert {stack[:3] for stack in found} == \
            {("runtime.cgocall", "main._Cfunc_spin", "main.call")}
        [only] = found
        return list(only[3:])

    assert callers("background")[:2] == ["main.large", "main.background"]
    assert callers("large")[0] == "main.large"
    assert callers("twins") == ["[truncated]"]
    assert "-fno-omit-frame-pointer" in complaints()
    record("-g", "--no-language-frames", "./app", "direct")
    assert {tuple(stack[-4:]) for stack in stacks() if stack[0] == "spin"} == \
        {("main._Cfunc_again", "main.main", "runtime.main", "runtime.goexit")}


def test_callers_are_deduced_where_c_spoils_the_frame_pointer():
    go_build(WORKLOADS / "cgo-callers.go")
    check_deduced_callers()


def check_both_stacks(**options):
    for name in "cgo-callbacks.go", "cgo-callbacks.c":
        shutil.copy(WORKLOADS / name, name)
    Path("go.mod").write_text("module app\ngo 1.18\n")
    go_build(".", **options)
    record("-g", "./app")
    ours = {"spin", "relay", "start", "main.call", "main.count", "main.back", "main.main",
            "main.(*plain).run", "main.(*twin).run", "main.(*nested).run", "[truncated]"}
    nested = "main.back relay main.(*nested).run main.main"
    assert {" ".join(name for name in stack if name in ours)
            for stack in stacks() if stack[0] in ("spin", "main.count")} == {
        "spin main.call main.(*plain).run main.main", "spin main.call main.(*twin).run main.main",
        f"spin main.call {nested}", f"main.count {nested}",
        "spin main.call main.back relay start", "main.count main.back relay start"}


@needs_root
def test_root_has_both_stacks_of_a_thread():
    check_both_stacks()


def test_frame_pointers_lead_beyond_the_copy_of_a_goroutine():
    go_build(WORKLOADS / "cgo-deep.go", CGO_CFLAGS="-O0 -g -fno-omit-frame-pointer")
    record("-g", "./app")
    assert {(stack.count("main.descend"), stack[-1])
            for stack in stacks() if stack[0] == "spin"} == {(20, "runtime.goexit")}


def test_a_stripped_program():
    go_build("-ldflags=-s -w", SOURCE)
    check_go()


def test_c_keeps_its_callers_in_go():
    go_build(SOURCE, CGO, CGO_CFLAGS="-O2 -g -fno-omit-frame-pointer")
    check_cgo()


def test_a_damaged_table_gives_no_names():
    go_build("-ldflags=-s -w", SOURCE)
    start = section("app", ".gopclntab")[0] - 0x400000
    contents = bytearray(Path("app").read_bytes())
    contents[start + 8:start + 16] = b"\xff" * 8
    Path("damaged").write_bytes(contents)
    assert profiler("addr2line", "-f", "-e", "app", "0x410000").stdout.startswith("runtime.")
    assert profiler("addr2line", "-f", "-e", "damaged", "0x410000").stdout.startswith("??")


@pytest.mark.extended
def test_the_newest_go():
    prefix = conda("go-nocgo")
    options = dict(go=prefix / "bin/go", GOCACHE=f"{prefix}-cache", CGO_ENABLED="1", CC="gcc")
    go_build("-ldflags=-s -w", SOURCE, **options)
    check_go()
    go_build(WORKLOADS / "cgo-callers.go", **options)
    check_deduced_callers()
    if os.geteuid() == 0:
        check_both_stacks(**options)
