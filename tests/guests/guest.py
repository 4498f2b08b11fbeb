"""A system booted under qemu, with no network, that runs commands for a test.

It reads the project and a /usr from the host. All that it writes stays in its memory.
"""
import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from harness import PROFILER, ROOT, build, run
from systems import ARM64, SYSTEMS
from terminal import Terminal

PATIENCE = 300
# A guest's clock advances 4 ns with each instruction, so a busy host changes no result.
STEADY_TIME = "-accel", "tcg", "-icount", "shift=2"


class Guest:
    def __init__(self, name, qemu, exchange):
        self.name, self.qemu, self.exchange = name, qemu, exchange
        self.system = SYSTEMS[name]
        self.folder = "/"
        self.undo = []
        self.await_status()

    def await_status(self):
        console, deadline = "", time.monotonic() + PATIENCE
        while not (status := re.search(r"status (\d+)\r?\n", console)):
            ready, _, _ = select.select([self.qemu.stdout], [], [],
                                        max(deadline - time.monotonic(), 0))
            text = os.read(self.qemu.stdout.fileno(), 65536) if ready else b""
            if not text:
                self.qemu.kill()
                raise AssertionError(f"the guest {self.name} stopped answering:\n{console}")
            console += text.decode(errors="replace")
        return int(status[1])

    def shell(self, script, status=0, user=False):
        """Runs a script in the test's folder, as root or as an ordinary user."""
        command = f"HOME=/tmp/user su -p user -c {shlex.quote(script)}" if user else script
        (self.exchange / "command").write_text(f"cd {self.folder} || exit\n{command}\n")
        self.qemu.stdin.write(b"\n")
        code = self.await_status()
        stdout, stderr = ((self.exchange / name).read_text(errors="replace")
                          for name in ("stdout", "stderr"))
        assert status is None or code == status, f"{script} exited with {code}:\n{stderr}"
        return subprocess.CompletedProcess(script, code, stdout, stderr)

    def run(self, *argv, **options):
        return self.shell(shlex.join(map(str, argv)), **options)

    def profiler(self, *argv, **options):
        return self.run("profiler", *argv, **options)

    def put(self, path):
        """Copies a file of the host into the test's folder. Gives its path there."""
        shutil.copy(path, self.exchange / "file")
        self.run("cp", "/exchange/file", Path(path).name)
        return f"{self.folder}/{Path(path).name}"

    def get(self, path):
        """Copies a file of the guest into the host's working folder."""
        (self.exchange / "file").touch()
        self.shell(f"cat {shlex.quote(path)} >/exchange/file")
        return Path(shutil.copy(self.exchange / "file", Path(path).name))

    def build(self, source, *flags, **options):
        """As harness.build(), for the guest's architecture. Gives the path in the guest."""
        return self.put(build(source, *flags, cc=f"{self.system.architecture.triple}-gcc",
                              **options))

    def set(self, path, value):
        """Writes to a file of /proc or /sys. The old value is back for the next test."""
        old = self.shell(f"cat {path} && echo {value} >{path}").stdout.strip()
        self.undo.append(f"echo {old} >{path}")

    def load(self, module):
        self.run("modprobe", module)
        self.undo.append(f"modprobe -r {module}")

    @contextmanager
    def own_folder(self):
        self.folder = self.shell("cd $(mktemp -d) && chmod 777 . && pwd").stdout.strip()
        yield
        folder, self.folder = self.folder, "/"
        steps, self.undo = self.undo, []
        self.shell("\n".join([*reversed(steps), f"rm -r {folder}"]))

    @contextmanager
    def terminal(self, *argv):
        """The profiler in the guest's tmux."""
        session = GuestTerminal(self)
        session.tmux("new-session", "-d", "-x", 100, "-y", 30, "profiler", *argv)
        try:
            yield session
        finally:
            self.run("tmux", "kill-server", status=None)


class GuestTerminal(Terminal):
    def __init__(self, guest):
        self.guest = guest

    def tmux(self, *words):
        return self.guest.run("tmux", "-u", *words).stdout


def make_initramfs(system, folder):
    root = folder / "root"
    shutil.copytree(system.kernel(), root, ignore=shutil.ignore_patterns("vmlinuz"))
    for name in "bin", "dev", "etc", "proc", "root", "sys", "tmp":
        (root / name).mkdir()
    shutil.copy(Path(__file__).with_name("init"), root)
    shutil.copy(system.root() / "usr/bin/busybox", root / "bin")
    shutil.copy(os.environ["ARM64_PROFILER"] if system.architecture == ARM64 else PROFILER,
                root / "bin/profiler")
    for name in "lib64", "lib/terminfo", "lib/ld-linux-aarch64.so.1", \
            f"lib/{system.architecture.triple}":
        (root / name).symlink_to(f"/usr/{name}")
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\nuser:x:1000:\n")
    run("chmod", "-R", "a+rX", root)
    run("cpio", "--create", "--format=newc", "--owner=0:0", "-O", folder / "initramfs", cwd=root,
        input=run("find", ".", cwd=root).stdout)
    return folder / "initramfs"


def shared(tag, path, *options):
    path = str(path).replace(",", ",,")
    return "-virtfs", ",".join(("local", f"path={path}", f"mount_tag={tag}", "security_model=none",
                                "multidevs=remap", *options))


@contextmanager
def boot(name):
    system = SYSTEMS[name]
    with tempfile.TemporaryDirectory() as scratch:
        exchange = Path(scratch, "exchange")
        exchange.mkdir()
        settings = (f"console={system.architecture.console} quiet panic=-1 maxcpus=1 "
                    f'no_timer_check cryptomgr.notests mitigations=off project="{ROOT}"')
        argv = [*system.architecture.qemu, *STEADY_TIME, "-m", "1024", "-smp", str(system.cpus),
                "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
                "-kernel", system.kernel() / "vmlinuz", "-append", settings,
                "-initrd", make_initramfs(system, Path(scratch)),
                *shared("usr", system.root() / "usr", "readonly=on"),
                *shared("project", ROOT, "readonly=on"), *shared("exchange", exchange)]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, bufsize=0) as qemu:
            try:
                yield Guest(name, qemu, exchange)
            finally:
                qemu.kill()
