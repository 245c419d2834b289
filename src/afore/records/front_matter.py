"""Writing front matter: a new record's, and one key of an existing one, leaving the rest alone."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

import yaml

from afore.base.errors import AforeError
from afore.records.fields import field_of
from afore.records.header import LOADER, Entry, Table, read_header
from afore.records.model import LinkType, Record
from afore.records.vocabulary import plain

FieldValue = str | date | Sequence[str] | Mapping[str, Sequence[str]]

_ORDER = ("kind", "status", "importance", "paths", "tasks", "tags", "subject", "evidence")
_LATER = ("forbid", "aliases", "created", "review_by", "origin", "retired_reason")
# Other tools' YAML readers would turn these into booleans or nothing.
_RESERVED = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_BARE = re.compile(r"[^\W\d](?:[\w./ -]*[\w./-])?")
_NO_FOLDING = 10**9


def front_matter_of(record: Record) -> str:
    """The fields that differ from their defaults, between rules. Empty if there are none."""
    links: dict[str, list[str]] = {}
    for link in record.links:
        links.setdefault(link.type, []).append(link.target)
    blank = Record("", "")
    fields: dict[str, FieldValue] = {}
    for key in (*_ORDER, "links", *_LATER):
        if getattr(record, key) != getattr(blank, key):
            fields[key] = links if key == "links" else getattr(record, key)
    lines = "".join(f"{key}: {_written(value)}\n" for key, value in fields.items())
    return f"---\n{lines}---\n" if lines else ""


def with_field(text: str, key: str, value: FieldValue | None) -> str:
    """`text` with a key set, under whichever synonym it has there, or removed for None."""
    header = read_header(text)
    if not header.body_start:
        return text if value is None else f"---\n{key}: {_written(value)}\n---\n{text}"
    source, table = text[header.start : header.end], header.table
    entries = [entry for entry in table.entries if field_of(entry.key) == field_of(key)]
    if value is not None:
        entries = [entry for entry in entries if plain(entry.key) == plain(key)] or entries
    if entries and (value is None or len(entries) > 1):
        source = _removed(source, table, entries[-1])
        return with_field(text[: header.start] + source + text[header.end :], key, value)
    if value is not None:
        source = _set(source, entries[0], value) if entries else _added(source, table, key, value)
    return text[: header.start] + source + text[header.end :]


def with_links(text: str, link_type: LinkType, targets: Sequence[str]) -> str:
    """`text` with exactly these targets for one type of link."""
    header = read_header(text)
    source = text[header.start : header.end]
    holders = [entry for entry in header.table.entries if field_of(entry.key) == "links"]
    tables = [h.value for h in holders if isinstance(h.value, Table) and h.value.entries]
    if any(
        h.value not in ("", "~", "null", []) and not isinstance(h.value, Table) for h in holders
    ):
        raise AforeError("Its links are not written as `links: {TYPE: [ID]}`.")
    found = [(t, e) for t in (*tables, header.table) for e in t.entries if _is_link(e, link_type)]
    if found and (not targets or len(found) > 1):
        table, entry = found[-1]
        if table is not header.table and len(table.entries) == 1:
            table, entry = header.table, next(h for h in holders if h.value is table)
        rest = text[: header.start] + _removed(source, table, entry) + text[header.end :]
        return with_links(rest, link_type, targets)
    if not targets:
        return text
    if not found and not tables:
        return with_field(text, "links", {link_type: targets})
    if found:
        source = _set(source, found[0][1], targets)
    else:
        source = _added(source, tables[0], link_type, targets)
    return text[: header.start] + source + text[header.end :]


def _is_link(entry: Entry, link_type: LinkType) -> bool:
    return field_of(entry.key) == link_type


def _written(value: FieldValue) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_written(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, str):
        return "[" + ", ".join(map(_written, value)) + "]"
    if _BARE.fullmatch(value) and value.lower() not in _RESERVED:
        return str(value)
    return yaml.safe_dump(str(value), default_style='"', allow_unicode=True, width=_NO_FOLDING)[:-1]


def _set(source: str, entry: Entry, value: FieldValue) -> str:
    end = _end_of(source, entry)
    line = f"{_written(entry.key)}: {_written(value)}"
    return _with_comments(source, entry, source[: entry.start] + line + source[end:])


def _added(source: str, table: Table, key: str, value: FieldValue) -> str:
    line = f"{key}: {_written(value)}"
    if not table.entries:
        return (source.replace("{}", "", 1) if table.braced else source) + line + "\n"
    last = table.entries[-1]
    end = _end_of(source, last)
    if table.braced:
        return f"{source[:end]}, {line}{source[end:]}"
    indent = " " * (last.start - _line_start(source, last.start))
    # A block scalar's closing blank lines are part of its value.
    end = source.index("\n", max(end, last.end - 1)) + 1
    return f"{source[:end]}{indent}{line}\n{source[end:]}"


def _removed(source: str, table: Table, entry: Entry) -> str:
    before, after = source[: entry.start], source[_end_of(source, entry) :].lstrip(" \t")
    if table.braced and after.startswith(","):
        after = after[1:].lstrip(" ")
    elif table.braced:
        before = re.sub(r", *\Z", "", before)
    elif after.startswith("\n"):
        before, after = before.rstrip(" "), after[1:]
    return _with_comments(source, entry, before + after)


def _with_comments(source: str, entry: Entry, edited: str) -> str:
    """`edited`, with the comments from inside the old value on lines of their own above it."""
    comments, reached = [], entry.start
    for token in yaml.scan(source, LOADER):
        start, end = token.start_mark.index, token.end_mark.index
        if reached <= start <= entry.end and end > start:
            comments += re.findall(r"#.*\n", source[reached:start])
            reached = end
    top = _line_start(source, entry.start)
    return edited[:top] + "".join(comments) + edited[top:]


def _end_of(source: str, entry: Entry) -> int:
    return len(source[: entry.end].rstrip())


def _line_start(source: str, offset: int) -> int:
    return source.rfind("\n", 0, offset) + 1
