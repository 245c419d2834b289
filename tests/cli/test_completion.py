"""Tab, in real shells."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.records import write_record

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")

_PRESS_TAB = {
    "bash": """eval "$(afore completion bash)"
        read -ra COMP_WORDS <<< "$LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _afore_completion afore; printf '%s\\n' "${COMPREPLY[@]}" """,
    "fish": "afore completion fish | source; complete --do-complete $LINE | cut -f1",
}


def in_shell(folder, shell, script, **variables):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    path = f"{Path(sys.executable).parent}:{folder.machine.variables['PATH']}"
    env = folder.machine.variables | {"PATH": path, **variables}
    done = subprocess.run(
        [shell, "-c", script], cwd=folder.root, env=env, capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    return done.stdout.split()


@pytest.mark.parametrize("shell", _PRESS_TAB)
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("afore rec", ["recap"]),
        ("afore list epi", ["episodes"]),
        ("afore search x --kind rej", ["rejected"]),
        ("afore search x --agent cop", ["copilot"]),
        ("afore -C shop show tea", ["tea-is-hot"]),
        ("afore -C shop run replay sp", ["speed"]),
        ("afore -C nowhere show tea", []),
    ],
)
def test_tab_offers_what_fits(machine, project, shell, line, offered):
    write_record(project, "tea-is-hot")
    write_record(project, "cups")
    project.run("run", "start", "Be quick", "--id", "speed")

    assert in_shell(machine, shell, _PRESS_TAB[shell], LINE=line) == offered


def test_zsh_takes_the_script(machine):
    script = 'autoload compinit; compinit -u; eval "$(afore completion zsh)"; echo $_comps[afore]'

    assert in_shell(machine, "zsh", script) == ["_afore_completion"]
