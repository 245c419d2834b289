"""A version names what a person was shown, so that their answer is applied to nothing else."""

import hashlib

from afore.base.errors import ChangedError
from afore.records.catalog import Catalog, Entry
from afore.records.freshness import Standing
from afore.records.model import Status


def version_of(*shown: object) -> str:
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]


def record_version(catalog: Catalog, entry: Entry, standing: Standing) -> str:
    """Of the record, and after a dot, of the cited code that confirming it would vouch for."""
    code = [(seen.citation, seen.path, seen.code) for seen in standing.unconfirmed]
    return f"{version_of(entry.path, entry.record, catalog.read(entry).body)}.{version_of(code)}"


def require_version(catalog: Catalog, entry: Entry, standing: Standing, shown: str) -> None:
    now = record_version(catalog, entry, standing)
    if now.partition(".")[0] != shown.partition(".")[0]:
        status = "" if entry.status is Status.CANDIDATE else f" Its status is {entry.status}."
        raise ChangedError(
            f"{entry.record.id} has changed since it was shown.{status} Nothing was written."
        )
    if now != shown:
        raise ChangedError(
            f"The code that {entry.record.id} cites has changed since it was shown."
            " Nothing was written."
        )
