"""Personal and global records in an exchange: giving out changes, and taking them in."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from afore.base.errors import AforeError
from afore.base.files import is_within
from afore.base.plans import FileChange, Plan, apply, current_bytes
from afore.base.projects import Project, Projects
from afore.base.strings import decode_saved, fingerprint
from afore.exchange import ledgers
from afore.exchange.ledgers import Lineage, Lineages
from afore.exchange.parcels import LONGEST_RECORD, GuardNews, RecordNews
from afore.history.exchanging import Borders, Outbox, ProjectLine, reworded_project
from afore.history.redaction import redacted
from afore.records import tombstones
from afore.records.catalog import open_catalog
from afore.records.stores import Shelf, global_shelf, personal_shelves, record_files
from afore.records.vectors import purge_record_vectors
from afore.usage.deliveries import erase_records
from afore.usage.erasing import erase_record_uses

_RIVAL = r"-rival-[0-9a-f]{6}\.md\Z"
_PATH = r"(?i)(?:[^\x00-\x1f/\\:.][^\x00-\x1f/\\:]{0,240}(?:/|\Z)){1,20}(?<=\.md)"

Clean = Callable[[str], str]
_Untold = tuple[str, str, RecordNews | GuardNews]


class _File(NamedTuple):
    path: Path
    name: str
    """Its path on the shelf, with forward slashes."""
    text: str | None
    """None for one that is not exchanged, and must not pass for deleted."""


class _Store:
    """The global records, or the personal ones of one project, under all of its ids."""

    def __init__(self, project: Project | None, shelves: list[Shelf], warnings: list[str]) -> None:
        self.project = project
        self.shelves = shelves
        self.ids = project.ids if project else ("",)
        self.files: dict[str, _File] = {}
        unread: list[str] = []
        for shelf in reversed(shelves):
            for found in record_files(shelf, unread):
                path = Path(found.path)
                name = path.relative_to(shelf.folder).as_posix()
                fault = "is over 1 MB" if found.size > LONGEST_RECORD else _fault(shelf, name)
                try:
                    text = None if fault else decode_saved(path.read_bytes()).text
                except OSError as error:
                    text, fault = None, f"could not be read ({error.strerror})"
                self.files[_digest(name)] = _File(path, name, text)
                warnings += [f"{path} {fault}, and is not exchanged."] if fault else []
        self.is_whole = not unread
        self.is_there = any(shelf.folder.is_dir() for shelf in shelves)

    def ref(self, name: str) -> str:
        record = name.rpartition("/")[2][: -len(".md")]
        return f"personal:{self.project.name}/{record}" if self.project else f"global:{record}"


def _fault(shelf: Shelf, name: str) -> str | None:
    if not re.fullmatch(_PATH, name):
        return "has a name that not every system can use"
    real = os.path.realpath(shelf.folder / name)
    return None if is_within(real, os.path.realpath(shelf.folder)) else "is a link to elsewhere"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]


def _edit_id(earlier: frozenset[str], era: int, text: str) -> str:
    """Not random, so that two machines agree on an edit which both have made."""
    return _digest(f"{sorted(earlier)} {era} {text}")


class Records:
    """This machine's records, beside their lineages. The caller saves `lineages`."""

    def __init__(self, borders: Borders, warnings: list[str]) -> None:
        self._borders, self._env = borders, borders.env
        self._warnings = warnings
        self.lineages = ledgers.load(self._env, ledgers.LINEAGES, Lineages)
        self.written: list[str] = []
        self.removed: list[str] = []
        self.rivals: list[str] = []
        self._stores: dict[str, _Store] = {}

    def look(self) -> None:
        """Read the files, and count each change since the last look as an edit."""
        self._stores = {}
        holders = {slot.partition("/")[0] for slot in self.lineages.records}
        folder = self._env.afore_home / "personal"
        holders.update(os.listdir(folder) if folder.is_dir() else ())
        projects = (p for p in Projects(self._env).known if not holders.isdisjoint(p.ids))
        for store in [self._store(project) for project in (None, *projects)]:
            self._note_changes(store)

    def _store(self, project: Project | None) -> _Store:
        name, env = project.id if project else "", self._env
        if name not in self._stores:
            shelves = personal_shelves(env, None, project) if project else [global_shelf(env)]
            self._stores[name] = _Store(project, shelves, self._warnings)
        return self._stores[name]

    def _slot(self, store: _Store, key: str) -> str:
        slots = [f"{each}/{key}" for each in store.ids]
        return next((slot for slot in slots if slot in self.lineages.records), slots[0])

    def _known(self, store: _Store) -> set[str]:
        slots = (slot.partition("/") for slot in self.lineages.records)
        return {key for holder, _, key in slots if holder in store.ids}

    def _note_changes(self, store: _Store) -> None:
        known = self.lineages.records
        for key, file in store.files.items():
            slot = self._slot(store, key)
            before = known.get(slot, Lineage())
            if file.text is not None and before.digest != _digest(file.text):
                edit = _edit_id(before.edits, before.era, file.text)
                known[slot] = Lineage(before.edits | {edit}, before.era, _digest(file.text))
        for key in self._known(store) - store.files.keys() if store.is_whole else ():
            slot = self._slot(store, key)
            before = known[slot]
            if before.digest is None:
                continue
            # A folder that is missing may come back, and must not empty the other machines.
            if not store.is_there or self._was_handed_on(store, key):
                del known[slot]
            else:
                known[slot] = Lineage(before.edits, before.era + (not before.is_gone), is_gone=True)
                self.lineages.owes_purge = True

    def _was_handed_on(self, store: _Store, key: str) -> bool:
        """Parting a project moves its records to its heirs, which deletes none."""
        heirs = (
            s for s in self._stores.values() if s.project and {*s.project.former} & {*store.ids}
        )
        return any(key in heir.files for heir in heirs)

    def news(self, told: dict[str, str], clean: Clean) -> Iterator[_Untold]:
        """What the place lacks, each with the name and mark that `told` gets once it is sent."""
        for store in self._stores.values():
            found: list[_Untold] = [
                *self._guard_news(store, told),
                *self._record_news(store, told, clean),
            ]
            line = self._borders.line_of(store.project.id) if found and store.project else None
            if line and self._borders.excludes(line):
                # Only the deletion of what was sent before the exclusion.
                found = [
                    (name, mark, news)
                    for name, mark, news in found
                    if name in told and isinstance(news, RecordNews) and news.text is None
                ]
            for name, mark, news in found:
                project = line and reworded_project(line, clean)
                yield name, mark, replace(news, project=project)

    def _record_news(
        self, store: _Store, told: dict[str, str], clean: Clean
    ) -> Iterator[tuple[str, str, RecordNews]]:
        for key in sorted(self._known(store)):
            slot, file = self._slot(store, key), store.files.get(key)
            lineage = self.lineages.records[slot]
            news = RecordNews(key, lineage.edits, lineage.era)
            if told.get(slot) == lineage.mark:
                continue
            if lineage.is_gone:
                yield slot, lineage.mark, news
            elif file and clean(file.name) != file.name:
                fault = "has a secret or a forgotten phrase in its name"
                self._warnings.append(f"{file.path} {fault}, and is not exchanged.")
            elif file and file.text is not None:
                yield slot, lineage.mark, replace(news, path=file.name, text=clean(file.text))

    def _guard_news(
        self, store: _Store, told: dict[str, str]
    ) -> Iterator[tuple[str, str, GuardNews]]:
        for kept in tombstones.read_tombstones(store.shelves, []):
            guard = kept.tombstone
            is_sound = re.fullmatch(r"[0-9a-f]{64}", guard.digest) and guard.length <= 100_000
            if is_sound and (name := _guard_name(store, guard.digest)) not in told:
                yield name, "", GuardNews(guard.digest, guard.length, guard.anywhere)

    def take(
        self,
        records: Iterable[RecordNews],
        guards: Iterable[GuardNews],
        told: dict[str, str],
        clean: Clean,
    ) -> bool:
        """Returns whether all could be written. `told` gains what the place is seen to have."""
        is_complete = True
        arrived: dict[tuple[_Store, str], list[RecordNews]] = {}
        for news in records:
            if store := self._store_for(news.project, clean):
                text = news.text and clean(news.text)
                arrived.setdefault((store, news.key), []).append(replace(news, text=text))
        for (store, key), versions in arrived.items():
            file = store.files.get(key)
            own = file and file.text and clean(file.text)
            # The text that is here already tells where this machine stands among the others.
            for news in sorted(versions, key=lambda n: (-n.era, n.text != own, -len(n.edits))):
                try:
                    self._take(store, news, clean)
                except _RefusedError as refusal:
                    self._warnings.append(f"A record that arrived is left out: {refusal}.")
                    continue
                except (AforeError, OSError) as error:
                    self._warnings.append(f"A record that arrived could not be written: {error}")
                    is_complete = False
                    break
                slot = self._slot(store, key)
                theirs = Lineage(news.edits, news.era, is_gone=news.text is None)
                if self.lineages.records.get(slot, Lineage()).mark == theirs.mark:
                    told[slot] = theirs.mark
        for guard in guards:
            if store := self._store_for(guard.project, clean):
                self._take_guard(store, guard)
                told[_guard_name(store, guard.digest)] = ""
        return is_complete

    def _store_for(self, line: ProjectLine | None, clean: Clean) -> _Store | None:
        if line and self._borders.excludes(line):
            return None
        return self._store(self._borders.project_of(line, clean) if line else None)

    def _take(self, store: _Store, news: RecordNews, clean: Clean) -> None:
        slot, known = self._slot(store, news.key), self.lineages.records
        mine, file = known.get(slot, Lineage()), store.files.get(news.key)
        if news.era < mine.era or (news.era == mine.era and news.edits <= mine.edits):
            return
        if file and file.text is None:
            raise _RefusedError(f"it would replace {file.path}")
        if news.text is None:
            self._take_deletion(store, news)
            return
        own, text = clean(file.text) if file and file.text is not None else None, news.text
        edits = mine.edits | news.edits
        if file is None:
            file = self._new_file(store, news, clean, is_known=slot in known)
        elif own not in (None, text) and (mine.is_gone or not mine.edits <= news.edits):
            # Every machine makes the same choice, so they agree without another round.
            rival, text = sorted((own or "", text), key=_digest)
            # The choice is an edit too: one that met the rivals in another order may differ.
            edits |= {_edit_id(edits, news.era, text)}
            name = f"{file.name[: -len('.md')][:200]}-rival-{_digest(rival)[:6]}.md"
            if _digest(name) not in store.files:
                self._write(store, _File(store.shelves[0].folder / name, name, rival))
        if text != own:
            file = self._write(store, file._replace(text=text))
        known[slot] = Lineage(edits, news.era, _digest(file.text or ""))

    def _new_file(self, store: _Store, news: RecordNews, clean: Clean, *, is_known: bool) -> _File:
        shelf, text = store.shelves[0], news.text or ""
        if _digest(news.path) != news.key or _fault(shelf, news.path):
            raise _RefusedError("its path is not one on a shelf of records")
        if clean(news.path) != news.path:
            raise _RefusedError("its name holds a secret or a forgotten phrase")
        if os.path.lexists(path := shelf.folder / news.path):
            raise _RefusedError(f"it would replace {path}")
        title = next(iter(re.findall(r"(?m)^# +(.+)", text)), "")
        guards = [] if is_known else tombstones.read_tombstones(store.shelves, [])
        if against := tombstones.tombstones_against(guards, title, text):
            raise _RefusedError(f"it runs into the tombstone {against[0].path}")
        return _File(path, news.path, None)

    def _take_deletion(self, store: _Store, news: RecordNews) -> None:
        slot, file = self._slot(store, news.key), store.files.get(news.key)
        mine, digest = self.lineages.records.get(slot, Lineage()), None
        if file and not mine.is_gone and mine.edits <= news.edits:
            self._write(store, file._replace(text=None))
        elif file:
            digest = mine.digest
            self._warnings.append(
                f"{store.ref(file.name)} was edited here and deleted on another machine. It stays"
                " here, and is not exchanged until it is edited again."
            )
        self.lineages.records[slot] = Lineage(news.edits, news.era, digest, is_gone=True)

    def _write(self, store: _Store, file: _File) -> _File:
        """Refuses if the file has changed since it was read."""
        key, before = _digest(file.name), current_bytes(file.path)
        saved, seen = decode_saved(before or b""), store.files.get(key)
        if (None if before is None else saved.text) != (seen and seen.text):
            raise AforeError(f"{file.path} changed during the exchange.")
        after = None if file.text is None else saved.encode(file.text)
        apply(self._env, Plan((FileChange(file.path, before, after, private=True),)))
        if after is None:
            del store.files[key]
            self.removed.append(store.ref(file.name))
            self.lineages.owes_purge = True
            erase_record_uses(self._env, [file.path.stem])
            erase_records(self._env.afore_home, [file.path.stem])
            return file
        store.files[key] = file = file._replace(text=decode_saved(after).text)
        is_rival = before is None and re.search(_RIVAL, file.name)
        (self.rivals if is_rival else self.written).append(store.ref(file.name))
        return file

    def _take_guard(self, store: _Store, news: GuardNews) -> None:
        kept = tombstones.read_tombstones(store.shelves, [])
        if all(each.tombstone.digest != news.digest for each in kept):
            guard = tombstones.Tombstone(news.digest, news.length, news.anywhere)
            path = tombstones.tombstone_folder(store.shelves[0]) / guard.file_name
            change = FileChange(path, current_bytes(path), guard.encode(), private=True)
            apply(self._env, Plan((change,)))

    def erase_phrases(self, outbox: Outbox) -> None:
        """Those that arrived. It is no edit, so a machine that chose to keep its records does."""
        phrases = [p for p in outbox.phrases if fingerprint(p.digest) in self.lineages.phrases]
        for store in self._stores.values() if phrases else ():
            for key, file in list(store.files.items()):
                if file.text and (text := redacted(file.text, phrases)) != file.text:
                    self._write(store, file._replace(text=text))
                    slot, known = self._slot(store, key), self.lineages.records
                    if slot in known:
                        known[slot] = replace(known[slot], digest=_digest(text))
                if redacted(file.name, phrases) != file.name:
                    self._warnings.append(_remedies_for_name(store, file))
            for kept in tombstones.read_tombstones(store.shelves, []):
                if (title := kept.tombstone.title) and redacted(title, phrases) != title:
                    guard = kept.tombstone
                    apply(self._env, Plan((FileChange(kept.path, current_bytes(kept.path), None),)))
                    self._take_guard(store, GuardNews(guard.digest, guard.length, guard.anywhere))
        self.lineages.owes_purge |= bool(phrases)
        self.lineages.phrases = set()

    def purge_indexes(self) -> None:
        if self.lineages.owes_purge:
            with open_catalog(self._env) as catalog:
                catalog.purge()
            purge_record_vectors(self._env.afore_home)
            self.lineages.owes_purge = False

    def deletions(self) -> list[tuple[str, int]]:
        """Each record that has ever been deleted, by its key, and how often."""
        found = self.lineages.records.items()
        return sorted((slot.partition("/")[2], its.era) for slot, its in found if its.era)

    def without_forgotten(self, news: RecordNews, outbox: Outbox) -> RecordNews | None:
        if news.text is not None:
            project = news.project and self._borders.known_project(news.project)
            eras = (
                self.lineages.records.get(f"{i}/{news.key}")
                for i in (project.ids if project else ("",))
            )
            is_deleted = any(lineage and lineage.era > news.era for lineage in eras)
            if is_deleted or outbox.redacted(news.path) != news.path:
                return None
        line = news.project and reworded_project(news.project, outbox.redacted)
        return replace(news, project=line, text=news.text and outbox.redacted(news.text))


class _RefusedError(Exception):
    """Why one record is not taken."""


def _remedies_for_name(store: _Store, file: _File) -> str:
    ref = f"{'personal' if store.project else 'global'}:{file.path.stem}"
    return (
        f"The name of {file.path} holds a forgotten phrase. For all your machines, erase the record"
        f" with `afore forget {ref} --mode hard`, or rename it with `afore edit {ref} --rename NEW`"
        " and then `afore edit NEW --clear aliases`."
    )


def _guard_name(store: _Store, digest: str) -> str:
    return f"guard/{store.ids[0]}/{digest[:16]}"
