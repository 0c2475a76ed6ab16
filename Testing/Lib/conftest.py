import pytest

from RadiomicsHCCLib.cli.main import main


@pytest.fixture
def command(capfd):
    """Runs a command in this process and returns what it printed."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capfd.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def refusal(capfd):
    """Runs a command that must end with status 2, and returns its one message."""

    def run(*arguments):
        assert main([str(argument) for argument in arguments]) == 2
        printed = capfd.readouterr()
        (message,) = (line for line in printed.err.splitlines() if not line.startswith("["))
        assert not printed.out
        return message

    return run
