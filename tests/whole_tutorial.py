"""The tutorial from its first step, which installs afore. `make tutorial` runs this file."""

import os
import sys

from uv import find_uv_bin

from support.pages import REPOSITORY, read, steps
from support.reader import ShellReader


def test_the_tutorial_works_from_the_install_on(machine, tmp_path):
    machine.git("clone", "--quiet", REPOSITORY, "afore")
    tools = tmp_path / "tools"  # Has uv, and not the afore beside it.
    tools.mkdir()
    (tools / "uv").symlink_to(find_uv_bin())
    machine.variables |= {
        name: value for name, value in os.environ.items() if name.startswith("UV_")
    }
    machine.variables |= {
        "PATH": os.pathsep.join([str(machine.home / ".local/bin"), str(tools), os.environ["PATH"]]),
        "UV_PYTHON": sys.executable,
    }

    mistakes = ShellReader({"": machine.at("afore")}).mistakes(steps(read("docs/tutorial.md")))

    assert not mistakes, mistakes
    assert (machine.home / ".local/bin/afore").exists()
