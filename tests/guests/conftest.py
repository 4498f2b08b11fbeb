"""A test that takes `guest` runs in each guest that --guest names, unless it is marked `on`.

    @pytest.mark.on("5.10", "arm64")
    def test_something(guest):
        guest.profiler("record", "-g", guest.build("guest-work.c"), "compute")
        assert shares("symbol")["leaf"] > 50

During the test, harness.py's refusal(), report_rows(), shares() and stacks() run in the guest.
"""
import pytest

import harness
from guest import boot
from systems import SYSTEMS


def pytest_addoption(parser):
    parser.addoption("--guest", action="append", choices=SYSTEMS, help="the default is all")


def pytest_configure(config):
    config.addinivalue_line("markers", "on(*guests): the guests that a test is for")


def pytest_generate_tests(metafunc):
    metafunc.parametrize("booted", metafunc.config.getoption("guest") or list(SYSTEMS),
                         indirect=True, scope="session")


def pytest_collection_modifyitems(items):
    def is_for_its_guest(item):
        mark = item.get_closest_marker("on")
        names = mark.args if mark else SYSTEMS
        assert set(names) <= set(SYSTEMS), f"{item.nodeid} names an unknown guest"
        return item.callspec.params["booted"] in names

    items[:] = filter(is_for_its_guest, items)


@pytest.fixture(scope="session")
def booted(request):
    with boot(request.param) as guest:
        yield guest


@pytest.fixture
def guest(booted, monkeypatch):
    monkeypatch.setattr(harness, "profiler", booted.profiler)
    with booted.own_folder():
        yield booted
