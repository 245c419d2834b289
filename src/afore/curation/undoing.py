"""Taking back a write to the record stores, for as long as nothing has built on it."""

from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.plans import current_bytes
from afore.curation.revision import Consent, Written, revising
from afore.records.model import EVERY_RECORD


def undo(env: Environment, written: Written) -> None:
    """Give each file the bytes that it had. `env` is where the write was made."""
    with revising(env, Consent()) as revision:
        for path, before, after in written:
            revision.put(path, before)
            if current_bytes(path) != after:
                raise AforeError(f"{path.name} has changed since then. Nothing was undone.")
        added = {path for path, before, _ in written if before is None}
        for entry in revision.catalog.entries(EVERY_RECORD) if added else ():
            if entry.path in added and (links := revision.catalog.backlinks(entry)):
                raise AforeError(f"{links[0][1].ref} now links to {entry.ref}. Nothing was undone.")
