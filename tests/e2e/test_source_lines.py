"""Source lines and inlined functions: libdw, the external addr2line, and the command."""
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from binaries import address_of, complaints, libdw, libdw_reads_packages, section, spinner
from external import conda
from harness import PROFILER, ROOT, WORKLOADS, build, profiler, refusal, run, shares, written
from scene import Scene

LIBDW = ("--addr2line-style", "libdw")
USES_OF_LIBDW = [
    "test_source_lines.py::test_compressed_sections_and_dwz",
    "test_source_lines.py::test_a_package_of_split_units",
    "test_source_lines.py::test_split_units_are_found_beside_a_binary_that_moved",
    "test_source_lines.py::test_the_lines_of_discarded_code_are_not_given_to_live_code",
    "test_kernel_symbols.py::test_a_module_is_laid_out_as_the_kernel_does",
    "test_probe_finder.py::test_variables_with_their_types",
    "test_probe_values.py::test_a_line_has_its_own_values_though_it_shares_an_address",
    "test_calls_values.py::test_a_realigned_frame_that_only_debug_frame_describes",
]


def chains(program, binary, *flags):
    """The inline chain of every third byte of code, without the name of its outermost function."""
    start, size = section(binary, ".text")
    result = run(*program, "-a", "-f", "-i", "-s", "-e", binary, *flags,
                 input="".join(f"{address:#x}\n" for address in range(start, start + size, 3)))
    text = re.sub(r" \(discriminator \d+\)", "", result.stdout)
    text = re.sub(r"(?m)^.*:[0?]$", "no line", text)  # LLVM then guesses a file from the symbols
    text = re.sub(r"(?m)^/.*/", "", text)  # it ignores -s for some units
    answers = [answer.splitlines()[1:] for answer in re.split(r"(?m)^0x", text)[1:]]
    return [answer[:-2] + answer[-1:] for answer in answers], result.stderr


def ours(binary, *flags):
    return chains([PROFILER, "addr2line"], binary, *flags)


def assert_like_llvm(binary, *flags, reference=None):
    (found, warnings), (expected, _) = ours(binary, *flags), chains(["llvm-addr2line"],
                                                                    reference or binary)
    assert warnings == ""
    assert max(map(len, expected)) > 8
    differing = [pair for pair in zip(found, expected, strict=True) if pair[0] != pair[1]]
    assert len(differing) <= len(expected) * 0.005, differing[:3]


@pytest.mark.parametrize("cc, flags", [
    ("g++", "-gdwarf-4"), ("g++", "-flto"), ("g++", "-gsplit-dwarf"),
    ("clang++", "-gdwarf-4"), ("clang++", "-gdwarf-5"), ("clang++", "-gsplit-dwarf"),
    ("clang++", "-flto -fuse-ld=lld")])
def test_libdw_gives_llvms_inline_chains(cc, flags):
    assert_like_llvm(build("templates.cpp", "-std=c++17", *flags.split(), cc=cc), *LIBDW)


def test_compressed_sections_and_dwz():
    plain = build("templates.cpp", output="plain")
    assert_like_llvm(plain, *LIBDW)
    for method in "zlib", "zlib-gnu", "zstd":
        run("objcopy", f"--compress-debug-sections={method}", plain, method)
        assert_like_llvm(method, *LIBDW, reference=plain)

    run("dwz", "-m", "shared.debug", shutil.copy(plain, "one"), shutil.copy(plain, "two"))
    assert_like_llvm("one", *LIBDW, reference=plain)
    shutil.copy(plain, "shared.debug")
    assert "the file that dwz moved them to was not found" in ours("one")[1]


def test_a_package_of_split_units():
    binary = build("templates.cpp", "-std=c++17", "-gsplit-dwarf", cc="clang++")
    run("llvm-dwp", "-e", binary, "-o", "templates.dwp")
    for unit in Path().glob("*.dwo"):
        unit.unlink()
    assert_like_llvm(binary)
    if libdw_reads_packages():
        assert_like_llvm(binary, *LIBDW)
    else:
        assert "llvm-addr2line is needed" in ours(binary, *LIBDW)[1]
    os.unlink("templates.dwp")
    assert ".dwo is absent" in ours(binary)[1]
    os.mkfifo("templates.dwp")
    assert ".dwo is absent" in ours(binary, *LIBDW)[1]


def test_split_units_are_found_beside_a_binary_that_moved(monkeypatch):
    os.mkdir("built")
    with monkeypatch.context() as scope:
        scope.chdir("built")
        run("g++", "-O2", "-g", "-gsplit-dwarf", "-c", WORKLOADS / "templates.cpp")
        run("g++", "-pthread", "-o", "templates", "templates.o")
    expected = ours("built/templates", *LIBDW)
    assert expected[1] == "" and max(map(len, expected[0])) > 8
    os.rename("built", "moved")
    assert ours("moved/templates", *LIBDW) == expected


@pytest.mark.parametrize("cc", ["i686-linux-gnu-gcc", "aarch64-linux-gnu-gcc"])
def test_a_foreign_binary_with_compressed_sections(cc):
    binary = build(written("foreign.c", "int main(void)\n{ return 0; }\n"), "-gz", cc=cc)
    assert profiler("addr2line", *LIBDW, "-fs", "-e", binary,
                    hex(address_of(binary, "main"))).stdout == "main\nforeign.c:2\n"


@pytest.mark.extended
@pytest.mark.parametrize("version", ["0.189", "0.194"])
def test_other_versions_of_elfutils(version, monkeypatch, tmp_path):
    for name in "libdw.so.1", "libelf.so.1":
        os.symlink(conda(f"elfutils={version}") / "lib" / name, name)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.delenv("TEST_RESULTS", raising=False)
    assert libdw() == str(tmp_path / "libdw.so.1")
    result = run(sys.executable, "-B", "-m", "pytest", "-q", f"--basetemp={tmp_path}/tests",
                 *(f"tests/e2e/{test}" for test in USES_OF_LIBDW), cwd=ROOT, status=None,
                 timeout=900)
    assert result.returncode == 0, result.stdout


def sampled_in_churn():
    """Ten samples on an instruction that was inlined from the hot line."""
    binary = spinner("spin", "-pie", "-fPIE")
    scene = Scene().load(binary=binary)
    multiply = re.search(r"(\w+):\timul", run("objdump", "--disassemble=spin", "--no-show-raw-insn",
                                              binary).stdout)
    for _ in range(10):
        scene.sample(scene.at["spin"] - 4 - address_of(binary, "spin") + int(multiply[1], 16))
    scene.write()


@pytest.mark.parametrize("flags", [(), ("--addr2line-style", "addr2line"),
                                   ("--addr2line-style", "addr2line", "--addr2line", "addr2line")])
def test_self_time_goes_to_the_inlined_function(flags):
    sampled_in_churn()
    assert shares("symbol", *flags) == {"churn (inlined)": 100}
    assert shares("srcline", *flags) == {"spinner.c:13": 100}
    assert shares("symbol", "--no-inline", *flags) == {"spin": 100}


@pytest.mark.parametrize("script, cause", [
    (None, "No such file"), ("exec sleep 60", "gave no answer in 200 ms"),
    ("exit 1", "exited before it had answered"), ("exec yes", "tool on"),
    ("exec cat /dev/zero", "tool on"),
], ids=["missing", "mute", "dying", "babbling", "endless-line"])
def test_a_broken_addr2line_costs_one_warning(script, cause):
    sampled_in_churn()
    if script:
        Path("tool").write_text(f"#!/bin/sh\n{script}\n")
        os.chmod("tool", 0o755)
    timeout = 200 if "sleep" in str(script) else 30000
    flags = ("--addr2line", "./tool", "--addr2line-timeout", timeout, "--addr2line-style")
    assert shares("symbol", *flags, "addr2line") == {"spin": 100}
    assert shares("symbol", *flags, "addr2line,libdw") == {"churn (inlined)": 100}
    warnings = complaints(*flags, "addr2line").splitlines()
    assert len(warnings) == 1 and cause in warnings[0]


@pytest.mark.parametrize("flags", ["", "-a", "-f", "-fi", "-afip", "-fs"])
def test_the_command_prints_as_binutils_does(flags):
    binary = spinner("spin", "-gdwarf-4")
    addresses = [hex(address_of(binary, "spin") + offset) for offset in range(0, 32, 4)] + ["0"]
    words = [*flags.split(), "-e", binary]
    expected = re.sub(r" \(discriminator \d+\)", "", run("addr2line", *words, *addresses).stdout)
    assert profiler("addr2line", *words, *addresses).stdout == expected
    assert profiler("addr2line", *words, input="\n".join(addresses)).stdout == expected


def test_the_command_refuses_what_it_cannot_do():
    assert "a.out: No such file" in refusal("addr2line", "0")
    assert "did you mean 'libdw'" in refusal("addr2line", "--addr2line-style", "libwd", "0")


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gdwarf-5", "-gz"])
def test_the_lines_of_discarded_code_are_not_given_to_live_code(linker, flag):
    Path("unused.c").write_text("volatile long v;\nint main(void) { v = 1; v += 2; return v; }\n"
                                "void unused(void) {\n" + "v += 3;\n" * 1000 + "}\n")
    binary = build(Path("unused.c").absolute(), flag, "-ffunction-sections", "-Wl,--gc-sections",
                   f"-fuse-ld={linker}")
    start = address_of(binary, "main")
    lines = profiler("addr2line", *LIBDW, "-s", "-e", binary,
                     *map(hex, range(start, start + 30))).stdout
    assert set(lines.split()) == {"unused.c:2"}


def test_a_clone_does_not_lend_its_name_to_the_inlined_copies():
    """Debian builds Python with LTO, which names each clone of a function."""
    def answers(addresses):
        text = profiler("addr2line", "-afis", "-e", "/usr/bin/python3", *addresses).stdout
        return sorted(re.split(r"(?m)^0x", text)[1:])

    start, size = section("/usr/bin/python3", ".text")
    together = answers([f"{address:#x}" for address in range(start, start + size, 401)])
    inlined = [name for answer in together for name in answer.splitlines()[1:-2:2]]
    assert len(inlined) > 1000
    assert not [name for name in inlined if re.search(r"\.(constprop|lto_priv)\.", name)]
