"""Records as the notes of an Obsidian vault, in which every `[[link]]` leads to a note."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

import yaml

from afore.actions.catalog import Entry
from afore.actions.importing.marks import digest
from afore.base.plans import FileChange, Plan
from afore.base.text import decode_saved
from afore.base.values import frozen
from afore.importers.documents import CODE, WIKILINK
from afore.records.model import Link, Store
from afore.records.naming import folded

_MARK = re.compile(r'(?m)^afore_export: "(\w{12})-(\w{12})"\n')
_PROPERTIES = ("kind", "importance", "paths", "tasks", "subject", "evidence", "forbid")
_LATER = ("created", "review_by", "origin", "retired_reason")


@frozen
class Note:
    """A record, ready to be exported."""

    entry: Entry
    body: str
    """The text below the title."""
    links: tuple[tuple[Link, Entry | None], ...]


def plan_vault(folder: Path, project: str, notes: Sequence[Note], warnings: list[str]) -> Plan:
    """Write the notes, and remove unedited ones that an earlier export of `project` left."""
    owner = digest(project)
    present = sorted(folder.iterdir()) if folder.is_dir() else []
    own = {path: data for path in present if (data := _own_note(path, owner))}
    names = _names(notes, {folded(path.name) for path in present if path not in own})
    ids = {
        folded(i): n for n in reversed(notes) for i in (n.entry.record.id, *n.entry.record.aliases)
    }
    by_id = {key: names[note.entry.path] for key, note in ids.items()}
    wanted: dict[Path, Note | None] = dict.fromkeys(own)
    wanted |= {folder / f"{names[note.entry.path]}.md": note for note in notes}
    changes = []
    for path, note in wanted.items():
        after = _signed(_text(note, names, by_id), owner) if note else None
        if path in own and _is_edited(own[path]):
            warnings.append(f"{path} was edited since it was exported, and is left as it is.")
        elif after != own.get(path):
            is_private = note is not None and note.entry.shelf.store is not Store.PROJECT
            changes.append(FileChange(path, own.get(path), after, is_private))
    return Plan(tuple(changes), () if folder.is_dir() else (folder,))


def _own_note(path: Path, owner: str) -> bytes | None:
    if path.suffix != ".md" or path.is_symlink() or not os.access(path, os.R_OK):
        return None
    data = path.read_bytes() if path.is_file() else b""
    mark = _MARK.search(decode_saved(data).text)
    return data if mark and mark[1] == owner else None


def _is_edited(data: bytes) -> bool:
    text = decode_saved(data).text
    mark = _MARK.search(text)
    return mark is None or mark[2] != digest(_MARK.sub("", text, count=1))


def _signed(text: str, owner: str) -> bytes:
    return text.replace("---\n", f'---\nafore_export: "{owner}-{digest(text)}"\n', 1).encode()


def _names(notes: Sequence[Note], taken: set[str]) -> dict[Path, str]:
    """A name for each record's note that no other file has, and that a link can spell."""
    names = {}
    for note in notes:
        stem = re.sub(r"[\[\]#^|]", "-", note.entry.record.id)
        choices = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        names[note.entry.path] = next(n for n in choices if folded(f"{n}.md") not in taken)
        taken.add(folded(f"{names[note.entry.path]}.md"))
    return names


def _text(note: Note, names: Mapping[Path, str], by_id: Mapping[str, str]) -> str:
    lines = [
        f"- {link.type.replace('_', ' ').capitalize()} [[{names[end.path]}|{_label(end)}]]"
        for link, end in note.links
        if end and end.path in names
    ]
    parts = [
        f"# {note.entry.record.title}",
        note.body,
        *["## Links", "\n".join(lines)] * bool(lines),
    ]
    text = "\n\n".join(_relinked(part, by_id) for part in parts[:2] if part)
    header = yaml.safe_dump(dict(_properties(note.entry)), allow_unicode=True, sort_keys=False)
    return "\n\n".join([f"---\n{_relinked(header, {})}---\n{text}", *parts[2:]]) + "\n"


def _label(entry: Entry) -> str:
    return re.sub(r"[\[\]|]", "", entry.record.title)


def _properties(entry: Entry) -> Iterator[tuple[str, object]]:
    record = entry.record
    yield "aliases", [_label(entry), *record.aliases]
    yield "status", str(entry.status)
    if record.tags:
        yield "tags", [re.sub(r"[^\w/-]+", "-", tag) for tag in record.tags]
    if entry.shelf.collection:
        yield "collection", entry.shelf.collection
    for key in (*_PROPERTIES, *_LATER):
        if value := getattr(record, key):
            yield key, str(value) if isinstance(value, str) else value


def _relinked(text: str, by_id: Mapping[str, str]) -> str:
    """`text` with each link outside code aimed at its note, or as plain words if it has none."""
    code = [found.span() for found in CODE.finditer(text)] if "[[" in text else []

    def link(found: re.Match[str]) -> str:
        if any(start <= found.start() < end for start, end in code):
            return found[0]
        name = by_id.get(folded(found[1]).removesuffix(".md"))
        return found[0].replace(found[1], name, 1) if name else found[3] or found[1]

    return WIKILINK.sub(link, text)
