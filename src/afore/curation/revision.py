"""One write to the record stores, what it did, and advice for whoever made it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from afore.base.checkouts import Checkout, find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError, ChangedError, NotFoundError, UsageError
from afore.base.failures import record_failure
from afore.base.git import ask_git
from afore.base.plans import FileChange, Plan, current_bytes
from afore.base.projects import Project, Projects
from afore.base.refs import RecordRef, parse_ref
from afore.base.strings import decode_saved
from afore.base.values import field, frozen, replace
from afore.curation.versions import require_version
from afore.recall.show import near_names
from afore.records.catalog import Catalog, Entry, open_catalog, with_shared
from afore.records.editing import FieldValue, set_field
from afore.records.freshness import FreshnessChecker
from afore.records.kept import keep_copies
from afore.records.listing import project_subjects
from afore.records.model import RECORD_FIELDS, Kind, LinkType, Record, Status, Store
from afore.records.parsing import parse_record
from afore.records.similarity import SETTLING_LINKS, scope_of, scopes_overlap, similar_to
from afore.records.stores import Shelf, has_no_effect, shelves
from afore.records.writes import author_of, planning
from afore.text.hidden_characters import hidden_characters
from afore.text.secrets import mask
from afore.text.words import terms

_LARGEST_CHANGED = 20_000_000  # A plan and its journal hold each file several times.

_IN_WORK_TREE = (
    "{} is a linked work tree: commit its records before it is removed. Until then afore keeps a"
    " copy, which `afore doctor` can bring back."
)

_CONFLICT_MARKER = re.compile(r"(?m)^(?:# )?(?:<{7}|>{7})(?: \S|\s*$)")

_PROJECTS = "the project's"
_MOST_NAMED = 3
_FEWEST_NEW_TERMS = 2

Written = tuple[tuple[Path, bytes | None, bytes | None], ...]
"""Each file of a write, before and after. Plain values, since public results hold them."""


@frozen(kw_only=True)
class Consent:
    """The approval and the preview options of a write."""

    user_approved: bool = False
    dry_run: bool = False
    plan: str | None = None
    """The id that a preview printed. Any other plan is refused."""
    version: str | None = None
    """That of the record as it was shown. Any other is refused."""


class Revision:
    """Gathers changes to files. The catalog finds records; what is changed is read from disk."""

    def __init__(
        self,
        env: Environment,
        checkout: Checkout | None,
        project: Project | None,
        catalog: Catalog,
        consent: Consent,
        warnings: list[str],
    ) -> None:
        self.env, self.checkout, self.project = env, checkout, project
        self.catalog = catalog
        self.consent = consent
        self.author = author_of(env, user_approved=consent.user_approved)
        self.warnings = warnings
        self.checker = FreshnessChecker(env)
        """It reads a file once, so the code that is stamped is the code that was checked."""
        self._changes: dict[Path, FileChange] = {}

    def entry(self, written: str | RecordRef) -> Entry:
        """A record that is to be changed."""
        entry = self.readable(written)
        if entry.shelf.shared:
            raise _read_only(entry.shelf, str(entry.ref))
        return entry

    def readable(self, written: str | RecordRef) -> Entry:
        """Also a record of a shared store, which a link may point at."""
        ref = parse_ref(written) if isinstance(written, str) else written
        if not isinstance(ref, RecordRef) or ref.section:
            raise UsageError(f"{ref} is not the id of a whole record.")
        if entry := self.catalog.find(ref):
            return entry
        hint = " ".join([*self.warnings, near_names(self.catalog, ref)])
        raise NotFoundError(f"No record is called {ref}. Nothing was written.", hint=hint)

    def data(self, entry: Entry) -> bytes:
        """The record's file, with the changes so far."""
        data = self._change(entry.path).after
        if data is None:
            raise AforeError(f"{entry.path} is gone. Nothing was written.")
        return data

    def original(self, entry: Entry) -> bytes:
        return self._change(entry.path).before or b""

    def require_shown(self, entry: Entry) -> None:
        if (shown := self.consent.version) is not None:
            require_version(self.catalog, entry, self.checker.of(entry), shown)

    def require_sound(self, entry: Entry) -> None:
        flaws = parse_record(entry.record.id, self.data(entry)).flaws
        if flaw := next((flaw for flaw in flaws if flaw.fatal), None):
            raise AforeError(
                f"{entry.path}:{flaw.line}: {mask(flaw.message)} Nothing was written.",
                hint="Mend that line by hand first.",
            )

    def record(self, entry: Entry) -> Record:
        return parse_record(entry.record.id, self.data(entry)).record

    def change(self, entry: Entry, edit: Callable[[bytes], bytes]) -> None:
        data = self.data(entry)
        try:
            self.put(entry.path, edit(data))
        except AforeError as error:
            message = f"{entry.path}: {mask(error.message)} Nothing was written."
            raise type(error)(message, hint=error.hint) from error

    def set(self, entry: Entry, **values: FieldValue | None) -> None:
        """Give fields these values. One that has its value keeps its spelling; empty removes."""
        record = self.record(entry)
        for name, value in values.items():
            if (getattr(record, name) or None) != (value or None):
                self.change(entry, partial(set_field, key=name, value=value or None))

    def put(self, path: Path, data: bytes | None, shelf: Shelf | None = None) -> None:
        """Give a file this content; None deletes it. A new file needs its `shelf`."""
        for copy in self.catalog.shelves:
            if copy.shared and path.is_relative_to(copy.folder):
                raise _read_only(copy, path.stem)
        private = shelf is not None and shelf.store is not Store.PROJECT
        before = self._change(path).after
        self._changes[path] = replace(self._change(path), after=data, private=private)
        if data and path.suffix == ".md":
            self.warnings += _new_flaws(self.env, self.checkout, before or b"", data)
        is_shared = data and shelf and not private and path.suffix == ".md"
        if is_shared and self.checkout and self.checkout.link_mark():
            warning = _IN_WORK_TREE.format(self.checkout.root)
            if warning not in self.warnings:
                self.warnings.append(warning)

    def is_changed(self, entry: Entry) -> bool:
        change = self._change(entry.path)
        return change.before != change.after

    def require_own(self, entry: Entry, action: str) -> None:
        """An agent may change a candidate. For any other record it proposes a successor."""
        if not self.author.is_trusted and self.record(entry).status is not Status.CANDIDATE:
            raise AforeError(
                f"{action} the {entry.status} record {entry.ref} is a person's call, and"
                f" {self.author.agent} is calling. Nothing was written.",
                hint=f'Propose a successor: afore add "..." --supersedes {entry.ref}. Or ask the'
                " user, and if they agree, repeat the command with --user-approved.",
            )

    def sign(self, entry: Entry, action: str) -> None:
        """Note in `origin` that an agent changed this record, and whether the user approved."""
        origin, mark = self.record(entry).origin or "", f"{action} by {self.author.origin}"
        is_known = origin == self.author.origin or mark in origin.split("; ")
        if self.author.agent and self.is_changed(entry) and not is_known:
            self.set(entry, origin=f"{origin}; {mark}" if origin else mark)

    @property
    def plan(self) -> Plan:
        changes = [change for change in self._changes.values() if change.before != change.after]
        # Deletions come last, so that a reader never finds a moved record in neither place.
        return Plan(tuple(sorted(changes, key=lambda change: change.after is None)))

    @property
    def written(self) -> Written:
        return tuple((change.path, change.before, change.after) for change in self.plan.changes)

    @property
    def diff(self) -> str:
        return mask(self.plan.diff(self.checkout.root if self.checkout else None))

    def _change(self, path: Path) -> FileChange:
        if path not in self._changes:
            if path.is_file() and path.stat().st_size > _LARGEST_CHANGED:
                raise AforeError(
                    f"{path} is over the limit of {_LARGEST_CHANGED:,} bytes for a file that afore "
                    "moves or deletes. Nothing was written.",
                    hint="Shorten or delete it yourself.",
                )
            data = current_bytes(path)
            self._changes[path] = FileChange(path, data, data)
        return self._changes[path]


def _read_only(shelf: Shelf, ref: str) -> AforeError:
    return AforeError(
        f"{ref} is of the shared store {shelf.shared}, and is read-only here. Nothing was written.",
        hint=f"Change it in {shelf.address}, and run `afore sync`. A project can make an exception:"
        f' afore add "..." --path PATTERN --link exception_to:{ref}',
    )


@contextmanager
def revising(env: Environment, consent: Consent) -> Iterator[Revision]:
    """Make changes inside this block, under the write lock. They are applied at its end."""
    checkout = find_checkout(env)
    project = Projects(env, remember=not consent.dry_run).of(checkout) if checkout else None
    warnings: list[str] = []
    with (
        planning(env, warnings, dry_run=consent.dry_run) as apply,
        open_catalog(
            env, only=with_shared(env, shelves(env, checkout, project, warnings), warnings)
        ) as catalog,
    ):
        revision = Revision(env, checkout, project, catalog, consent, warnings)
        yield revision
        plan = revision.plan
        if consent.plan is not None and consent.plan.strip().lower() != plan.id:
            raise ChangedError(
                f"This write is now plan {plan.id}, not {consent.plan}. Nothing was written.",
                hint="Preview it again, to see what it would do now.",
            )
        apply(plan)
        if checkout and plan and not consent.dry_run:
            try:
                keep_copies(env, checkout)
            except OSError as error:  # The write itself is done, and must not seem to have failed.
                record_failure(env, "keeping copies", error)


@frozen
class RevisedRecord:
    """One record, as it is after the write."""

    ref: str
    title: str
    status: Status
    path: Path
    changed: tuple[str, ...]
    """Its fields that differ, and `text`, `id` or `place`. Empty if the file is as it was."""


@frozen
class RevisedRecords:
    """The records that were asked for, then any others that changed with them."""

    ref: str
    items: tuple[RevisedRecord, ...]
    advice: tuple[str, ...]
    plan: str
    diff: str
    dry_run: bool
    warnings: tuple[str, ...]
    written: Written = field(default=(), repr=False, compare=False)
    """What `undo` takes back."""


@frozen
class Similar:
    """An existing record that a new one resembles."""

    ref: str
    title: str
    status: Status
    similarity: float


def revised_record(revision: Revision, entry: Entry) -> RevisedRecord:
    before, after = (
        parse_record(entry.record.id, data)
        for data in (revision.original(entry), revision.data(entry))
    )
    names = (each.name for each in RECORD_FIELDS)
    changed = [n for n in names if getattr(before.record, n) != getattr(after.record, n)]
    if revision.is_changed(entry) and not changed:
        changed.append("text")
    status = after.record.status if "status" in changed else entry.status
    title = after.record.title if "title" in changed else entry.record.title
    return RevisedRecord(str(entry.ref), title, status, entry.path, tuple(changed))


def revised(
    revision: Revision, records: Iterable[RevisedRecord], advice: Iterable[str] = ()
) -> RevisedRecords:
    items = tuple(dict.fromkeys(records))
    return RevisedRecords(
        ref=items[0].ref,
        items=items,
        advice=tuple(advice),
        plan=revision.plan.id,
        diff=revision.diff,
        dry_run=revision.consent.dry_run,
        warnings=tuple(revision.warnings),
        written=revision.written,
    )


# Advice on a record. None of it stops the write.


def _new_flaws(env: Environment, checkout: Checkout | None, old: bytes, new: bytes) -> list[str]:
    """What a write brings into a record that is hardly ever meant, and easy to overlook."""
    was, text = decode_saved(old).text, decode_saved(new).text
    found = []
    known = {hidden.name for hidden in hidden_characters(was)}
    if hidden := next((h for h in hidden_characters(text) if h.name not in known), None):
        found.append(
            f"Line {hidden.line} of the record holds a hidden character, {hidden.name}, which a"
            " reviewer cannot see. `afore check` fails on it in a project's record."
        )
    if _CONFLICT_MARKER.search(text) and not _CONFLICT_MARKER.search(was):
        found.append("The record holds the markers of a merge conflict.")
    if checkout and "commit:" in text.lower():
        cited, had = (parse_record("", data).record.evidence for data in (new, old))
        found += [
            f"git finds no {each} in {checkout.root}."
            for each in cited
            if each not in had and each.lower().startswith("commit:")
            if not _has_commit(env, checkout, each.partition(":")[2].strip())
        ]
    return found


def _has_commit(env: Environment, checkout: Checkout, name: str) -> bool:
    question = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return ask_git(env, checkout.root, *question) is not None


def similar_records(record: Record, others: Sequence[Entry]) -> tuple[Similar, ...]:
    found = similar_to(record, [other.record for other in others])[:_MOST_NAMED]
    return tuple(
        Similar(str(others[n].ref), others[n].record.title, others[n].status, round(score, 2))
        for n, score in found
    )


def summary_advice(record: Record) -> list[str]:
    if not record.summary:
        return ["It has no summary. A sentence on why, in its body, helps to find and to judge it."]
    if len(terms(record.summary) - terms(record.title)) < _FEWEST_NEW_TERMS:
        return ["Its summary adds little to its title. Say why, or what goes wrong otherwise."]
    return []


def cue_advice(record: Record) -> list[str]:
    if record.has_cues or record.kind is Kind.BRIEF:
        return []
    cues = "`when` (the situation, or always), `triggers` (words of such a task) and `near` (files)"
    if record.is_users_rule:
        return [f"It has no cues, so every session starts with it. Narrower rules take {cues}."]
    return [f"It has no cues, so a task that needs it may miss it. An edit can add {cues}."]


def evidence_advice(env: Environment, record: Record) -> list[str]:
    """A path that lacks `file:` is kept as plain words, which is seldom what was meant."""
    return [
        f"The evidence {each} is not checked. As file:{each}, it is flagged when the code changes."
        for each in record.evidence
        if os.path.isfile(env.cwd / each.partition("#")[0].partition(":")[0])
    ]


def subject_advice(
    revision: Revision, record: Record, shelf: Shelf, others: Sequence[Entry]
) -> list[str]:
    """Names the active records that settle the same subject for some of the same files."""
    if not record.subject or record.status is Status.RETIRED:
        return []
    subjects = project_subjects(revision.catalog.shelves, revision.warnings)
    subject, scope = subjects.canonical(record.subject), scope_of(record, shelf.collection)
    rivals = [
        other
        for other in others
        if other.status is Status.ACTIVE
        and subjects.canonical(other.record.subject or "") == subject
        and scopes_overlap(scope, scope_of(other.record, other.shelf.collection))
        and not (_settles(record, other.record) or _settles(other.record, record))
    ]
    return [
        f"{rival.ref} also settles {subject} for some of the same files. "
        + (
            f"It is {'a shared' if rival.shelf.shared else _PROJECTS} rule, so it overrules this"
            f" {shelf.store} record."
            if has_no_effect(LinkType.EXCEPTION_TO, shelf, rival.shelf, rival.record)
            else "Link the two by exception_to or distinct_from."
            if rival.shelf.shared
            else "Link the two by supersedes, exception_to or distinct_from."
        )
        for rival in rivals[:_MOST_NAMED]
    ]


def _settles(record: Record, other: Record) -> bool:
    targets = (link.target for link in record.links if link.type in SETTLING_LINKS)
    names = {target.rpartition(":")[2].rpartition("/")[2] for target in targets}
    return not names.isdisjoint((other.id, *other.aliases))
