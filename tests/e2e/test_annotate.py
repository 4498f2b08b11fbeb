"""profiler annotate --stdio."""
import os
import re
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest

from binaries import address_of, build_id, section, split_off_debug_file
from harness import WORKLOADS, build, profiler, refusal, run
from perfdata import Recording
from scene import BASE, Scene, scene_of_calls, usual_scene

HOT_LINE = "total += round * round; /* the hot line */"


def instructions(text):
    """Each one's first column and text, by address."""
    return {int(address, 16): (share, instruction) for share, address, instruction in
            re.findall(r"(?m)^ *([\d.]+) +: +([0-9a-f]+): +(.*)", text)}


def annotate(*flags):
    return profiler("annotate", "--stdio", *flags)


def sampled_spinner(source=WORKLOADS / "spinner.c", cc="gcc", objdump="objdump", arch="x86_64"):
    """Nine samples on the multiplication that was inlined into spin(), and one on its start."""
    binary = build(source, "-pie", "-fPIE", cc=cc)
    code = run(objdump, "--disassemble=spin", "--no-show-raw-insn", binary).stdout
    multiply = int(re.search(r"(\w+):\t(imul|u?madd)", code)[1], 16)
    scene = Scene(arch=arch).load(binary=binary)
    for address in [multiply] * 9 + [address_of(binary, "spin")]:
        scene.sample(BASE + address)
    scene.write()
    return binary, multiply


def test_counts_equal_perfs():
    run("perf", "record", "-o", "perf.data", "-e", "cpu-clock:u", build("spinner.c"), 300)
    ours, perfs = ({address: count for address, (count, _) in instructions(result.stdout).items()}
                   for result in (annotate("-n", "spin"),
                                  run("perf", "annotate", "--stdio", "-n", "-s", "spin")))
    assert ours == perfs and sum(map(int, ours.values())) > 100


@pytest.mark.parametrize("flags", [(), ("--objdump", "objdump"), ("--objdump", "llvm-objdump")])
def test_instructions_are_interleaved_with_source(flags):
    binary, multiply = sampled_spinner()
    result = annotate("spin", *flags)
    assert result.stderr == ""
    assert f"90.00 spinner.c:13  {HOT_LINE}" in result.stdout.split("Percent |")[0]
    assert re.search(rf": 13 +{re.escape(HOT_LINE)}  \[churn, inlined at line 19\]\n",
                     result.stdout)
    assert re.findall(r"(?m)^ +: (\D.*):$", result.stdout) == ["spin"]
    assert re.search(r"\(%rip\).* # \w+ <total>", result.stdout)
    listed = instructions(result.stdout)
    assert listed[multiply][0] == "90.00" and re.match(r"imulq? +%r", listed[multiply][1])
    assert re.search(r"jne +[0-9a-f]+ <spin\+0x[0-9a-f]+>", result.stdout)
    assert re.match(r"imul +r\w+, ?r", instructions(annotate("spin", "-M", "intel", *flags).stdout)
                    [multiply][1])
    assert HOT_LINE not in annotate("spin", "--no-source", *flags).stdout


def test_calls_are_named():
    scene = Scene().load(binary=build("spinner.c", "-pie", "-fPIE"))
    scene.stack("main").write()
    called = re.findall(r"call +[0-9a-f]+ <(.*)>", annotate().stdout)
    assert {"clock@plt", "spin"} <= set(called)


def test_a_caller_shows_what_each_call_costs():
    scene_of_calls()
    result = annotate("main")
    listed = [text for _, text in instructions(result.stdout).values() if "callees" in text]
    assert [re.sub(r".*<(.*)>", r"\1", text) for text in listed] == [
        "cheap  # 25.00% with callees", "fib  # 75.00% with callees"]
    assert re.match(r"Costliest calls of main \(8 samples.*\n\n +75.00 calls.c:7  call .*<fib>",
                    result.stdout)
    assert "# 6 with callees" in annotate("main", "-n").stdout
    assert "has no samples" in refusal("annotate", "main", "--no-children")
    # Each stack passes both calls of the one line, and the first of them twice.
    assert annotate("fib").stdout.count("# 100.00% with callees") == 2
    assert re.search(r"(?m)^  100.00  100.00 : 3 ", annotate("fib", "--source-first").stdout)
    assert re.search(r"mov.* <stats\+0x8>", annotate("cheap").stdout)


def test_a_part_of_a_name_finds_its_function_or_lists_them():
    usual_scene()
    assert ": parse:" in annotate("pars").stdout and ": emit:" in annotate("^e.*t").stdout
    assert "name one: 'lex' (40.00%), 'walk' (25.00%)" in refusal("annotate", "l")


def test_the_source_first():
    sampled_spinner()
    lines = annotate("spin", "--source-first").stdout.split("-----\n")[1]
    assert re.search(r"90.00 : 19 +churn\(round\);", lines)
    assert re.search(r"90.00 : 13 +total", lines)
    assert re.search(r"(?m)^ +: 16 +__attribute__", lines) and "imul" not in lines


def test_an_inlined_function_shows_only_its_own_instructions():
    binary, multiply = sampled_spinner()
    listed = instructions(annotate("churn").stdout)
    assert listed[multiply][0] == "100.00"
    assert address_of(binary, "spin") not in listed


def test_arm64_is_annotated_by_llvm_objdump():
    _, multiply = sampled_spinner(cc="aarch64-linux-gnu-gcc", objdump="aarch64-linux-gnu-objdump",
                                  arch="aarch64")
    for flags in (), ("--objdump", "aarch64-linux-gnu-objdump"):
        text = annotate("spin", *flags).stdout
        assert instructions(text)[multiply][0] == "90.00"
        assert instructions(text)[multiply][1].startswith(("madd", "umaddl"))
        assert re.search(r"b\.ne +[0-9a-f]+ <spin\+0x", text) and HOT_LINE in text
    assert "install llvm" in refusal("annotate", "spin", env={"PATH": "/nonexistent"})


def test_moved_and_edited_sources():
    Path("old/deep").mkdir(parents=True)
    sampled_spinner(Path(shutil.copy(WORKLOADS / "spinner.c", "old/deep")).absolute())
    os.rename("old", "new")
    result = annotate("spin")
    assert "old/deep/spinner.c was not found; use --source-dir" in result.stderr
    assert "imul" in result.stdout and HOT_LINE not in result.stdout

    strip = len(Path("old").absolute().parts) - 1
    for flags in (("--source-dir", "new"), ("--source-dir", "new/deep"),
                  ("--source-map", f"{Path('old').absolute()}=new"),
                  ("--prefix", "new", "--prefix-strip", strip)):
        result = annotate("spin", *flags)
        assert HOT_LINE in result.stdout and result.stderr == ""

    os.utime("new/deep/spinner.c", (time.time() + 5,) * 2)
    profiler("buildid-cache", "--add", "spinner")
    assert "spinner.c is newer than the binary" in annotate("spin", "--source-dir", "new").stderr


def test_source_text_stays_text_and_a_fifo_does_not_block():
    source = Path("spinner.c").absolute()
    source.write_text((WORKLOADS / "spinner.c").read_text().replace("the hot line", "\x1b[2J"))
    sampled_spinner(source)
    assert "/* \\x1b[2J */" in annotate("spin").stdout
    source.unlink()
    os.mkfifo(source)
    assert "was not found" in annotate("spin").stderr


def test_stripped_binaries():
    binary, multiply = sampled_spinner()
    split_off_debug_file(binary, Path("spinner.debug"), link=True)
    assert HOT_LINE in annotate("spin").stdout
    os.unlink("spinner.debug")
    result = annotate()
    assert instructions(result.stdout)[multiply][0] == "90.00"
    assert "has no debug info" in result.stderr
    binary.unlink()
    assert "the code of spinner cannot be read" in refusal("annotate")


def test_script_picks_an_inlined_function_as_report_does():
    sampled_spinner()
    printed = profiler("script", "-G", "-F", "ip,sym", "-S", "churn").stdout
    assert printed.split()[1::2] == ["spin"] * 9


def test_only_stacks_with_the_parent_count():
    usual_scene()
    for parent, count in ("walk", "20"), ("emit", "25"):
        listed = instructions(annotate("-n", "hash", "-p", parent, "-x").stdout)
        assert [share for share, _ in listed.values() if share != "0"] == [count]


def test_which_functions_are_shown():
    usual_scene()

    def shown(*flags):
        return re.findall(r"(?m)^ +: (\w+):$", annotate(*flags).stdout)

    assert shown() == ["hash", "lex", "parse", "walk"]
    assert shown("--percent-limit", 20) == ["hash", "lex"]
    assert shown("-s", "lex", "-d", "named") == ["lex"]
    assert "did you mean 'parse'" in refusal("annotate", "prase")
    assert "has no samples" in refusal("annotate", "lex", "-d", "other")
    assert "one symbol" in refusal("annotate", "lex", "parse")
    assert "No such file" in refusal("annotate", "lex", "--objdump", "./absent")
    assert "printed no instructions" in refusal("annotate", "lex", "--objdump", "true")


def test_every_instruction_of_libc_decodes():
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    start, size = section(libc, ".text")
    run("objcopy", "--only-section=.text", "-O", "binary", libc, "text")
    Path("whole.S").write_text('.globl main\n.type main, @function\nmain: .incbin "text"\n'
                               '.size main, . - main\n.section .note.GNU-stack, "", @progbits\n')
    binary = build(Path("whole.S").absolute(), "-g0", "-pie")
    recording, main = Recording(), address_of(binary, "main")
    recording.mmap(binary, BASE, 1 << 24, build_id=bytes.fromhex(build_id(binary)))
    recording.sample(BASE + main)
    recording.write()
    ours = instructions(annotate("main").stdout)
    theirs = re.findall(r"(?m)^ +(\w+):\t(\S+)",
                        run("objdump", "-dz", "-j.text", "--no-show-raw-insn", libc).stdout)
    assert [address - main + start for address in ours] == [int(at, 16) for at, _ in theirs]
    assert not any("(bad)" in text for _, text in ours.values())
    alike = Counter(text.split()[0] == mnemonic for (_, text), (_, mnemonic) in
                    zip(ours.values(), theirs) if "nop" not in text)
    assert alike[False] < alike[True] / 100
