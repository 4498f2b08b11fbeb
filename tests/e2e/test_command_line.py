from harness import profiler, refusal


def test_version():
    assert profiler("--version").stdout.startswith("profiler version ")


def test_unknown_command_is_refused():
    assert "unknown command 'frobnicate'" in refusal("frobnicate")
