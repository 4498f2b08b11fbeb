import pytest


@pytest.fixture(autouse=True)
def own_directory(tmp_path, monkeypatch):
    """Runs each test in an empty folder, with a build-id cache of its own and no debuginfod."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
