"""Addresses resolve by what was mapped when the sample was taken."""
from collections import Counter

import pytest

from harness import build, profiler, report_rows, shares, stacks


def library(name):
    return build("mappings.c", "-shared", "-fPIC", f"-DWORK=in_{name}", output=f"lib{name}.so")


def record(*argv):
    return profiler("record", "-e", "cpu-clock:u", *argv)


def test_libraries_loaded_in_turn_at_one_address_keep_their_shares():
    output = record("-g", build("mappings.c"), "in-turn", library("one"), library("two")).stdout
    assert len(set(output.split())) == 1
    share = shares("dso")
    assert share["libone.so"] == pytest.approx(75, abs=8)
    assert share["libtwo.so"] == pytest.approx(25, abs=8)
    for stack in stacks():
        if stack[0] in ("in_one", "in_two"):
            assert "main" in stack and stack[-1] == "_start"


def test_exec_replaces_the_program_at_the_same_address():
    for name in ("first", "second"):
        build("stacks.c", "-no-pie", f"-Dleaf={name}_leaf", output=name)
    record("sh", "-c", "./first mid; exec ./second mid")
    assert {row.keys for row in report_rows("comm,dso,symbol") if "leaf" in row.keys[2]} == {
        ("first", "first", "[.] first_leaf"), ("second", "second", "[.] second_leaf")}


def test_ten_thousand_mappings():
    record("-g", build("mappings.c"), "many", library("one"), 10000)
    assert "[unknown]" not in shares("dso")
    working = [stack for stack in stacks() if stack[0] == "in_one"]
    assert len(working) > 100
    assert {stack[-1] for stack in working} == {"_start"}


def test_two_thousand_short_children():
    record("-g", build("mappings.c"), "children", library("one"), 2000)
    assert set(shares("comm")) == {"mappings"}
    assert "[unknown]" not in shares("dso")
    assert len(report_rows("pid")) > 1000
    roots = Counter(stack[-1] for stack in stacks() if stack[0] == "in_one")
    assert set(roots) == {"_start"} and roots["_start"] > 1000
