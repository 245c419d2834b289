"""A record's file, new or with one thing changed. Every other line stays as it was."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date

import yaml

from afore.base.errors import AforeError
from afore.base.strings import SavedText, decode_saved, storable
from afore.base.values import replace
from afore.records.front_matter import LOADER, YamlEntry, YamlTable, read_front_matter, with_toml
from afore.records.model import RECORD_FIELDS, FieldType, LinkType, Record
from afore.records.parsing import find_headings, find_summary, parse_record, title_among
from afore.records.vocabulary import field_of, plain

FieldValue = str | date | bool | Sequence[str] | Mapping[str, Sequence[str]]

# Other tools' YAML readers would turn these into booleans or nothing.
_RESERVED = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_BARE = re.compile(r"[^\W\d](?:[\w./ -]*[\w./-])?")
_NO_FOLDING = 10**9


def new_file(record: Record, body: str = "", front_matter: str = "") -> bytes:
    """The file of a record. Its summary is read from `body`, the text below the title.

    Of `front_matter`, which a person typed, only what differs from the record is changed.
    """
    header = front_matter or _front_matter_of(record)
    data = storable(header + _heading(record.title) + "\n" + _below_title(body)).encode()
    return _with_fields_of(record, data) if front_matter else data


def _with_fields_of(record: Record, data: bytes) -> bytes:
    typed = parse_record(record.id, data).record
    for field in RECORD_FIELDS:
        value = getattr(record, field.name)
        if field.type is FieldType.PROSE or value == getattr(typed, field.name):
            continue
        if field.type is FieldType.LINKS:
            for kind in dict.fromkeys(link.type for link in (*typed.links, *value)):
                data = set_links(data, kind, [link.target for link in value if link.type is kind])
        else:
            data = set_field(data, field.name, value or None)
    return data


def set_field(data: bytes, key: str, value: FieldValue | None) -> bytes:
    """Set a key of the front matter, known or not. None removes it."""
    return _edit(data, {field_of(key)}, lambda text: _with_field(text, key, value))


def set_links(data: bytes, link_type: LinkType, targets: Sequence[str]) -> bytes:
    """Give one type of link exactly these targets."""
    return _edit(data, {"links"}, lambda text: _with_links(text, link_type, targets))


def set_title(data: bytes, title: str) -> bytes:
    return _edit(data, {"title"}, lambda text: _with_title(text, title))


def set_summary(data: bytes, summary: str) -> bytes:
    """Replace the paragraph that is read as the summary, or add one below the title."""
    words = " ".join(summary.split())
    edited = _edit(data, {"summary"}, lambda text: _with_summary(text, words))
    if not words.startswith(parse_record("", edited).record.summary.rstrip("…") or "\n"):
        raise AforeError("That text would not be read as the summary.", hint="Write a sentence.")
    return edited


def set_body(data: bytes, body: str) -> bytes:
    """Replace everything below the title, and with it the summary and any status stated there."""
    return _edit(data, {"summary", "status"}, lambda text: _with_body(text, body))


def _front_matter_of(record: Record) -> str:
    """The fields that differ from their defaults, between rules. Empty if there are none."""
    links: dict[str, list[str]] = {}
    for link in record.links:
        links.setdefault(link.type, []).append(link.target)
    fields: dict[str, FieldValue] = {}
    for field in RECORD_FIELDS:
        value = getattr(record, field.name)
        if field.type is not FieldType.PROSE and value != field.default:
            fields[field.name] = links if field.type is FieldType.LINKS else value
    lines = "".join(f"{key}: {_written(value)}\n" for key, value in fields.items())
    return f"---\n{lines}---\n" if lines else ""


def _with_field(text: str, key: str, value: FieldValue | None) -> str:
    """`text` with a key set, under whichever synonym it has there, or removed for None."""
    header = read_front_matter(text)
    if not header.body_start:
        return text if value is None else f"---\n{key}: {_written(value)}\n---\n{text}"
    source, table = text[header.start : header.end], header.table
    entries = [entry for entry in table.entries if field_of(entry.key) == field_of(key)]
    if value is not None:
        entries = [entry for entry in entries if plain(entry.key) == plain(key)] or entries
    if entries and (value is None or len(entries) > 1):
        source = _removed(source, table, entries[-1])
        return _with_field(text[: header.start] + source + text[header.end :], key, value)
    if value is not None:
        source = _set(source, entries[0], value) if entries else _added(source, table, key, value)
    return text[: header.start] + source + text[header.end :]


def _with_links(text: str, link_type: LinkType, targets: Sequence[str]) -> str:
    """`text` with exactly these targets for one type of link."""
    header = read_front_matter(text)
    source = text[header.start : header.end]
    holders = [entry for entry in header.table.entries if field_of(entry.key) == "links"]
    tables = [h.value for h in holders if isinstance(h.value, YamlTable) and h.value.entries]
    if any(
        h.value not in ("", "~", "null", []) and not isinstance(h.value, YamlTable) for h in holders
    ):
        raise AforeError("Its links are not written as `links: {TYPE: [ID]}`.")
    found = [(t, e) for t in (*tables, header.table) for e in t.entries if _is_link(e, link_type)]
    if found and (not targets or len(found) > 1):
        table, entry = found[-1]
        if table is not header.table and len(table.entries) == 1:
            table, entry = header.table, next(h for h in holders if h.value is table)
        rest = text[: header.start] + _removed(source, table, entry) + text[header.end :]
        return _with_links(rest, link_type, targets)
    if not targets:
        return text
    if not found and not tables:
        return _with_field(text, "links", {link_type: targets})
    if found:
        source = _set(source, found[0][1], targets)
    else:
        source = _added(source, tables[0], link_type, targets)
    return text[: header.start] + source + text[header.end :]


def _is_link(entry: YamlEntry, link_type: LinkType) -> bool:
    return field_of(entry.key) == link_type


def _written(value: FieldValue) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_written(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, str):
        return "[" + ", ".join(map(_written, value)) + "]"
    if _BARE.fullmatch(value) and value.lower() not in _RESERVED:
        return str(value)
    return yaml.safe_dump(str(value), default_style='"', allow_unicode=True, width=_NO_FOLDING)[:-1]


def _set(source: str, entry: YamlEntry, value: FieldValue) -> str:
    end = _end_of(source, entry)
    line = f"{_written(entry.key)}: {_written(value)}"
    return _with_comments(source, entry, source[: entry.start] + line + source[end:])


def _added(source: str, table: YamlTable, key: str, value: FieldValue) -> str:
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


def _removed(source: str, table: YamlTable, entry: YamlEntry) -> str:
    before, after = source[: entry.start], source[_end_of(source, entry) :].lstrip(" \t")
    if table.braced and after.startswith(","):
        after = after[1:].lstrip(" ")
    elif table.braced:
        before = re.sub(r", *\Z", "", before)
    elif after.startswith("\n"):
        before, after = before.rstrip(" "), after[1:]
    return _with_comments(source, entry, before + after)


def _with_comments(source: str, entry: YamlEntry, edited: str) -> str:
    """`edited`, with the comments from inside the old value on lines of their own above it."""
    comments, reached = [], entry.start
    for token in yaml.scan(source, LOADER):
        start, end = token.start_mark.index, token.end_mark.index
        if reached <= start <= entry.end and end > start:
            comments += re.findall(r"#.*\n", source[reached:start])
            reached = end
    top = _line_start(source, entry.start)
    return edited[:top] + "".join(comments) + edited[top:]


def _end_of(source: str, entry: YamlEntry) -> int:
    return len(source[: entry.end].rstrip())


def _line_start(source: str, offset: int) -> int:
    return source.rfind("\n", 0, offset) + 1


def _edit(data: bytes, changing: set[str], change: Callable[[str], str]) -> bytes:
    before = parse_record("", data)
    saved = decode_saved(data)
    # Reading passes over a NUL in the front matter, but an edit works on the text as it is.
    fatal = (flaw for flaw in before.flaws if flaw.fatal)
    if flaw := next(fatal, None) or read_front_matter(saved.text).flaw:
        raise AforeError(f"Line {flaw.line}: {flaw.message}", hint="Mend that line by hand first.")
    edited = _saved_like(data, saved, change(saved.text))
    after = parse_record("", edited)
    # YAML has more shapes than an edit foresees (anchors, for one), so the result is read back.
    kept = {name: value for name, value in vars(before.record).items() if name in changing}
    if any(flaw.fatal for flaw in after.flaws) or replace(after.record, **kept) != before.record:
        raise AforeError("This edit would change another field too.", hint="Edit the file by hand.")
    return edited


def _saved_like(data: bytes, saved: SavedText, text: str) -> bytes:
    """`text` as bytes, where lines that did not change keep even odd line ends and stray bytes."""
    if saved.encode(saved.text) == data:
        return saved.encode(text)
    errors = "surrogatepass" if saved.encoding[:5] in ("utf-1", "utf-3") else "surrogateescape"
    old, new = saved.text.split("\n"), text.split("\n")
    head = _shared_lines(old[:-1], new[:-1])
    tail = _shared_lines(old[head:][::-1], new[head:][::-1])
    separator = saved.newline[-1]
    try:
        raw = data[len(saved.mark) :].decode(saved.encoding, errors).split(separator)
        ending = "\r" if raw[head].endswith("\r") else ""
        middle = [line + ending for line in new[head : len(new) - tail]]
        lines = [*raw[:head], *middle, *raw[len(raw) - tail :]]
        joined = separator.join(lines).removesuffix("" if tail else ending)
        return saved.mark + joined.encode(saved.encoding, errors)
    except UnicodeError:
        return saved.encode(text)


def _shared_lines(old: list[str], new: list[str]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _heading(title: str) -> str:
    words = " ".join(title.split())
    # Markdown drops hashes that end a heading after a space, but only the last run of them.
    return f"# {words} #" if f" {words}".rstrip("#").endswith(" ") else f"# {words}"


def _below_title(body: str) -> str:
    text = body.replace("\r\n", "\n").replace("\r", "\n").lstrip("\n").rstrip()
    return f"\n{text}\n" if text else ""


def _split(text: str) -> tuple[str, str]:
    start = with_toml(text, read_front_matter(text)).body_start
    head = text[:start]
    return head + "\n" if head and not head.endswith("\n") else head, text[start:]


def _with_title(text: str, title: str) -> str:
    head, body = _split(text)
    if heading := title_among(find_headings(body)):
        end = len(body[: heading.end].removesuffix("\n"))
        return head + body[: heading.start] + _heading(title) + body[end:]
    if any(field_of(entry.key) == "title" for entry in read_front_matter(text).table.entries):
        return _with_field(text, "title", " ".join(title.split()))
    return f"{head}{_heading(title)}\n" + (f"\n{body}" if body else "")


def _with_summary(text: str, summary: str) -> str:
    head, body = _split(text)
    if span := find_summary(body, find_headings(body)):
        return head + body[: span.start] + summary + body[span.end :]
    top, rest = _at_title(body)
    rest = rest.lstrip("\n")
    return f"{head}{top}\n{summary}\n" + (f"\n{rest}" if rest else "")


def _with_body(text: str, new_body: str) -> str:
    head, body = _split(text)
    return head + _at_title(body)[0] + _below_title(new_body)


def _at_title(body: str) -> tuple[str, str]:
    """The body up to the end of its title's line, and the rest."""
    heading = title_among(find_headings(body))
    if heading is None:
        return "", body
    return body[: heading.end].removesuffix("\n") + "\n", body[heading.end :]
