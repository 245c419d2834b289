"""A developer's machine with one agent on it, as the tests drive it."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
AFORE = "/mnt/tool/venv/bin/afore"


@dataclass
class Turn:
    """What the model received while the agent worked on one prompt."""

    requests: list[str]
    left_running: str

    def first_with(self, text):
        """How many calls of the story had been answered when `text` first reached the model."""
        return next((n for n, request in enumerate(self.requests) if text in request), None)

    def most_of(self, text):
        """Each request repeats the whole context, so this is how often `text` was sent."""
        return max(request.count(text) for request in self.requests)


@dataclass
class Workstation:
    agent: str
    work: Path
    install: Path
    mounts: list[Path]

    @property
    def home(self):
        return self.work / "home"

    @property
    def project(self):
        return self.home / "shop"

    def run(self, *command):
        return self._rig("--", *command)

    def afore(self, *arguments):
        return json.loads(self.run(AFORE, *arguments, "--json"))

    def turn(self, prompt, *options):
        shutil.rmtree(self.work / "requests", ignore_errors=True)
        self._rig("--prompt", prompt, *options)
        saved = [json.loads(file.read_text()) for file in sorted(self.work.glob("requests/*"))]
        # A request that offers no tools asks for a title or a summary.
        bodies = (json.dumps(each["body"]) for each in saved if _offers_tools(each))
        return Turn(list(bodies), (self.work / "log/left.txt").read_text())

    def _rig(self, *arguments):
        command = [sys.executable, "-m", "e2e.rig", f"--client={self.agent}", f"--work={self.work}"]
        command += [f"--install={self.install}", *(f"--mount={path}" for path in self.mounts)]
        done = subprocess.run(
            [*command, *arguments], cwd=ROOT, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def _offers_tools(request):
    body = request["body"]
    has_tools = any(body.get("tools") or []) or '"additional_tools"' in json.dumps(body)
    return has_tools and "count" not in request["path"]
