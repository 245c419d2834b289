"""A record's file, new or with one thing changed. Every other line keeps its bytes."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace

from afore.base.errors import AforeError
from afore.base.text import SavedText, decode_saved, storable
from afore.records.fields import field_of
from afore.records.front_matter import FieldValue, front_matter_of, with_field, with_links
from afore.records.header import read_header
from afore.records.model import LinkType, Record
from afore.records.outline import find_headings, title_among
from afore.records.parsing import parse_record
from afore.records.summary import find_summary


def new_file(record: Record, body: str = "") -> bytes:
    """The file of a record. Its summary is read from `body`, the text below the title."""
    text = front_matter_of(record) + _heading(record.title) + "\n" + _below_title(body)
    return storable(text).encode()


def set_field(data: bytes, key: str, value: FieldValue | None) -> bytes:
    """Set a key of the front matter, known or not. None removes it."""
    return _edit(data, {field_of(key)}, lambda text: with_field(text, key, value))


def set_links(data: bytes, link_type: LinkType, targets: Sequence[str]) -> bytes:
    """Give one type of link exactly these targets."""
    return _edit(data, {"links"}, lambda text: with_links(text, link_type, targets))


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
    """Replace everything below the title, and with it the summary."""
    return _edit(data, {"summary"}, lambda text: _with_body(text, body))


def _edit(data: bytes, changing: set[str], change: Callable[[str], str]) -> bytes:
    before = parse_record("", data)
    saved = decode_saved(data)
    # Reading passes over a NUL in the front matter, but an edit works on the text as it is.
    fatal = (flaw for flaw in before.flaws if flaw.fatal)
    if flaw := next(fatal, None) or read_header(saved.text).flaw:
        raise AforeError(f"Line {flaw.line}: {flaw.message}", hint="Mend that line by hand first.")
    edited = _saved_like(data, saved, change(saved.text))
    after = parse_record("", edited)
    # YAML has more shapes than an edit foresees (anchors, for one), so the result is read back.
    kept = {f.name: getattr(before.record, f.name) for f in fields(Record) if f.name in changing}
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
    start = read_header(text).body_start
    head = text[:start]
    return head + "\n" if head and not head.endswith("\n") else head, text[start:]


def _with_title(text: str, title: str) -> str:
    head, body = _split(text)
    if heading := title_among(find_headings(body)):
        end = len(body[: heading.end].removesuffix("\n"))
        return head + body[: heading.start] + _heading(title) + body[end:]
    if any(field_of(entry.key) == "title" for entry in read_header(text).table.entries):
        return with_field(text, "title", " ".join(title.split()))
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
