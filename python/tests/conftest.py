import subprocess
import sys
import textwrap

import pytest

import vcost


@pytest.fixture
def registry():
    return vcost.Registry()


@pytest.fixture
def error_of():
    def call(function, /, *arguments, **keywords):
        with pytest.raises(vcost.Error) as caught:
            function(*arguments, **keywords)
        return caught.value

    return call


@pytest.fixture
def run_script():
    """Runs a script in an interpreter of its own, which must exit cleanly."""

    def run(script):
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
