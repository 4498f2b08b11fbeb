"""Packages of any Debian release and architecture, unpacked in the tests' cache.

They come from the archive that this machine's apt uses. Nothing is installed: each download has an
apt state of its own, in which no package is present.
"""
import fcntl
import hashlib
import re
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
TOOLS = Path(__file__).resolve().parents[2] / "tools"


def output(*argv, **options):
    return subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


CACHE = Path(output(TOOLS / "fetch", "cache").strip())


def archive():
    """The first of this machine's package sources that is Debian's main archive."""
    sources = output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    assert sources, "apt knows no Debian archive; run 'apt-get update'"
    return sources.split()[0]


def cached(name, recipe, fill):
    """A folder that `fill` has filled. It is made anew only when `recipe` changes."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                whole = Path(scratch, "whole")
                whole.mkdir()
                fill(whole)
                whole.rename(folder)
    return folder


@dataclass(frozen=True)
class Release:
    suite: str
    architecture: str

    @contextmanager
    def download(self, packages, only="."):
        """The files of `packages` and of all that they depend on, if its name matches `only`."""
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            apt = self.private_apt(Path(scratch))
            output(*apt, "update", "--error-on=any")
            plan = output(*apt, "install", "--simulate", "--no-install-recommends", *packages)
            names = re.findall(r"^Inst (\S+)", plan, re.M)
            output(*apt, "download", *(name for name in names if re.match(only, name)), cwd=scratch)
            yield sorted(Path(scratch).glob("*.deb"))

    def private_apt(self, state):
        for folder in "lists/partial", "archives/partial", "empty":
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            f"deb [signed-by={KEYRING}] {archive()} {self.suite} main\n")
        settings = {"Dir::State": state, "Dir::State::status": state / "status",
                    "Dir::Cache": state, "Dir::Etc::sourcelist": state / "sources.list",
                    "Dir::Etc::sourceparts": state / "empty",
                    "APT::Architecture": self.architecture,
                    "APT::Architectures": self.architecture, "Acquire::Languages": "none",
                    "Acquire::Retries": 3, "APT::Sandbox::User": "root"}
        return ["apt-get", "-q", *(f"-o{name}={value}" for name, value in settings.items())]


@contextmanager
def contents(package):
    """A stream of the package's files, in tar's format."""
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as dpkg:
        yield dpkg.stdout
        dpkg.stdout.read()
    assert dpkg.returncode == 0, f"cannot unpack {package}"
