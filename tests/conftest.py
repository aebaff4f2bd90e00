import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from grisea.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public reference scans, which is no part of the project."""
    folder = Path(os.environ.get("GRISEA_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no reference scans: set GRISEA_DATA to their folder")
    return folder


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `grisea ...` in this process, for its exit status, output and error output."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["grisea", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run
