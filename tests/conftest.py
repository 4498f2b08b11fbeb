import os
import signal

import pytest

# These cannot even be imported without the browser's packages.
collect_ignore_glob = ["e2e/test_page*.py"] if os.environ.get("AGAIN") else []

# A shell's background jobs ignore these, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def own_directory(tmp_path, monkeypatch):
    """Runs each test in an empty folder, with a build-id cache of its own and no debuginfod."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


def pytest_terminal_summary(terminalreporter, config):
    """Adds a line for each test to the file that tests/tally counts."""
    if "TEST_RESULTS" not in os.environ or hasattr(config, "workerinput"):
        return
    outcomes = {}
    for kind in ("passed", "skipped", "failed", "error"):
        for report in terminalreporter.stats.get(kind, []):
            reason = ": " + report.longrepr[2].removeprefix("Skipped: ") if report.skipped else ""
            outcomes[report.nodeid] = f"{report.outcome} {report.nodeid}{reason}"
    with open(os.environ["TEST_RESULTS"], "a") as results:
        results.writelines(line.replace("\n", " ") + "\n" for line in outcomes.values())
