"""arm64 stacks are unwound on any host: a cross-compiled binary, and samples made by hand."""
import struct
from pathlib import Path

import pytest

from harness import build, run, stacks

FP, LR, SP, PC, REGISTER_COUNT = 29, 30, 31, 32, 33
STACK = 0xfffff0000000
SIGNATURE = 0x2a << 48
MMAP, SAMPLE, USER, FEATURE_ARCH = 1, 9, 2, 6
IP_TID_REGS_STACK = 0x3003


def record_bytes(kind, body):
    return struct.pack("<IHH", kind, USER, 8 + len(body)) + body


def write_recording(binary, registers, words):
    """A perf.data of one sample. `words` is the stack from its pointer up."""
    path = str(binary).encode()
    values = [{SP: STACK, **registers}.get(number, 0) for number in range(REGISTER_COUNT)]
    size = 8 * len(words)
    data = record_bytes(MMAP, struct.pack("<IIQQQ", 1, 1, 0x400000, 0x1000, 0)
                        + path + bytes(8 - len(path) % 8))
    data += record_bytes(SAMPLE, struct.pack(f"<QIIQ{len(values)}QQ{len(words)}QQ", values[PC],
                                             1, 1, 2, *values, size, *words, size))
    attr = struct.pack("<IIQQQ48xQI36x", 1, 128, 0, 1, IP_TID_REGS_STACK,
                       (1 << REGISTER_COUNT) - 1, size) + bytes(16)
    start = 104 + len(attr)
    header = struct.pack("<8s6Q16xQ24x", b"PERFILE2", 104, len(attr), 104, len(attr), start,
                         len(data), 1 << FEATURE_ARCH)
    features = struct.pack("<QQI8s", start + len(data) + 16, 12, 8, b"aarch64")
    Path("perf.data").write_bytes(header + attr + data + features)


class Program:
    def __init__(self):
        self.binary = build("frames-arm64.S", "-static", "-nostdlib", cc="aarch64-linux-gnu-gcc")
        symbols = run("aarch64-linux-gnu-nm", self.binary).stdout.splitlines()
        self.at = {line.split()[2]: int(line.split()[0], 16) for line in symbols}
        self.in_main = self.at["main"] + 12
        self.main_frame = [0, self.at["_start"] + 4, 0, 0, 0, 0]

    def unwind(self, registers, words):
        write_recording(self.binary, registers, words)
        [stack] = stacks("--no-inline")
        return stack


@pytest.fixture
def program():
    return Program()


def test_a_leaf_returns_through_the_link_register(program):
    assert program.unwind({PC: program.at["leaf"], LR: program.in_main}, program.main_frame) == \
        ["leaf", "main", "_start"]


def test_signed_return_addresses(program):
    registers = {PC: program.at["leaf"], LR: program.at["signing"] + 12}
    assert program.unwind(registers, [program.in_main | SIGNATURE, 0, *program.main_frame]) == \
        ["leaf", "signing", "main", "_start"]


def test_expressions(program):
    registers = {PC: program.at["leaf"], LR: program.at["computed"] + 16}
    assert program.unwind(registers, [program.in_main, STACK + 32, 0, 0, *program.main_frame]) == \
        ["leaf", "computed", "main", "_start"]


def test_frame_records_cross_code_without_cfi(program):
    registers = {PC: program.at["leaf_without_cfi"], LR: program.at["without_cfi"] + 12, FP: STACK}
    assert program.unwind(registers, [STACK + 32, program.in_main, 0, 0, *program.main_frame]) == \
        ["leaf_without_cfi", "without_cfi", "main", "_start"]


def test_a_leaf_without_cfi_that_was_not_called_directly_keeps_its_caller(program):
    registers = {PC: program.at["leaf_without_cfi"], LR: program.in_main, FP: STACK}
    assert program.unwind(registers, program.main_frame) == ["leaf_without_cfi", "main", "_start"]


def test_a_signal_frame(program):
    siginfo_and_ucontext = [0] * ((128 + 184) // 8 + LR)
    main_frame_at = STACK + 8 * (len(siginfo_and_ucontext) + 3)
    words = [*siginfo_and_ucontext, program.in_main, main_frame_at, program.at["signing"],
             *program.main_frame]
    assert program.unwind({PC: program.at["leaf"], LR: program.at["trampoline"]}, words) == \
        ["leaf", "trampoline", "signing", "main", "_start"]


def test_a_short_copy_is_marked(program):
    assert program.unwind({PC: program.at["leaf"], LR: program.in_main}, [0]) == \
        ["leaf", "main", "[truncated]"]
