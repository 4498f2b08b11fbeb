import pytest

from harness import profiler, refusal

COMMANDS = profiler("--list-cmds").stdout.split()


def test_version():
    assert profiler("--version").stdout.startswith("profiler version ")


def test_a_mistyped_command_gets_a_suggestion():
    assert "unknown command 'reprot'; did you mean 'report'?" in refusal("reprot")
    assert "see 'profiler help'" in refusal("frobnicate")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_refuses_what_it_does_not_know(command):
    assert f"  {command} " in profiler("help").stdout
    assert profiler(command, "--help").stdout == profiler("help", command).stdout
    assert profiler(command, "-h").stdout.startswith(f"usage: profiler {command} ")
    assert "unknown option '--zzzzzz'" in refusal(command, "--zzzzzz")
