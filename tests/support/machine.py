"""A scratch machine on which afore runs as a user would run it."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from afore.base.environment import Environment
from afore.cli.running import run

FIXTURES = Path(__file__).parent.parent / "fixtures"

_PASSED_ON = {
    name: value
    for name, value in os.environ.items()
    if name in ("PATH", "SYSTEMROOT", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")
    or name.startswith("HF_HUB_")
}


def clean_variables(home):
    return _PASSED_ON | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "dev",
        "GIT_AUTHOR_EMAIL": "dev@example.com",
        "GIT_COMMITTER_NAME": "dev",
        "GIT_COMMITTER_EMAIL": "dev@example.com",
    }


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


class Folder:
    """A place on a machine from which commands are run."""

    def __init__(self, machine, root):
        self.machine = machine
        self.root = root

    def at(self, relative):
        (self.root / relative).mkdir(parents=True, exist_ok=True)
        return Folder(self.machine, (self.root / relative).resolve())

    def write(self, relative, content):
        path = self.root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, relative):
        return (self.root / relative).read_text("utf-8")

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.root,
            env=self.machine.variables,
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
        return done.stdout.strip()

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def environment(self, **variables):
        """What the Python API takes."""
        variables = self.machine.variables | variables
        now = self.machine.now or datetime.now(UTC)
        return Environment(self.machine.home, self.root, variables, now, ZoneInfo(variables["TZ"]))

    def run(self, *arguments, status=0, stdin="", **variables):
        """Run a command line in this process, which is ten times faster than `spawn`."""
        stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2))
        real_stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")
        try:
            with redirect_stdout(stdout), redirect_stderr(stderr):
                code = run([str(a) for a in arguments], self.environment(**variables))
        finally:
            sys.stdin = real_stdin
        return _checked(Result(code, _written(stdout), _written(stderr)), status)

    def json(self, *arguments, **options):
        return self.run(*arguments, "--json", **options).json

    def start(self, *arguments, prefix=(), **variables):
        """Start afore as a process of its own."""
        return subprocess.Popen(
            [*prefix, sys.executable, "-m", "afore", *map(str, arguments)],
            cwd=self.root,
            env=self.machine.variables | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def spawn(self, *arguments, status=0, stdin="", **options):
        """Run afore as a process of its own, to its end."""
        return finish(self.start(*arguments, **options), status=status, stdin=stdin)


class Machine(Folder):
    def __init__(self, home):
        super().__init__(self, home)
        self.home = home
        self.variables = clean_variables(home)
        self.now = None  # Set this to fix the clock of `run` and `environment`.

    def repository(self, relative, *, remote=None, empty=False):
        folder = self.at(relative)
        folder.git("init", "-qb", "main")
        if remote:
            folder.git("remote", "add", "origin", remote)
        if not empty:
            folder.write("README.md", f"# {relative}\n")
            folder.commit("Begin")
        return folder

    def stored_bytes(self):
        """Every byte in afore's home, as it lies on disk."""
        files = (self.home / ".afore").rglob("*")
        return b"".join(path.read_bytes() for path in files if path.is_file())

    @contextmanager
    def read_only_home(self):
        """Make afore's home unwritable. Yields the `prefix` that `spawn` then needs."""
        if sys.platform == "win32":
            pytest.skip("permission bits do not make a folder read-only on Windows")
        prefix = ()
        if os.geteuid() == 0:
            if not shutil.which("setpriv"):
                pytest.skip("root ignores permissions, and setpriv is not installed")
            prefix = ("setpriv", "--bounding-set=-dac_override")
        paths = [self.home, *self.home.glob(".afore"), *self.home.glob(".afore/**/*")]
        modes = {path: path.stat().st_mode for path in paths}
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        try:
            yield prefix
        finally:
            for path, mode in modes.items():
                path.chmod(mode)


def finish(process, *, status=0, stdin=""):
    stdout, stderr = process.communicate(stdin.encode(), timeout=120)
    streams = (data.decode("utf-8", "replace") for data in (stdout, stderr))
    return _checked(Result(process.returncode, *streams), status)


def _written(stream):
    stream.flush()
    return stream.buffer.getvalue().decode()


def _checked(result, status):
    assert "Traceback" not in result.stderr, result.stderr
    assert "afore: Unexpected" not in result.stderr, result.stderr
    assert status is None or result.status == status, result
    return result
