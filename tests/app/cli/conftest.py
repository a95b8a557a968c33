import json
import sys

import pytest

from depthact.app.cli import main
from tests.app.osc_receiver import receiver  # noqa: F401
from tests.app.simulated_clips import two_people_file, wave_file  # noqa: F401

PROGRAM = [sys.executable, "-c", "from depthact.app.cli import main; main()"]


@pytest.fixture
def run(capsys):
    """Run a command. Returns standard error if `status` is not 0, and else the parsed output."""

    def run_command(*arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert exit_info.value.code == status, err
        if status:
            return err
        return [json.loads(line) for line in out.splitlines()] if "--json" in arguments else out

    return run_command
