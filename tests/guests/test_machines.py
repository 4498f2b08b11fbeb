"""Hardware counters, many CPUs, and what an ordinary user may do."""
import re

import pytest

from harness import ROOT, shares
from recording import announced_losses

PARANOIA = "/proc/sys/kernel/perf_event_paranoid"


def counts(guest, events, *command):
    lines = guest.profiler("stat", "-x;", "-e", events, *command).stderr.splitlines()
    return [line.split(";") for line in lines]


@pytest.mark.on("arm64", "arm64-16k")
def test_cycles_are_sampled(guest):
    said = guest.profiler("record", "-F", 500, "-e", "cycles:uP", guest.build("guest-work.c"),
                          "compute").stderr
    assert "warning" not in said
    assert guest.profiler("evlist").stdout == "cycles:uP\n"
    assert shares("symbol")["leaf"] > 50
    assert "cycles" in guest.profiler("list", "hw").stdout


@pytest.mark.on("arm64")
def test_instructions_and_cycles_are_counted(guest):
    """The guest takes 4 ns for an instruction, and its cycle is a nanosecond."""
    clock, cycles, instructions = counts(guest, "task-clock,{cycles,instructions}",
                                         guest.build("guest-work.c"), "compute")
    assert int(cycles[0]) == pytest.approx(float(clock[0]) * 1e6, rel=0.05)
    assert instructions[-2:] == ["0.25", "insn per cycle"]


@pytest.mark.on("arm64")
def test_shared_counters_are_scaled(guest):
    clock, *cycles = counts(guest, "task-clock" + ",cycles" * 10, guest.build("guest-work.c"),
                            "compute")
    assert len(cycles) == 10
    for count, _, _, _, running_percent, *_ in cycles:
        assert 20 < float(running_percent) < 99
        assert int(count) == pytest.approx(float(clock[0]) * 1e6, rel=0.2)


@pytest.mark.on("6.1", "arm64")
def test_debians_paranoia_is_explained(guest):
    assert guest.run("cat", PARANOIA).stdout == "3\n"
    assert "perf_event_paranoid=2" in guest.profiler("record", "true", user=True, status=1).stderr
    listing = guest.profiler("list", "hw", "sw", "cache", user=True)
    assert "cpu-clock" in listing.stdout and "Hardware" not in listing.stdout
    assert ("which hardware events" in listing.stderr) == (guest.name == "arm64")


@pytest.mark.on("6.1")
def test_the_demo_records_at_debians_paranoia(guest):
    guest.shell(f"cp {guest.build('guest-sudo.c')} /bin/sudo; chmod u+s /bin/sudo")
    guest.undo.append("rm /bin/sudo")
    guest.run(guest.put(ROOT / "examples/record"), "profiler", "-g",
              guest.build("guest-work.c"), "compute", user=True)
    assert shares("symbol", user=True)["leaf"] > 50
    assert guest.run("stat", "-c", "%U", "perf.data").stdout == "user\n"
    assert guest.run("cat", PARANOIA).stdout == "3\n"


@pytest.mark.on("arm64", "arm64-16k")
def test_an_ordinary_user_gets_stacks_at_a_good_rate(guest):
    guest.set(PARANOIA, 2)
    for cpu in range(1, guest.system.cpus):
        guest.set(f"/sys/devices/system/cpu/cpu{cpu}/online", 1)
    said = guest.profiler("record", "-g", "--all-user", guest.build("guest-work.c"), "compute",
                          user=True).stderr
    assert "sampling at" not in said and not announced_losses(said)
    attr = guest.profiler("evlist", "-v", user=True).stdout
    assert int(re.search(r"sample_freq[ }]*: (\d+)", attr)[1]) >= 1000
    assert shares("symbol", user=True)["leaf"] > 50
