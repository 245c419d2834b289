import os

import pytest
from hypothesis import settings

from support.machine import Machine, clean_variables

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _scratch_home(tmp_path, monkeypatch):
    """No test can reach the real home, or see a variable that points into it."""
    home = tmp_path / "home"
    home.mkdir()
    variables = clean_variables(home)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(home)


@pytest.fixture
def machine(tmp_path, _scratch_home):
    """A user's machine, with an empty home. Commands run in that home, outside any project."""
    return Machine((tmp_path / "home").resolve())


@pytest.fixture
def project(machine):
    """A git repository with one commit, at ~/shop."""
    return machine.repository("shop")
