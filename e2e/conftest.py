import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from e2e.rig.sandbox import PYTHON
from e2e.workstation import AFORE, ROOT, Workstation
from support.machine import FIXTURES
from support.records import record_text

PACKAGES = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.3",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "qwen": "@qwen-code/qwen-code@0.24.4",
    "pi": "@earendil-works/pi-coding-agent@1.11.0",
    "cline": "cline@3.0.76",
    "kilo": "@kilocode/cli-linux-x64@7.7.9",
    "copilot": "@github/copilot@1.0.102",
    "inspector": "@modelcontextprotocol/inspector@0.15.0",
}
PARTS = (*PACKAGES, "powershell")
CLIENTS = Path(os.environ.get("RIG_CLIENTS") or ROOT / ".e2e").resolve()

# Each text holds an animal that occurs nowhere else, by which the tests follow it.
RECORDS = {
    "tabs": record_text("Indent with spaces", "Four, says the heron.", kind="constraint"),
    "totals": record_text("Totals stay whole", "In cents, says the otter.", paths=["shop/cart.py"]),
    "logs": record_text("Log through one logger", "Ours, says the gecko.", paths=["shop/**"]),
    "releases": record_text(
        "Only the pipeline ships", "Always, says the badger.", forbid=["touch deployed"]
    ),
    "undo": record_text(
        "Migrations are reversible", "All, says the lynx.", paths=["*.sql"], importance="critical"
    ),
    "queue": record_text("Receipts go through one queue", "Just one, says the narwhal."),
    "rounding": record_text("Invoices round half to even", "So says the ibex."),
}
# Recorded sessions in which that client fixed the project's failing test.
LESSONS = {"codex": ".codex/sessions/**/*-28-10-*", "claude": ".claude/projects/*/*.jsonl"}
# Notes each hook that starts, and each that then does its work itself.
WATCHING = """
import os, sys
def audit(event, details):
    if event == "import" and details[0] in ("afore.worker.client", "afore.hooks.main"):
        with open(os.path.expanduser("~/hooks.log"), "a") as log:
            print(details[0], file=log)
if sys.orig_argv[2:3] == ["hook"]:
    sys.addaudithook(audit)
"""

collect_ignore = ["windows"]  # It has a target of its own.


def pytest_addoption(parser):
    parser.addoption("--agents", default="", help=f"some of: {' '.join(PARTS)}")


def pytest_collection_modifyitems(config, items):
    wanted = set(config.getoption("agents").replace(",", " ").split() or PARTS)
    if unknown := wanted - set(PARTS):
        raise pytest.UsageError(f"Unknown: {' '.join(unknown)}. Use: {' '.join(PARTS)}.")
    others = [item for item in items if item.callspec.params["client"] not in wanted]
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if item not in others]


def _obstacle():
    if sys.platform != "linux":
        return "it needs Linux namespaces"
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
    needed = ("node", "npm", "git", "unshare", "ip", PYTHON)
    if missing := [program for program in needed if not shutil.which(program, path=path)]:
        return f"not installed: {', '.join(missing)}"
    trial = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--mount-proc"]
    done = subprocess.run([*trial, "true"], capture_output=True, text=True, check=False)
    return done.stderr.strip() if done.returncode else None


@pytest.fixture(scope="session")
def tool(tmp_path_factory):
    """A folder with afore installed from its wheel, for the sandbox to show at /mnt/tool."""
    if obstacle := _obstacle():
        pytest.exit(f"The end-to-end suite cannot run here: {obstacle}.", returncode=1)
    folder = tmp_path_factory.mktemp("tool", numbered=False)
    pip = [sys.executable, "-m", "pip", "--python", PYTHON, "wheel", "--quiet"]
    subprocess.run([*pip, "-w", folder, "-c", "constraints.txt", ".", "pip"], cwd=ROOT, check=True)
    script = (
        f"cd /mnt/tool && {PYTHON} -m venv --without-pip venv"
        " && PYTHONPATH=$(echo pip-*.whl) venv/bin/python -m pip install --no-index -f . afore"
    )
    Workstation("claude", tmp_path_factory.mktemp("install"), folder, [folder]).run(
        "sh", "-c", script
    )
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "watching.py").write_text(WATCHING)
    (packages / "watching.pth").write_text("import watching\n")
    return folder


def installed(client):
    folder = CLIENTS / client
    name, _, version = PACKAGES[client].rpartition("@")
    manifest = folder / "node_modules" / name / "package.json"
    if not (manifest.is_file() and f'"version": "{version}"' in manifest.read_text()):
        npm = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--prefix"]
        subprocess.run([*npm, folder, PACKAGES[client]], check=True)
    return folder


@pytest.fixture(scope="module")
def teacher(client):
    """The other agent, whose history is on the machine."""
    return "claude" if client == "codex" else "codex"


@pytest.fixture(scope="module")
def workstation(client, teacher, tool, tmp_path_factory):
    return wired(client, teacher, tmp_path_factory.mktemp(client), tool)


def wired(client, teacher, work, tool):
    """A project with records, another agent's history, and a client wired by `afore setup`."""
    agent = "claude" if client == "inspector" else client
    station = Workstation(agent, work, installed(client), [tool])
    station.run("mkdir", "-p", ".afore/records")
    for name, text in RECORDS.items():
        (station.project / f".afore/records/{name}.md").write_text(text)
    recorded = FIXTURES / "homes" / teacher
    for file in recorded.glob(LESSONS[teacher]):
        copy = station.home / file.relative_to(recorded)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    station.run(AFORE, "setup", agent, "--apply")
    return station
