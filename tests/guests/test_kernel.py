"""The kernel's own code: its image, modules and BPF programs, and probes in them."""
import re
from bisect import bisect
from itertools import takewhile

import pytest

from harness import report_rows, shares, stacks

RECORD = "record", "-F", 500
WRITE_DISKS = ("modprobe zram; echo 16M >/sys/block/zram0/disksize; "
               "dd if=/dev/zero of=/dev/ram0 bs=64k count=200 oflag=direct; "
               "dd if=/bin/profiler of=/dev/zram0 bs=4k count=200 oflag=direct")


@pytest.mark.on("5.10", "newest", "arm64")
def test_the_image_has_names_and_code(guest):
    guest.profiler(*RECORD, "-g", guest.build("guest-work.c"), "random")
    top = report_rows("dso,symbol")[0]
    assert top.keys[0] == "[kernel.kallsyms]" and "chacha" in top.keys[1], top
    assert sum("vfs_read" in stack and "read_random" in stack for stack in stacks()) > 20
    assert guest.shell("find /root/.debug -name kallsyms -size +1000k").stdout
    # With no vmlinux, the code comes from /proc/kcore.
    listing = guest.profiler("annotate", "--stdio", top.keys[1][4:]).stdout
    assert re.search(r"\b(xor|eor)\b", listing)


def check_frames_in_modules(guest, listed):
    """Each frame outside the image must be called what the kernel calls that address."""
    starts, seen = sorted(listed), set()
    is_arm64 = guest.shell("uname -m").stdout.strip() == "aarch64"
    for stack in guest.profiler("script", "-F", "ip,sym,dso").stdout.split("\n\n"):
        lines = re.findall(r"(?m)^\s+([0-9a-f]+) (\S+) \((\S+)\)$", stack)
        frames = takewhile(lambda line: int(line[0], 16) >> 63, lines)
        # The code that sets a module up is freed afterwards, with its names.
        if "do_one_initcall" in stack:
            continue
        for depth, (address, name, module) in enumerate(frames):
            # On arm64 a module calls the kernel through stubs that the kernel does not list.
            if not depth and name == "[unknown]" and module != "[kernel.kallsyms]" and is_arm64:
                continue
            if module != "[kernel.kallsyms]" or name == "[unknown]":
                within_call = int(address, 16) - (depth > 0)
                start = starts[bisect(starts, within_call) - 1]
                assert (name.split(".")[0], module) in listed[start], stack
                seen.add(module)
    assert {"[brd]", "[zram]"} <= seen


@pytest.mark.on("6.1", "newest", "arm64", "arm64-16k")
def test_modules_loaded_before_and_while_recording(guest):
    guest.load("brd")
    guest.undo.append("modprobe -r zram")
    guest.profiler("record", "-F", 2000, "-a", "--all-kernel", "--call-graph", "fp",
                   "sh", "-c", WRITE_DISKS)
    listed = {}
    for address, name, module in re.findall(r"(?m)^(\w+) [tT] ([^$\s]+)\t(\S+)",
                                            guest.shell("tail -n 5000 /proc/kallsyms").stdout):
        listed.setdefault(int(address, 16), set()).add((name.split(".")[0], module))
    check_frames_in_modules(guest, listed)

    # Without their files, modules are named from the lists that were cached.
    guest.shell("cd /root/.debug && rm *brd*/*/elf *zram*/*/elf && mv /lib/modules /lib/hidden")
    guest.undo.append("mv /lib/hidden /lib/modules")
    check_frames_in_modules(guest, listed)


@pytest.mark.on("5.10", "newest")
@pytest.mark.parametrize("loaded", ["before", "during"])
def test_bpf_programs_have_names(guest, loaded):
    program = guest.build("guest-work.c")
    guest.run(*[program, "with-bpf"] * (loaded == "before"), "profiler", *RECORD, program, "bpf")
    name, percent = next(iter(shares("symbol").items()))
    assert re.fullmatch("bpf_prog_[0-9a-f]{16}_multiply", name) and percent > 30


@pytest.mark.on("newest", "arm64")
def test_kernel_probes(guest):
    guest.load("brd")
    guest.undo.append("profiler probe -d '*'")
    guest.profiler("probe", "ksys_sync")
    guest.shell("profiler probe -m $(find /lib/modules -name 'brd.ko*') brd_submit_bio")
    guest.profiler("record", "-e", "probe:*", "sh", "-c", "echo >/dev/ram0; sync; sync")
    events = guest.profiler("script", "-F", "event").stdout.split()
    assert events.count("probe:ksys_sync:") == 2 and "probe:brd_submit_bio:" in events
