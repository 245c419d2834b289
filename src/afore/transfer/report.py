"""What an import did with each thing that it found."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from afore.base.strings import storable
from afore.base.values import frozen
from afore.records.model import Status, Store
from afore.text.secrets import mask


class Outcome(StrEnum):
    """What became of one thing."""

    IMPORTED = "imported"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"


@frozen(kw_only=True)
class ImportedItem:
    """An item of the source, or a part of the source that could not be read."""

    outcome: Outcome
    format: str
    file: str
    id: str | None = None
    """The source's."""
    title: str | None = None
    ref: str | None = None
    status: Status | None = None
    store: Store | None = None
    reason: str | None = None


@frozen
class ImportedExtra:
    """A run, a question or a tombstone, whose `what` is `guard`."""

    what: str
    outcome: Outcome
    file: str
    reason: str | None = None


@frozen
class Contradiction:
    """Two live records that a person should look at together."""

    one: str
    other: str
    reason: str


@frozen
class FoundSource:
    """A store of another tool."""

    format: str
    path: Path
    items: int


@frozen
class LeftPassage:
    """A part of an instruction file that only describes, and so became no record."""

    file: str
    line: int
    lines: int
    heading: str


@frozen(kw_only=True)
class ImportReport:
    """What was imported, or would be. The counts are of `items`."""

    sources: tuple[FoundSource, ...]
    imported: int
    updated: int
    unchanged: int
    skipped: int
    items: tuple[ImportedItem, ...]
    extras: tuple[ImportedExtra, ...]
    contradictions: tuple[Contradiction, ...]
    plan: str
    diff: str
    """Only in a dry run."""
    dry_run: bool
    warnings: tuple[str, ...]
    left: tuple[LeftPassage, ...] = ()


@frozen(kw_only=True)
class ProjectImport(ImportReport):
    """The import of a project's instruction files. `sources` has the other tools' stores too."""

    searched: tuple[Path, ...]
    total: int


@frozen
class FoundSources:
    """What there is to import for a project."""

    sources: tuple[FoundSource, ...]
    searched: tuple[Path, ...]
    total: int


@dataclass
class Notes:
    """What the steps have to report, gathered as they go."""

    warnings: list[str]
    failures: list[ImportedItem] = field(default_factory=list)
    extras: list[ImportedExtra] = field(default_factory=list)
    left: list[LeftPassage] = field(default_factory=list)

    def warn(self, text: str) -> None:
        self.warnings.append(mask(storable(text)))

    def skip(self, format_name: str, file: str, reason: str) -> None:
        self.failures.append(
            ImportedItem(
                outcome=Outcome.SKIPPED,
                format=format_name,
                file=storable(file),
                reason=mask(storable(reason)),
            )
        )
