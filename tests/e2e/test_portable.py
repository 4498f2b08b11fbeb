"""The portable build, in a root that has none of its libraries and no glibc."""
import os
import shutil
from pathlib import Path

import pytest

from harness import PROFILER, ROOT, build, needs_root, run, written

pytestmark = [pytest.mark.extended, needs_root]

PLACE = "/any: where"
UNPACKED = f"{PLACE}/profiler-portable/bin/profiler"
SOURCE = """volatile long sum;
void größe(void) { for (long i = 0; i < 100000000; i++) sum += i; }
int main(void) { größe(); return 0; }
"""


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    run("make", "-C", ROOT, "portable", "--old-file=all", f"BUILD={folder}", f"PROGRAM={PROFILER}",
        env={"PATH": os.environ["PATH"]})
    return folder / "profiler-portable.tar.gz"


@pytest.fixture(autouse=True)
def bare_root(tarball, own_directory):
    for folder in PLACE, "/proc", "/sys", "/dev", "/lib", "/tmp":
        os.makedirs(f"root{folder}")
    run("tar", "-xf", tarball, "-C", f"root{PLACE}")
    written("work.c", SOURCE)


def inside(*argv, **options):
    script = ('for folder in /proc /sys /dev; do mount --rbind $folder root$folder; done; '
              'exec env -i "$(command -v chroot)" root "$@"')
    return run("unshare", "--mount", "sh", "-ec", script, "-", *argv, **options)


def musl_program(*flags):
    [linker] = Path("/lib").glob("ld-musl-*.so.1")
    shutil.copy(linker, "root/lib")
    build(Path("work.c").absolute(), "-fno-inline", *flags, cc="musl-gcc", output="root/work")


def test_it_records_and_reports_with_source_lines():
    musl_program()
    os.symlink(UNPACKED, "root/link")
    inside(UNPACKED, "record", "-g", "-e", "cpu-clock:u", "/work")
    report = inside("/link", "report", "-q", "--no-children", "--sort", "symbol,srcline").stdout
    assert report.split()[1:4] == ["[.]", "größe", "work.c:2"] and "main" in report


def test_the_command_inherits_nothing_from_the_launcher():
    written("work.c", "extern char **environ; int main(void) { return *environ ? 9 : 7; }")
    musl_program()
    inside(UNPACKED, "stat", "-e", "task-clock", "/work", status=7)


def test_calls_refuses_a_program_of_another_libc():
    musl_program("-fpatchable-function-entry=5")
    assert "glibc" in inside(UNPACKED, "calls", "/work", status=1).stderr


def test_calls_traces_a_program_of_glibc():
    program = build(Path("work.c").absolute(), "-O0", "-pg")
    assert "größe();" in run(f"root{UNPACKED}", "calls", program).stdout


def test_the_heap_agent_works_with_the_programs_own_libc():
    program = build(written("grab.c", "void *malloc(unsigned long), *volatile kept;\n"
                                      "int main(void) { kept = malloc(1 << 24); }"))
    run(f"root{UNPACKED}", "record", "--heap", program)
    assert "main" in run(f"root{UNPACKED}", "report", "--stdio").stdout


def test_the_heap_agent_keeps_no_program_from_starting():
    musl_program()
    assert "another libc" in inside(UNPACKED, "record", "--heap", "/work").stderr
