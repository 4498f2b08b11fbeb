"""A real large binary with full DWARF: the JVM's libjvm.so, which is C++, as Debian builds it."""
import re
from functools import partial

from figures import Failure, Unavailable
from rows_report import FLAT, NAMES_AGREE, Report, self_samples
from workbench import RECORDINGS


def download_jvm(bench, root):
    """Unpacks the packages. Installed, they would change every other profile of Java."""
    default = bench.output([bench.tool("apt-cache"), "depends", "default-jre-headless"])
    release = re.search(r"openjdk-\d+", default)[0]
    unpacked = bench.scratch / "jvm"
    try:
        bench.run(["apt-get", "download", f"{release}-jre-headless", f"{release}-dbg"])
    except Failure as failure:
        raise Unavailable(f"{release}-dbg could not be downloaded") from failure
    for package in bench.scratch.glob("openjdk-*.deb"):
        bench.run(["dpkg", "--extract", package, unpacked])
    # Beside the library, both programs find its debug file by .gnu_debuglink.
    [library] = unpacked.glob("usr/lib/jvm/java-[0-9][0-9]-*/lib/server/libjvm.so")
    build_id = bench.output(bench.profiler("buildid-list", "-i", library)).strip()
    debug_file = unpacked / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    debug_file.rename(library.with_name("libjvm.debuginfo"))
    unpacked.rename(root)


def busy_compiler(bench):
    """A JVM that optimises each method before its first call spends its time in its own C++."""
    root = bench.cache / "jvm"
    if not root.exists():
        download_jvm(bench, root)
    [java] = root.glob("usr/lib/jvm/java-[0-9][0-9]-*/bin/java")
    return [java, "-Xcomp", "-XX:-TieredCompilation", "--describe-module", "java.base"]


RECORDINGS["jvm-dwarf"] = ("-F 2000 --call-graph dwarf,16384", busy_compiler)
# Memory has no limit here, as the inflated DWARF alone is several hundred megabytes.
LINES = Report("source lines of libjvm.so", "jvm-dwarf", f"{FLAT} --dsos libjvm.so --sort srcline",
               4, {0: NAMES_AGREE}, memory_limit=None)
INLINES = Report("stack dumps of the JVM with inlines", "jvm-dwarf", "--sort dso,symbol", 12,
                 {0: NAMES_AGREE}, memory_limit=None)


def with_dwarf(report, bench):
    """Without the debug file the two would agree too, and quickly, on knowing nothing."""
    lines = self_samples(bench, LINES.command(bench, bench.profiler))
    if lines[("[unknown]",)] >= lines.total() / 10:
        raise Failure("the samples in libjvm.so have no source lines")
    yield from report(bench)


ROWS = {"large-srcline": partial(with_dwarf, LINES), "large-inline": partial(with_dwarf, INLINES)}
