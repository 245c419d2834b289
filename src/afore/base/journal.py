"""Carrying out a plan so that it can be undone, whenever the process dies.

The journal holds every file's old and new bytes. It is saved before the first change and deleted
after the last, so one that is found by the holder of the lock tells of an interrupted write.
"""

import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Self

from afore.base.errors import AforeError
from afore.base.files import DRAFT_SUFFIX, make_private_folder, move_over, new_file
from afore.base.plans import FileChange, Plan, current_bytes
from afore.base.values import frozen

FORMAT = 1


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


def carry_out(plan: Plan, journal_path: Path) -> None:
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
