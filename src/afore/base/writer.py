"""The one lock under which plans are made and applied, and recovery from interrupted writes.

The lock and the journal are in afore's home. A sandbox may leave only the repository and the
temporary folder writable; they are then kept in a spare folder there, one for each work tree.
"""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from afore.base.checkouts import STORE_FOLDER, find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import is_writable, make_private_folder
from afore.base.journal import Journal, carry_out
from afore.base.locks import exclusive
from afore.base.plans import Plan
from afore.base.values import frozen

WAIT_SECONDS = 60.0
_JOURNAL = Path("journal", "write.json")


@frozen
class Writer:
    """The right to write, for as long as its `writing` block lasts."""

    journal: Path
    recovered: tuple[str, ...]
    """What was done about interrupted writes, in sentences."""

    def apply(self, plan: Plan) -> None:
        """Make all of the plan's changes, or none. Refuses if a file is not as the plan has it."""
        carry_out(plan, self.journal)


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
            locks.enter_context(exclusive(place, "write", wait=WAIT_SECONDS))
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
    return temporary / f"afore-{user}" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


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
