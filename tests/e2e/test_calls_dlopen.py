"""A library that is loaded later is treated like the executable."""
import os
import re

import pytest

from harness import profiler
from tracing import (WITH_ARGUMENTS, WITHOUT_ARGUMENTS, call_counts, instrumented, needs_x86,
                     plugin, threads_of, traced, tree)

pytestmark = needs_x86

OTHER_NAMES = ["-Drate=levy", "-Dtotal=gross"]
TAX = tree("""
    setup() {
      rate("", 0) = 1;
    }
    total(250) {
      rate("food", 2) = 7;
    } = 267;
""")
DUTY = [line.replace("rate", "levy").replace("total", "gross") for line in TAX]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return instrumented("host.c", "-rdynamic", output=tmp_path_factory.mktemp("host") / "host")


@pytest.mark.parametrize("how", WITH_ARGUMENTS)
def test_arguments_modules_and_sources_from_the_constructor_on(how):
    plugin(how=how)
    text = profiler("calls", "-a", "--srcline", "-f", "module", "-F", "use",
                    instrumented("host.c", how=how), "./libtax.so").stdout
    assert re.sub(r"0x\w+|(?<=host.c:)\d+", "_", text).splitlines() == tree("""
        #     MODULE NAME   FUNCTION [SOURCE]
                     host | use("./libtax.so") { /* host.c:_ */
                     host |   load("./libtax.so") { /* host.c:_ */
                     host |     dlopen("./libtax.so", RTLD_LAZY) {
                libtax.so |       setup() { /* tax.c:16 */
                libtax.so |         rate("", 0) { /* tax.c:6 */
                libtax.so |           strlen("") = 0;
                libtax.so |         } = 1; /* rate */
                libtax.so |       } /* setup */
                     host |     } = _; /* dlopen */
                     host |   } = _; /* load */
                     host |   dlsym(_, "entry") = _;
                libtax.so |   total(250) { /* tax.c:11 */
                libtax.so |     rate("food", 2) { /* tax.c:6 */
                libtax.so |       strlen("food") = 4;
                libtax.so |     } = 7; /* rate */
                libtax.so |   } = 267; /* total */
                     host |   dlclose(_) = 0;
                     host | } /* use */
    """)


@pytest.mark.parametrize("how", WITHOUT_ARGUMENTS)
def test_plugin_of_a_program_that_is_not_instrumented(how):
    plugin(how=how)
    assert traced("--no-libcall", instrumented("host.c", how="gcc"), "./libtax.so") == [
        ["setup() {", "  rate();", "}", "total() {", "  rate();", "}"]]


@pytest.mark.parametrize("how", ["gcc -pg", "gcc -fpatchable-function-entry=5 -Wl,-z,now",
                                 "clang -fpatchable-function-entry=5 -fuse-ld=lld"])
def test_reloading_and_another_library_at_the_same_address(host, how):
    plugin(how=how)
    plugin("libduty.so", *OTHER_NAMES, how=how)
    assert traced("-a", "-L", "tax.c", host, "./libtax.so", "./libtax.so", "./libduty.so",
                  "./libtax.so") == [TAX + TAX + DUTY + TAX]


def test_library_replaced_between_loads(host):
    plugin("libtax.so", "-Wl,--build-id=none")
    plugin("new.so", "-Wl,--build-id=none", *OTHER_NAMES)
    assert traced("-a", "-L", "tax.c", host, "./libtax.so", "new.so=libtax.so",
                  "./libtax.so") == [TAX + DUTY]


@pytest.mark.parametrize("mode", ["deep", "isolated"])
def test_library_with_a_scope_of_its_own(host, mode):
    assert traced("-a", "-L", "tax.c", host, mode, plugin()) == [TAX]


def test_library_that_is_linked_in_is_not_shown_twice():
    program = instrumented("tree.c", "-Wl,--no-as-needed", plugin("libtax.so", "-fno-builtin"))
    assert traced("-a", "-F", "setup", "-N", "strlen", program) == [TAX[:3]]


def test_loading_while_another_thread_is_traced(host):
    plugin()
    plugin("libduty.so", *OTHER_NAMES)
    busy = profiler("calls", "record", "-a", host, "busy", *["./libtax.so", "./libduty.so"] * 20)
    counts = call_counts()
    assert [counts[name] for name in ("before", "total", "gross", "rate", "levy")] == [
        int(busy.stdout) + 1, 20, 20, 40, 40]


@pytest.mark.parametrize("plt", ["-fplt", "-fno-plt"])
@pytest.mark.parametrize("flags", [[], ["--no-libcall"]])
def test_callers_runpath_and_rtld_next(flags, plt):
    os.mkdir("plugins")
    plugin("plugins/libtax.so")
    program = instrumented("host.c", plt, "-rdynamic",
                           "-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins")
    assert traced("-a", "-L", "tax.c", *flags, program, "next", "libtax.so") == [TAX]


@pytest.mark.parametrize("flags, expected", [
    (["-L", "tax.c"], TAX + DUTY + TAX),
    (["-L", "calls/tax.c", "-D", "1"], ["setup();", "total(250) = 267;", "setup();",
                                        "gross(250) = 267;", "setup();", "total(250) = 267;"]),
    (["-L", "host.c@hide", "-N", "^(str|dls|dlc)", "-F", "gross"], DUTY[3:]),
    (["-F", "total", "--no-libcall"], TAX[3:] * 2),
    (["-F", ".@libduty", "--no-libcall"], DUTY),
])
def test_filters_that_match_only_a_later_library(host, flags, expected):
    plugin()
    plugin("libduty.so", *OTHER_NAMES)
    command = [host, "./libtax.so", "./libduty.so", "./libtax.so"]
    assert traced("-a", *flags, *command) == [expected]
    profiler("calls", "record", "-a", *command)
    assert traced("replay", *flags) == [expected]


@pytest.mark.parametrize("flag, pattern", [("-F", "total"), ("-L", "tax.c")])
def test_filter_for_a_library_that_is_never_loaded(host, flag, pattern):
    profiler("calls", "record", host)
    for argv in [flag, pattern, host], ["replay", flag, pattern]:
        result = profiler("calls", *argv)
        assert threads_of(result.stdout) == []
        assert f"{flag} '{pattern}' never matched" in result.stderr
