"""Names in the kernel, its modules and its guests, from made-up recordings."""
import shutil
from pathlib import Path

import pytest

from binaries import address_of, build_id, complaints, named
from harness import build, profiler, report_rows, run, shares, written
from perfdata import GUEST_KERNEL, KERNEL, Recording

LINKED, MOVED, MODULE = 0xffffffff81000000, 0xffffffff9a200000, 0xffffffffc0400000
RELEASE = "6.1.0-made-up"
KALLSYMS = f"""0000000000000000 A fixed_percpu_data
{LINKED:x} T _text
{LINKED + 0x0f0:x} T __pfx_schedule
{LINKED + 0x100:x} t __internal_schedule
{LINKED + 0x100:x} T schedule
{LINKED + 0x200:x} t finish_switch
{LINKED + 0x300:x} D jiffies
{MODULE + 0x5000:x} t transmit\t[net_card]
{MODULE + 0x5040:x} t complain\t[net_card]
"""


def kernel_recording(kernel_id=b"\x11" * 20, start=MOVED):
    recording = Recording(build_ids=[("[kernel.kallsyms]", kernel_id, KERNEL)])
    recording.features[4] = recording.string(RELEASE)
    recording.mmap("[kernel.kallsyms]_text", start, 0x1000000 if start else 0, start, -1, KERNEL)
    return recording


def sample(recording, *addresses, mode=KERNEL):
    for address in addresses:
        recording.sample(address, chain=[], mode=mode)
    recording.write()


def rows(*flags):
    return {row.keys for row in report_rows("dso,symbol", *flags)}


@pytest.mark.parametrize("newline", ["\n", " \r\n"])
def test_kallsyms_of_another_boot_is_relocated(newline):
    Path("kallsyms").write_text(KALLSYMS.replace("\n", newline))
    sample(kernel_recording(), MOVED + 0x110, MOVED + 0x2f0)
    assert named("--kallsyms", "kallsyms") == {"schedule", "finish_switch"}
    assert named() == set()
    assert "that kernel is not running here; use --kallsyms or --vmlinux" in complaints()


@pytest.mark.parametrize("order", [sorted, lambda lines: sorted(lines, key=lambda it: it[::-1])])
def test_a_long_list_names_each_address_in_whatever_order(order):
    """Each function has padding before it, and is followed by data and by a weaker name."""
    starts = range(0x100, 0x20000, 0x100)
    Path("kallsyms").write_text("\n".join(order([f"{LINKED:x} T _text", *(
        f"{LINKED + start + offset:x} {kind} {name}{start}" for start in starts
        for offset, kind, name in [(-16, "T", "__pfx_"), (0, "T", "f"), (0, "t", "__alias"),
                                   (64, "D", "data")])])))
    sample(kernel_recording(), *(MOVED + start + offset for start in starts for offset in (0, 255)))
    lines = profiler("script", "-F", "ip,sym", "--kallsyms", "kallsyms").stdout.split()
    assert lines[1::2] == [f"f{start}" for start in starts for _ in range(2)]


def test_a_list_that_cannot_be_relocated_is_marked():
    Path("kallsyms").write_text(KALLSYMS.replace(" _text", " other"))
    sample(kernel_recording(start=LINKED), LINKED + 0x110)
    assert named("--kallsyms", "kallsyms") == {"schedule"}
    assert "lacks the kernel's start" in complaints("--kallsyms", "kallsyms")


def test_kallsyms_is_found_in_the_cache():
    entry = Path("cache/.build-id/11/" + "11" * 19)
    entry.mkdir(parents=True)
    (entry / "kallsyms").write_text(KALLSYMS)
    sample(kernel_recording(), MOVED + 0x110)
    assert named() == {"schedule"}

    sample(kernel_recording(start=0), LINKED + 0x110)
    assert named() == set()
    assert "hidden from the recorder" in complaints()


def test_hidden_addresses_are_explained():
    Path("kallsyms").write_text("0000000000000000 T _text\n0000000000000000 T schedule\n")
    sample(kernel_recording(), MOVED + 0x110)
    assert "kernel.kptr_restrict" in complaints("--kallsyms", "kallsyms")
    assert "not in the format of /proc/kallsyms" in complaints("--kallsyms", __file__)


def vmlinux(*flags):
    return build("named.c", "-static", "-nostdlib", "-mcmodel=kernel", "-fno-pie", "-Wl,-e,main",
                 f"-Wl,--build-id,-Ttext={LINKED:#x},--defsym=_text={LINKED:#x}", *flags,
                 output="vmlinux")


def test_vmlinux_gives_names_lines_and_code():
    image = vmlinux()
    sample(kernel_recording(bytes.fromhex(build_id(image))),
           address_of(image, "walk") - LINKED + MOVED)
    assert named("--vmlinux", image) == {"walk"}
    assert list(shares("srcfile", "--vmlinux", image)) == ["named.c"]
    assert f"100.00 :   {address_of(image, 'walk'):x}:" in profiler("annotate", "-k", image).stdout

    Path("root/usr/lib/debug/boot").mkdir(parents=True)
    shutil.copy(image, f"root/usr/lib/debug/boot/vmlinux-{RELEASE}")
    assert named("--symfs", "root") == {"walk"}
    assert named("--symfs", "root", "--ignore-vmlinux") == set()

    assert named("--vmlinux", vmlinux("-O0")) == set()
    assert "is not the kernel that ran" in complaints("--vmlinux", image)
    assert "perf.data cannot be used: not an ELF file" in complaints("--vmlinux", "perf.data")


def module_recording(path, module_id=None):
    recording = kernel_recording()
    if module_id:
        recording.build_ids.append((path, module_id, KERNEL))
    recording.mmap(path, MODULE, 0x4000, 0, -1, KERNEL)
    sample(recording, MODULE + 4, MODULE + 0x44)


IN_MODULE = {("[net_card]", "[k] transmit"), ("[net_card]", "[k] complain")}


@pytest.mark.parametrize("compressor", [None, "gzip", "xz", "zstd"])
@pytest.mark.parametrize("recorded", [f"/lib/modules/{RELEASE}/net/net-card.ko", "[net_card]"])
def test_a_module_is_laid_out_as_the_kernel_does(compressor, recorded):
    module = Path(f"root/lib/modules/{RELEASE}/net/net-card.ko")
    module.parent.mkdir(parents=True)
    run("ld", "-r", "--build-id", "--unique=.text.*", "-o", module, build("module.c", "-c"))
    module_id = bytes.fromhex(build_id(module))
    if compressor:
        run(compressor, *["--rm"] * (compressor == "zstd"), module)
    module_recording(recorded, module_id)
    assert rows("--symfs", "root") == IN_MODULE
    assert set(shares("srcline", "--symfs", "root")) == {"module.c:9", "module.c:11"}

    module_recording(recorded, b"\x22" * 20)
    assert named("--symfs", "root") == set()
    assert "not the one that ran" in complaints("--symfs", "root")


@pytest.mark.parametrize("loaded", ["kernel", "updates"])
def test_each_module_of_a_name_is_tried(loaded):
    modules = {folder: Path(f"root/lib/modules/{RELEASE}/{folder}/net-card.ko")
               for folder in ("kernel", "updates")}
    for folder, module in modules.items():
        module.parent.mkdir(parents=True)
        run("ld", "-r", f"--build-id=0x{folder.encode().hex():0<40}", "--unique=.text.*", "-o",
            module, build("module.c", "-c"))
    module_recording("[net_card]", bytes.fromhex(build_id(modules[loaded])))
    assert rows("--symfs", "root") == IN_MODULE


def test_a_module_whose_plt_grew_is_placed_by_its_list():
    module = Path(f"root/lib/modules/{RELEASE}/net-card.ko")
    module.parent.mkdir(parents=True)
    plt = build(written("plt.S", '.section .plt, "ax"\n.byte 0\n'), "-c")
    written("order", "SECTIONS { .plt 0 : { *(.plt) } .text 0 : { *(.text) } }")
    run("ld", "-r", "-T", "order", "--build-id", "--unique=.text.*", "-o", module, plt,
        build("module.c", "-c", output="module.o"))
    recording = kernel_recording()
    recording.build_ids.append(("[net_card]", bytes.fromhex(build_id(module)), KERNEL))
    recording.mmap("[net_card]", MODULE, 0x4000, 0, -1, KERNEL)
    sample(recording, MODULE + 0x1304, MODULE + 0x1384)
    assert named("--symfs", "root") == set()
    assert "moved its code while loading it" in complaints("--symfs", "root")

    written("kallsyms", f"{MODULE + 0x1300:x} t $x\t[net_card]\n"
                        f"{MODULE + 0x1300:x} t transmit\t[net_card]\n"
                        f"{MODULE + 0x1380:x} t complain\t[net_card]\n")
    flags = "--symfs", "root", "--kallsyms", "kallsyms"
    assert rows(*flags) == IN_MODULE
    assert set(shares("srcline", *flags)) == {"module.c:9", "module.c:11"}


def test_a_kernel_probe_on_arm64_is_one_and_counts_from_stext():
    image = build(written("read.c", "long vfs_read(long count) { return count + 1; }\n"),
                  "-static", "-nostdlib", "-fpatchable-function-entry=2",
                  "-Wl,-e0,-Ttext=0x110000,--defsym=_text=0x100000,--defsym=_stext=0x110000",
                  cc="aarch64-linux-gnu-gcc", output="vmlinux")
    start = address_of(image, "vfs_read") - 0x110000
    # gcc 12's debug info begins the function after its two no-ops, and gcc 14's before them.
    assert profiler("probe", "-k", image, "-D", "vfs_read count").stdout in [
        f"p:probe/vfs_read _stext+{start + skipped} count=%x0:s64\n" for skipped in (0, 8)]
    assert profiler("probe", "-k", image, "-D", "vfs_read%return").stdout == \
        f"r:probe/vfs_read__return _stext+{start}\n"


@pytest.mark.parametrize("order", [1, -1])
def test_a_module_whose_size_counts_its_data_swallows_no_other(order):
    written("kallsyms", f"{KALLSYMS}{MODULE:x} t fetch\t[big]\n")
    recording = kernel_recording()
    for name, start in [("[net_card]", MODULE + 0x5000), ("[big]", MODULE)][::order]:
        recording.mmap(name, start, 0x90000, 0, -1, KERNEL, time=0)
    sample(recording, MODULE + 4, MODULE + 0x5004)
    assert rows("--kallsyms", "kallsyms") == {("[big]", "[k] fetch"),
                                              ("[net_card]", "[k] transmit")}


def test_a_module_in_kallsyms():
    Path("kallsyms").write_text(KALLSYMS)
    module_recording("[net_card]")
    assert rows("--kallsyms", "kallsyms") == IN_MODULE


@pytest.mark.parametrize("flags", [
    ("--guestkallsyms", "guests/100/proc/kallsyms", "--guestmodules", "guests/100/proc/modules"),
    ("--guestmount", "guests")])
def test_guest_samples(flags):
    Path("guests/100/proc").mkdir(parents=True)
    Path("guests/100/proc/kallsyms").write_text(KALLSYMS)
    Path("guests/100/proc/modules").write_text(f"net_card 16384 0 - Live {MODULE + 0x5000:#x}\n")
    sample(kernel_recording(), LINKED + 0x110, MODULE + 0x5044, mode=GUEST_KERNEL)
    assert rows(*flags) == {("[guest.kernel.kallsyms]", "[g] schedule"),
                            ("[net_card]", "[g] complain")}
    assert named("--kallsyms", "guests/100/proc/kallsyms") == set()


def test_a_guest_vmlinux():
    image = vmlinux()
    sample(kernel_recording(), address_of(image, "emit"), mode=GUEST_KERNEL)
    assert rows("--guestvmlinux", image) == {("[guest.kernel.kallsyms]", "[g] emit")}


def test_a_list_that_cannot_be_read_is_explained():
    sample(kernel_recording(), MOVED + 0x110)
    with open("huge", "w") as file:
        file.truncate(300 << 20)
    assert "huge: larger than the limit" in complaints("--kallsyms", "huge")
