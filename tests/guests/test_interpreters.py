"""Python's frames where the kernel's verifier is older, where BPF cannot serve, and on arm64."""
import pytest

from harness import stacks

CODE = """if True:
    import time
    def inner():
        while time.process_time() < until:
            for _ in range(2000):
                pass
    def outer():
        sum(inner() or 0 for _ in "x")
    until = time.process_time() + 0.4
    outer()
    print(open("/proc/self/status").read())"""
WHOLE = ["inner", "outer.<locals>.<genexpr>", "outer", "<module>"]


def is_traced_and_read(guest, **options):
    status = guest.profiler("record", "-N", "-F", 100, "--all-user", "-g", "/usr/bin/python3", "-S",
                            "-c", CODE, **options).stdout
    found = [stack[stack.index("inner"):] for stack in stacks("--no-inline") if "inner" in stack]
    assert len(found) >= 10 and all(stack[:4] == WHOLE for stack in found)
    return "TracerPid:\t0\n" not in status


@pytest.mark.on("5.10", "6.1", "arm64")
def test_root_uses_bpf_if_the_kernel_is_new_enough(guest):
    assert is_traced_and_read(guest) == (guest.name == "5.10")


@pytest.mark.on("arm64")
def test_an_ordinary_user_traces(guest):
    guest.set("/proc/sys/kernel/perf_event_paranoid", 2)
    assert is_traced_and_read(guest, user=True)
