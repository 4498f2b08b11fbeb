"""What the guests run: a kernel of Debian's, and the programs in a /usr of its architecture.

Run as a program, this downloads the kernels of the guests that it is given. Given none, it prints
the arm64 root, which is also the sysroot of the cross-build.
"""
import os
import platform
import re
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from debian import TOOLS, Release, cached, contents, output

OWN_SUITE = platform.freedesktop_os_release()["VERSION_CODENAME"]

# What reaches the host's folders, and what tests load; each with what it needs on any kernel.
MODULES = r"virtio(_ring|_pci.*)?|9p|9pnet(_virtio)?|netfs|fscache|brd|zram|zsmalloc|lz[4o].*|842.*"

# Beside the profiler's libraries. x86-64 guests have the host's programs instead.
ARM64_PROGRAMS = ["busybox-static", "libc6-dev", "libc-bin", "libstdc++6", "binutils", "tmux",
                  "ncurses-base", "python3"]


@dataclass(frozen=True)
class Architecture:
    name: str
    triple: str
    console: str
    qemu: tuple


# Without rdrand, the first reader of random numbers waits for entropy.
X86_64 = Architecture("amd64", "x86_64-linux-gnu", "ttyS0",
                      ("qemu-system-x86_64", "-cpu", "qemu64,+rdrand"))
ARM64 = Architecture("arm64", "aarch64-linux-gnu", "ttyAMA0",
                     ("qemu-system-aarch64", "-M", "virt,gic-version=3",
                      "-cpu", "max,pauth-impdef=on,sve=off"))


@dataclass(frozen=True)
class System:
    suite: str
    architecture: Architecture
    flavour: str
    cpus: int = 1  # all but one are offline until a test wants them

    def kernel(self):
        """A folder with vmlinuz and lib/modules."""
        return cached(f"linux-{self.suite}-{self.flavour}", MODULES, self.unpack_kernel)

    def unpack_kernel(self, folder):
        release = Release(self.suite, self.architecture.name)
        with release.download([f"linux-image-{self.flavour}"],
                              only=r"linux-(image|binary|modules)-\d") as packages:
            for package in packages:
                with contents(package) as stream, tarfile.open(mode="r|", fileobj=stream) as files:
                    for file in files:
                        if file.isfile() and (place := place_in_kernel(file.name)):
                            (folder / place).parent.mkdir(parents=True, exist_ok=True)
                            (folder / place).write_bytes(files.extractfile(file).read())
        [modules] = (folder / "lib/modules").iterdir()
        output("busybox", "depmod", "-b", folder, modules.name)

    def root(self):
        return arm64_root() if self.architecture == ARM64 else Path("/")


SYSTEMS = {
    "5.10": System("bullseye", X86_64, "amd64"),
    "6.1": System("bookworm", X86_64, "amd64"),
    "newest": System("sid", X86_64, "amd64"),
    "arm64": System("bookworm", ARM64, "arm64", cpus=16),
    "arm64-16k": System("trixie", ARM64, "arm64-16k"),
}


def place_in_kernel(path):
    if Path(path).name.startswith("vmlinuz"):
        return "vmlinuz"
    module = re.search(rf"lib/modules/.*/({MODULES})\.ko(\.xz)?$", path)
    return module and module[0]


def arm64_root():
    packages = output(TOOLS / "packages", "list", "libraries").split() + ARM64_PROGRAMS

    def fill(root):
        for folder in "bin", "sbin", "lib":
            (root / "usr" / folder).mkdir(parents=True)
            (root / folder).symlink_to(f"usr/{folder}")
        with Release(OWN_SUITE, "arm64").download(packages) as files:
            for file in files:
                with contents(file) as stream:
                    output("tar", "-x", "--keep-directory-symlink", "--exclude=./usr/share/doc",
                           "--exclude=./usr/share/locale", "-C", root, stdin=stream)
        make_links_relative(root)

    return cached(f"root-{OWN_SUITE}-arm64", packages, fill)


def make_links_relative(root):
    """The linker would follow a link such as libz.so -> /lib/... into the host's own files."""
    for link in list(root.glob("usr/lib/*/*.so")):
        if link.is_symlink() and link.readlink().is_absolute():
            target = root / link.readlink().relative_to("/")
            link.unlink()
            link.symlink_to(os.path.relpath(target.resolve(), link.parent.resolve()))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        SYSTEMS[name].kernel()
    if not sys.argv[1:]:
        print(arm64_root())
