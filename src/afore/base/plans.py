"""Writes as data: which files change, carried out under one lock so that it can be undone.

The journal holds every file's old and new bytes. It is saved before the first change and deleted
after the last, so one that is found by the holder of the lock tells of an interrupted write.

The lock and the journal are in afore's home. A sandbox may leave only the repository and the
temporary folder writable; they are then kept in a spare folder there, one for each work tree.
"""

import difflib
import json
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from afore.base.checkouts import STORE_FOLDER, find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import DRAFT_SUFFIX, is_writable, make_private_folder, move_over, new_file
from afore.base.locks import exclusive
from afore.base.strings import decode_saved
from afore.base.values import frozen

FORMAT = 1

_WAIT_SECONDS = 60.0
_JOURNAL = Path("journal", "write.json")


@frozen
class FileChange:
    """One file's bytes before and after. None is no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    private: bool = False
    """Whether a new file, and any folder made for it, is for its owner only."""


@frozen
class Plan:
    """Changes that happen together or not at all."""

    changes: tuple[FileChange, ...] = ()
    folders: tuple[Path, ...] = ()
    """Folders to create, beside those that the changes need."""

    def __post_init__(self) -> None:
        if len({change.path for change in self.changes}) < len(self.changes):
            raise ValueError("A plan changes each file once.")

    def __bool__(self) -> bool:
        return bool(self.changes or self.folders)

    @property
    def id(self) -> str:
        """The same for the same write to the same files, and for no other."""
        parts = [(os.fsencode(c.path), c.before, c.after) for c in self.changes]
        parts += [(os.fsencode(folder), None, None) for folder in self.folders]
        return _digest(repr(sorted(parts, key=lambda p: p[0])).encode())[:12]

    def diff(self, root: Path | None = None) -> str:
        """The plan as a unified diff. Paths below `root` are shown relative to it."""
        lines = [f"+++ {_shown(folder, root)}/" for folder in self.folders]
        lines += [line for change in self.changes for line in _diff(change, root)]
        return "\n".join(lines)


def current_bytes(path: Path) -> bytes | None:
    """What a file holds now, for a change's `before`."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _diff(change: FileChange, root: Path | None) -> Iterator[str]:
    name = _shown(change.path, root)
    yield f"--- {'/dev/null' if change.before is None else name}"
    yield f"+++ {'/dev/null' if change.after is None else name}"

    lines = difflib.unified_diff(_lines(change.before), _lines(change.after), lineterm="")
    yield from list(lines)[2:]


def _lines(data: bytes | None) -> list[str]:
    return decode_saved(data).text.removesuffix("\n").split("\n") if data else []


def _shown(path: Path, root: Path | None) -> str:
    return (path.relative_to(root) if root and path.is_relative_to(root) else path).as_posix()


@frozen
class Step:
    """A change to a real file, past any link to it."""

    path: Path
    before: bytes | None
    after: bytes | None
    mode: int | None
    """None leaves a new file's permissions to the umask."""

    @classmethod
    def of(cls, change: FileChange) -> Self:
        # Replacing a link would cut it. Deleting one must not delete what it leads to.
        path = change.path if change.after is None else Path(os.path.realpath(change.path))
        new_mode = 0o600 if change.private else None
        mode = new_mode if change.before is None else stat.S_IMODE(path.stat().st_mode)
        return cls(path, change.before, change.after, mode)


@frozen
class Journal:
    """One write under way."""

    path: Path
    token: str
    """Names this write's drafts, so that recovery can remove them and no others."""
    steps: tuple[Step, ...]
    folders: tuple[Path, ...]
    """Those that did not exist, parents first."""

    @classmethod
    def load(cls, path: Path) -> Self | None:
        data = current_bytes(path)
        if data is None:
            return None
        try:
            saved = json.loads(data)
            if saved["version"] > FORMAT:
                raise AforeError(f"{path} was written by a newer afore.", hint="Upgrade afore.")
            steps = [Step(Path(p), _bytes(b), _bytes(a), mode) for p, b, a, mode in saved["steps"]]
            token = bytes.fromhex(saved["token"]).hex()
            return cls(path, token, tuple(steps), tuple(map(Path, saved["folders"])))
        except (ValueError, KeyError, TypeError) as error:
            raise AforeError(
                f"{path}, the journal of an interrupted write, cannot be read.",
                hint="Delete it to keep your files as they are now.",
            ) from error

    def save(self) -> None:
        steps = [[str(s.path), _hex(s.before), _hex(s.after), s.mode] for s in self.steps]
        folders = [str(folder) for folder in self.folders]
        saved = {"version": FORMAT, "token": self.token, "steps": steps, "folders": folders}
        make_private_folder(self.path.parent)
        draft = self.path.with_suffix(DRAFT_SUFFIX)
        draft.unlink(missing_ok=True)
        _put(self.path, json.dumps(saved).encode(), 0o600, draft)

    def put(self, step: Step, data: bytes | None) -> None:
        if data is None:
            step.path.unlink(missing_ok=True)
        else:
            _put(step.path, data, step.mode, self._draft(step))

    def settle(self) -> str | None:
        """Keep a write that reached its end, and undo any other. Says so if it undid anything."""
        for step in self.steps:
            with suppress(FileNotFoundError, NotADirectoryError):
                self._draft(step).unlink()
        # A repository that was deleted or moved meanwhile is not brought back.
        now = {step: current_bytes(step.path) for step in self.steps if step.path.parent.is_dir()}
        done = [step for step, data in now.items() if data == step.after]
        if len(done) == len(self.steps):
            self.path.unlink()
            return None
        edited = [step.path for step, data in now.items() if data not in (step.before, step.after)]
        if edited and len(self.steps) > 1:
            raise self._refusal(edited[0])
        self.undo(done)
        names = ", ".join(str(step.path) for step in done)
        return f"An interrupted write was undone in {names}." if done else None

    def undo(self, done: list[Step]) -> None:
        for step in reversed(done):
            if current_bytes(step.path) == step.after:
                self.put(step, step.before)
        for folder in reversed(self.folders):
            with suppress(OSError):  # It is not empty, or was never made.
                folder.rmdir()
        self.path.unlink()

    def _draft(self, step: Step) -> Path:
        # Beside its file, since a rename is atomic only within one file system.
        return step.path.with_name(f".{self.token}{DRAFT_SUFFIX}")

    def _refusal(self, edited: Path) -> AforeError:
        names = ", ".join(str(step.path) for step in self.steps)
        return AforeError(
            f"A write to {names} was interrupted, and {edited} has been edited since.",
            hint=f"Check those files, then delete {self.path} to keep them as they are.",
        )


def _carry_out(plan: Plan, journal_path: Path) -> None:
    """Make all of the plan's changes, or none. The caller holds the write lock."""
    for change in plan.changes:
        _expect(change.path, change.before)
    changes = [change for change in plan.changes if change.before != change.after]
    steps = tuple(map(Step.of, changes))
    folders = _missing_folders(changes, plan.folders)
    if not steps and not folders:
        return
    journal = Journal(journal_path, os.urandom(6).hex(), steps, tuple(folders))
    journal.save()
    begun: list[Step] = []
    try:
        for folder, mode in folders.items():
            folder.mkdir(mode, exist_ok=True)
        for step in steps:
            _expect(step.path, step.before)
            begun.append(step)
            journal.put(step, step.after)
    except BaseException:
        journal.undo(begun)
        raise
    journal_path.unlink()


def _missing_folders(changes: list[FileChange], others: tuple[Path, ...]) -> dict[Path, int]:
    wanted = [(c.path.parent, c.private) for c in changes if c.after is not None]
    missing: dict[Path, int] = {}
    for folder, private in (*wanted, *((other, False) for other in others)):
        for each in (*reversed(folder.parents), folder):
            if not os.path.lexists(each):
                missing.setdefault(each, 0o700 if private else 0o777)
            elif not each.is_dir():
                raise AforeError(f"{each} is not a folder. Nothing was written.")
    return missing


def _expect(path: Path, data: bytes | None) -> None:
    if current_bytes(path) != data:
        raise AforeError(
            f"{path} changed after the write was planned. Nothing was written.",
            hint="Run the command again.",
        )


def _put(path: Path, data: bytes, mode: int | None, draft: Path) -> None:
    try:
        with new_file(draft, 0o666 if mode is None else 0o600) as file:
            file.write(data)
        if mode is not None:
            draft.chmod(mode)
        move_over(draft, path)
    except OSError as error:
        raise AforeError(f"{path} could not be written: {error.strerror}.") from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def _hex(data: bytes | None) -> str | None:
    return None if data is None else data.hex()


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else bytes.fromhex(text)


@frozen
class Writer:
    """The right to write, for as long as its `writing` block lasts."""

    journal: Path
    recovered: tuple[str, ...]
    """What was done about interrupted writes, in sentences."""

    def apply(self, plan: Plan) -> None:
        """Make all of the plan's changes, or none. Refuses if a file is not as the plan has it."""
        _carry_out(plan, self.journal)


@contextmanager
def writing(env: Environment) -> Iterator[Writer]:
    """Hold the write lock, with any interrupted write settled. Make the plan inside the block."""
    checkout = find_checkout(env)
    root = checkout.root if checkout else env.cwd
    spare = _spare_folder(env, root)
    places = [env.afore_home] if is_writable(env.afore_home / "locks") else []
    if not places:
        _make_spare(env, spare)
    # A writer outside the sandbox takes the spare lock too, so that the two exclude each other.
    if _is_private(spare.parent) and _is_private(spare):
        places.append(spare)
    with ExitStack() as locks:
        recovered = []
        for place in places:
            locks.enter_context(exclusive(place, "write", wait=_WAIT_SECONDS))
            if journal := Journal.load(place / _JOURNAL):
                if place == spare:
                    _check_reach(journal, root)
                recovered.append(journal.settle())
        yield Writer(places[0] / _JOURNAL, tuple(filter(None, recovered)))


def apply(env: Environment, plan: Plan) -> tuple[str, ...]:
    """Apply a plan that was made earlier. Returns what was recovered first."""
    with writing(env) as writer:
        writer.apply(plan)
        return writer.recovered


def recover(env: Environment) -> tuple[str, ...]:
    """Settle any interrupted write, and say what was undone."""
    return apply(env, Plan())


def interrupted_writes(env: Environment) -> list[Path]:
    """The journals that `recover` would settle."""
    checkout = find_checkout(env)
    places = (env.afore_home, _spare_folder(env, checkout.root if checkout else env.cwd))
    return [place / _JOURNAL for place in places if os.path.isfile(place / _JOURNAL)]


def _spare_folder(env: Environment, root: Path) -> Path:
    temporary = env.folder("TMPDIR", env.folder("TEMP", Path("/tmp")))  # noqa: S108 - see _is_private
    user = os.getuid() if hasattr(os, "getuid") else "user"
    return temporary / f"afore-{user}" / _digest(os.fsencode(root))[:16]


def _make_spare(env: Environment, spare: Path) -> None:
    try:
        is_usable = all(_is_private(make_private_folder(each)) for each in (spare.parent, spare))
    except OSError:
        is_usable = False
    if not is_usable:
        raise AforeError(
            f"{env.afore_home} cannot be written, and {spare} cannot be made a private folder.",
            hint="Set AFORE_HOME or TMPDIR to a folder that you can write.",
        )


def _is_private(folder: Path) -> bool:
    """Whether no other user can have put a journal in `folder`."""
    try:
        status = folder.lstat()
    except OSError:
        return False
    is_own = not hasattr(os, "getuid") or (
        status.st_uid == os.getuid() and not status.st_mode & 0o077
    )
    return is_own and stat.S_ISDIR(status.st_mode)


def _check_reach(journal: Journal, root: Path) -> None:
    """A journal that a sandbox could write must not steer a process outside the sandbox."""
    files = [Path(os.path.realpath(step.path)) for step in journal.steps]
    folders = [Path(os.path.realpath(folder)) for folder in journal.folders]
    strays = [p for p in (*files, *folders) if not p.is_relative_to(root) or ".git" in p.parts]
    strays += [p for p in files if p.suffix.lower() != ".md" and STORE_FOLDER not in p.parts]
    if strays:
        raise AforeError(
            f"{journal.path} tells of an interrupted write to {strays[0]}, which is not a record"
            " of this project.",
            hint="Check that path, then delete the journal to keep your files as they are.",
        )


def _digest(data: bytes) -> str:
    import hashlib  # noqa: PLC0415 - readers of runs load this module too

    return hashlib.sha256(data).hexdigest()
