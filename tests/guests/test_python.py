"""A real program: Debian's Python, which is stripped, compressing with zlib."""
import pytest

from harness import report_rows, stacks, written

PROGRAM = """import time, zlib
def pack(data):
    return zlib.compress(data, 9)
def main():
    data, end = open("/bin/busybox", "rb").read(20000), time.process_time() + 0.3
    while time.process_time() < end:
        pack(data)
main()
"""


@pytest.mark.on("5.10", "arm64")
def test_python_has_its_own_frames_and_the_native_ones(guest):
    """Linux 5.10 is too old for our BPF program, so there a tracer reads the frames."""
    guest.profiler("record", "-g", "-F", 500, "--all-user", "python3", "-S",
                   guest.put(written("pack.py", PROGRAM)))
    assert report_rows("dso")[0].keys[0].startswith("libz.so.1")

    in_zlib = [stack for stack in stacks() if "deflate" in stack]
    assert len(in_zlib) >= 50
    for stack in in_zlib:
        assert stack[stack.index("pack"):][:3] == ["pack", "main", "<module>"], stack

    for stack in stacks("--no-language-frames"):
        assert "deflate" not in stack or {"_PyEval_EvalFrameDefault", "_start"} <= set(stack), stack
