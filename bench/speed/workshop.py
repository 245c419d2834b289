"""The work folder: cached corpora, a virtual environment for each tool, and scratch homes."""

import shutil
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from bench.speed.tools import BenchError, Tool, note

REPOSITORY = Path(__file__).resolve().parents[2]
PEER_VERSIONS = {"agentsview": "0.46.1", "oldhand": "0.6.0b1"}

_GENERATOR = REPOSITORY / "bench" / "make_corpus.py"
_MARK = ".afore-bench"


@dataclass(frozen=True)
class Workshop:
    """Where a benchmark keeps its things."""

    root: Path
    peers: Path | None = None
    """A folder of virtual environments that already have the peers."""

    def prepare(self, mb: int, records: int, *, has_home: bool = False) -> None:
        """Do all that needs the network, and generate what is not cached."""
        self._claim()
        note("Installing afore")
        # pip always builds a folder anew, and compiles it to bytecode, as for a user.
        if failure := self._install("afore", "-c", REPOSITORY / "constraints.txt", REPOSITORY):
            raise BenchError(f"afore could not be installed:\n{failure}")
        for unit, size, peer in (("mb", mb, "agentsview"), ("records", records, "oldhand")):
            if size:
                self._generate(unit, size)
                self._install_peer(peer)
        if has_home:
            self._install_peer("agentsview")

    def corpus(self, unit: str, size: int) -> Path:
        return self.root / "corpora" / f"{size}-{unit}-{zlib.crc32(_GENERATOR.read_bytes()):08x}"

    def fresh_home(self, name: str) -> Path:
        home = self.root / "homes" / name
        if home.exists():
            shutil.rmtree(home)
        home.mkdir(parents=True)
        return home

    def tools(self, *names: str) -> dict[str, Tool]:
        """Those that are installed, each with an empty home. The others are reported."""
        found = {}
        for name in names:
            if program := self._program(name):
                found[name] = Tool(program, self.fresh_home(name))
            else:
                note(f"{name} was not found, and is skipped.")
        return found

    def as_left(self, *names: str) -> dict[str, Tool]:
        """Those that are installed, each in its home as the last measurement left it."""
        programs = {name: self._program(name) for name in names}
        return {
            name: Tool(its, self.root / "homes" / name) for name, its in programs.items() if its
        }

    def _program(self, name: str) -> Path | None:
        if name == "rg":
            return Path(path) if (path := shutil.which(name)) else None
        if name in PEER_VERSIONS and self.peers:
            places = [self.peers / "bin" / name, *sorted(self.peers.glob(f"*/bin/{name}"))]
        else:
            places = [self._venv(name) / "bin" / name]
        return next((place for place in places if place.is_file()), None)

    def _venv(self, name: str) -> Path:
        return self.root / "venvs" / name

    def _claim(self) -> None:
        """Folders in here get deleted, so it must not be somebody else's."""
        is_taken = any(self.root.iterdir()) if self.root.is_dir() else self.root.exists()
        if is_taken and not (self.root / _MARK).exists():
            raise BenchError(f"{self.root} is neither empty nor this benchmark's work folder.")
        self.root.mkdir(parents=True, exist_ok=True)
        (self.root / _MARK).touch()

    def _generate(self, unit: str, size: int) -> None:
        corpus = self.corpus(unit, size)
        if corpus.exists():
            return
        note(f"Generating the corpus: --{unit} {size}")
        # Moved into place only when whole, so that an interrupted run caches nothing.
        draft = self.fresh_home("generator")
        generate = [sys.executable, str(_GENERATOR), str(draft), "--mb=0", f"--{unit}={size}"]
        subprocess.run(generate, stdout=subprocess.DEVNULL, check=True)
        corpus.parent.mkdir(exist_ok=True)
        draft.rename(corpus)

    def _install_peer(self, name: str) -> None:
        if not self.peers and (failure := self._install(name, f"{name}=={PEER_VERSIONS[name]}")):
            note(f"{name} could not be installed:\n{failure}")

    def _install(self, name: str, *arguments: str | Path) -> str | None:
        """Returns what was said, if it failed."""
        venv = self._venv(name)
        commands = [[venv / "bin" / "python", "-m", "pip", "install", "--quiet", *arguments]]
        if not (venv / "bin" / "pip").exists():
            commands.insert(0, [sys.executable, "-m", "venv", venv])
        for command in commands:
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                return done.stdout + done.stderr
        return None
