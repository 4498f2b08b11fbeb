"""What binutils says about a binary, and recordings of one."""
import re
import subprocess

import pytest

from harness import PROFILER, build, profiler, run, shares

needs_namespaces = pytest.mark.skipif(
    subprocess.run(["unshare", "--mount", "--pid", "--fork", "true"],
                   stderr=subprocess.DEVNULL).returncode != 0, reason="cannot make namespaces")


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


def address_of(binary, symbol):
    return int(re.search(rf"(?m)^(\w+) . {symbol}$", run("nm", binary).stdout)[1], 16)


def section(binary, name):
    """Its address and its size."""
    found = re.search(rf" {re.escape(name)} +\w+ +(\w+) \w+ (\w+)",
                      run("readelf", "--sections", "--wide", binary).stdout)
    return int(found[1], 16), int(found[2], 16)


def names_at(binary, addresses, *flags, **options):
    text = profiler("addr2line", "-f", "-e", binary, *flags, *map(hex, addresses), **options).stdout
    return text.splitlines()[::2]


def split_off_debug_file(binary, path, link=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", binary, path)
    run("strip", binary)
    if link:
        run("objcopy", f"--add-gnu-debuglink={path}", binary)


def spinner(function="spin", *flags, output="spinner"):
    return build("spinner.c", f"-DSPIN={function}", *flags, output=output)


def record(*command, **options):
    return profiler("record", "-e", "cpu-clock:u", *command, **options)


def named(*flags, **options):
    """The functions that have a good share of the samples."""
    return {name for name, percent in shares("symbol", "--no-inline", *flags, **options).items()
            if percent >= 10 and not re.fullmatch(r"(\S+\+)?0x\w+", name)}


def complaints(*flags, **options):
    return profiler("report", "--stdio", *flags, **options).stderr


def libdw():
    return re.search(r"libdw\S+ => (\S+)", run("ldd", PROFILER).stdout)[1]


def libdw_reads_packages():
    return "dwarf_cu_dwp_section_info" in run("nm", "-D", libdw()).stdout
