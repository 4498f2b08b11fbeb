"""What a user gets from a package or a clone, once the source is gone."""
import os
import re
import shutil
from pathlib import Path

import pytest

from binaries import needs_namespaces
from harness import PROFILER, ROOT, build, profiler, run, written
from recording import NOBODY, ordinary_user
from terminal import Terminal

COMMANDS = profiler("--list-cmds").stdout.split()
LIBRARIES = [row.split() for row in (ROOT / "tools/libraries.txt").read_text().splitlines()
             if row[:1].isalpha()]
# The make that runs the tests must not pass its own settings on.
OWN_ENVIRONMENT = {name: value for name, value in os.environ.items()
                   if name not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "SANITIZE")}


def make(folder, *words):
    return run("make", "-C", folder, "CFLAGS=-O0", *words, env=OWN_ENVIRONMENT, timeout=600)


def files_under(folder):
    return sorted(path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())


def assert_it_works(program):
    library = build(ROOT / "examples/words.c", "-shared", "-fPIC")
    run(program, "record", "-g", build(ROOT / "examples/demo.c"), library)
    assert "find" in run(program, "report", "--stdio").stdout
    run(program, "export", "-o", "page.html")
    assert "class FlameView" in Path("page.html").read_text()
    Path("twice.c").write_text("int twice(int n) { return 2 * n; } int main() { twice(21); }")
    traced = build(Path("twice.c").absolute(), "-O0", "-pg")
    assert "twice(21) = 42;" in run(program, "calls", "-a", traced).stdout


def assert_it_builds_without_extras(clone):
    make(clone, *(f"NO_{row[3]}=1" for row in LIBRARIES if row[3] != "-"))
    bare = clone / "profiler"
    assert "slang" not in run("ldd", bare).stdout
    assert_it_works(bare)
    assert "built without the TUI" in run(bare, "report", "--tui", status=1).stderr


# One test, because the clone takes long to build.
@pytest.mark.extended
def test_installing_from_a_clone_and_from_a_package(tmp_path):
    run("git", "-c", f"safe.directory={ROOT}", "clone", ROOT.as_uri(), "clone")
    make("clone", "install", f"prefix={tmp_path}/local")
    make("clone", "install", f"DESTDIR={tmp_path}/staged area")
    assert files_under("staged area/usr/local") == files_under("local")
    make("clone", "uninstall", f"DESTDIR={tmp_path}/staged area")
    assert files_under("staged area") == []

    said = make("clone", "install", f"prefix={tmp_path}/plain", "LOWDOWN=absent").stderr
    assert "No man pages" in said and Path("plain/share/doc/profiler/profiler-record.md").exists()
    make("clone", "uninstall", f"prefix={tmp_path}/plain")
    assert files_under("plain") == []

    make("clone", "deb", "dist")
    [package], [tarball] = Path("clone/build").glob("*.deb"), Path("clone/build").glob("*.tar.gz")
    assert re.search(r"^profiler-[\d.]+/Makefile$", run("tar", "tf", tarball).stdout, re.M)
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(library in depends for library in ("libdw1", "libslang2", "libzydis", "libtracefs1"))
    run("dpkg-deb", "--extract", package, "unpacked")
    assert_it_builds_without_extras(tmp_path / "clone")
    shutil.rmtree("clone")

    for command in COMMANDS:
        page = Path(f"local/share/man/man1/profiler-{command}.1")
        assert f"profiler-{command}" in page.read_text()
    assert Path("unpacked/usr/share/man/man1/profiler.1.gz").exists()
    assert_it_works(tmp_path / "local/bin/profiler")
    assert_it_works(tmp_path / "unpacked/usr/bin/profiler")


@pytest.mark.parametrize("distribution, package", [
    ("ID=debian", "libdw-dev"), ("ID=ubuntu\nID_LIKE=debian", "libdw-dev"),
    ('ID="rocky"\nID_LIKE="rhel centos fedora"', "elfutils-devel"), ("ID=alpine", "elfutils-dev"),
    ("ID=unheard-of", "libdw")])
def test_make_names_the_missing_packages(distribution, package, tmp_path):
    environment = {**OWN_ENVIRONMENT, "OS_RELEASE": str(written("os-release", distribution))}
    said = run("make", "-C", ROOT, f"BUILD={tmp_path}", f"PROGRAM={tmp_path}/profiler",
               "CPPFLAGS=-nostdinc", env=environment, status=2).stderr
    assert package in re.search("Missing packages: (.*)", said)[1].split()


@needs_namespaces
@pytest.mark.parametrize("paranoia, through_sudo", [(2, []), (3, ["./profiler", "chown"])])
def test_the_demo_asks_for_root_only_where_it_must(paranoia, through_sudo):
    with ordinary_user():
        written("paranoia", f"{paranoia}\n")
        written("sudo", '#!/bin/sh\necho "$1" >>asked; exec "$@"\n').chmod(0o755)
        written("asked", "").chmod(0o666)
        shutil.copy(ROOT / "examples/record", ".")
        run("unshare", "--mount", "sh", "-ec",
            "mount --bind paranoia /proc/sys/kernel/perf_event_paranoid; PATH=$PWD:$PATH "
            f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups ./record ./profiler true")
        assert Path("asked").read_text().split() == through_sudo
        assert Path("perf.data").stat().st_uid == NOBODY


def test_the_install_page_names_every_package():
    words = set(re.findall(r"[\w+.-]+", (ROOT / "Documentation/install.md").read_text()))
    assert {package for row in LIBRARIES for package in row[5:]} - {"-"} <= words
    assert {f"NO_{row[3]}" for row in LIBRARIES if row[3] != "-"} <= words


def undocumented(command, page):
    """The options of a command that have no entry in its page, or in the page it refers to."""
    shared = (ROOT / "Documentation/profiler.md").read_text() if "profiler(1)" in page else ""
    terms = "".join(re.findall(r"^((?:[`*].*\n)+): ", page + shared, re.M))
    listed = profiler(command, "--help").stdout.split("Accepted for perf's sake")[0]
    lines = re.findall(r"^ {2,6}-.*", listed, re.M)
    options = {re.match(r" +(?:-\w, )?(-[\w-]+)", line)[1] for line in lines}
    assert "--help" in options and max(map(len, listed.splitlines())) <= 100
    return options - {"-h", "--help", "--help-all", *re.findall(r"(?<![\w-])-[\w-]+", terms)}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_option(command):
    page = (ROOT / f"Documentation/profiler-{command}.md").read_text()
    assert undocumented(command, page) == set()


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("Documentation/*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            anchors = {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}
            assert anchor in anchors, f"{page.name}: {name}#{anchor}"


def test_the_manual_sums_up_each_command_as_the_help_does():
    summaries = dict(re.findall(r"^  (\S+) +(.*)", profiler("--help").stdout, re.M))
    assert set(summaries) == set(COMMANDS)
    for command, summary in summaries.items():
        assert f"| `{command}` | {summary} |" in (ROOT / "Documentation/profiler.md").read_text()
        page = (ROOT / f"Documentation/profiler-{command}.md").read_text()
        assert f"\nprofiler-{command} - {summary[0].lower()}{summary[1:]}\n" in page


@pytest.mark.parametrize("option", ["--freq", "-g"])
def test_a_mention_of_an_option_is_no_entry(option):
    page = (ROOT / "Documentation/profiler-record.md").read_text()
    without = re.sub(rf"`{option}\b", "`", page) + f"\nTry `{option}`.\n"
    assert undocumented("record", without) - undocumented("record", page) == {option}


def test_bash_completes_commands_and_options():
    def complete(*words):
        script = ('. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _profiler "$1"; '
                  'echo "${COMPREPLY[*]}"')
        return run("bash", "-c", script, "-", ROOT / "packaging/completion.bash", PROFILER,
                   *words).stdout.split()

    assert complete("re") == ["record", "report"]
    assert complete("report", "--no-ch") == ["--no-children"]


def test_zsh_completes_commands_and_options(tmp_path):
    Path("_profiler").write_text((ROOT / "packaging/completion.zsh").read_text())
    Path("profiler").symlink_to(PROFILER)
    Path(".zshrc").write_text(f"fpath+=({tmp_path}); path+=({tmp_path}); PS1='ready> '\n"
                              "autoload compinit; compinit -u -D\n")
    shell = Terminal("socket")
    shell.tmux("new-session", "-d", "zsh", "-i")
    try:
        shell.shows("ready>")
        shell.press("profiler rep", "Tab", "--hier", "Tab").shows("profiler report --hierarchy")
    finally:
        shell.tmux("kill-server")


def test_the_tutorial_word_for_word():
    shutil.copytree(ROOT / "examples", "examples")
    Path("profiler").symlink_to(PROFILER)
    steps = re.findall(r"```sh\n(.*?)```", (ROOT / "Documentation/cpu.md").read_text(), re.S)
    shown = run("sh", "-e", "-c", "".join(steps), input="").stdout
    assert re.search(r"Hottest lines of find\s+[\d.]+ words.c:\d+ +while \(\*link", shown)
    assert re.search(r" 0\.\d+ +\* +libwords.so +\[\.\] find", shown)
    assert "count_words" in Path("build/tutorial/profile.html").read_text()
