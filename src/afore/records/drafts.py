"""Checking what was typed for a record, and giving it an id, before any of it reaches a file."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any

from afore.base.errors import AforeError, UsageError
from afore.base.strings import clip, storable
from afore.records import vocabulary
from afore.records.forbid import fault_in, is_path_pattern
from afore.records.front_matter import read_front_matter
from afore.records.model import FieldType, ForbidTarget, Record, RecordField
from afore.records.vocabulary import Choice
from afore.text.secrets import find_secrets
from afore.text.words import folded

LONGEST_TITLE = 160
MOST_PATTERNS = 256
# In `*.{js,ts}` the comma belongs to the pattern.
_LIST_COMMA = re.compile(r"(?<!\\),(?![^{}]*\})")
_SHORTENED_TITLE = 100
# A leading slash only anchors a gitignore pattern, unless what follows is plainly a home folder.
_OUTSIDE = re.compile(
    r"(?:^|[/\\])\.\.(?:[/\\]|$)|^~[/\\]|^[A-Za-z]:[/\\]|^/(?:home|Users)/[^/*]+/"
)
_BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
# Before any of these a backslash is gitignore's escape, as in `app/\[id\]/`.
_WINDOWS_SLASH = re.compile(r"\\(?![][{}!#?, ])")

_SLUG_CHARACTERS = 60
_ID_BYTES = 200
_DEVICES = re.compile(r"(?i)(?:con|prn|aux|nul|(?:com|lpt)\d)(?:\..*)?")
_SPELLED = (
    (r"(?<=[a-z])#(?!\w)", " sharp "),
    (r"(?<=[a-z])\+\+", " plus plus "),
    (r"(?<!\w)\.net\b", " dotnet "),
    (r"(?<=\w)['\u2019](?=\w)", ""),
)


def split_text(text: str) -> tuple[str, str]:
    """A title and what goes below it. A first line too long for a title is kept whole below."""
    text = storable(text).replace("\r\n", "\n").replace("\r", "\n").strip()
    if read_front_matter(text).table.entries:
        raise UsageError(
            "The text starts with front matter.",
            hint="Give the fields as options, or save the file in the records folder as it is.",
        )
    first, _, rest = text.removeprefix("# ").partition("\n")
    title = " ".join(first.split())
    if not title:
        raise UsageError("The text is empty.")
    if len(title) <= LONGEST_TITLE:
        return title, rest.strip("\n")
    sentence = re.match(rf"(.{{20,{LONGEST_TITLE}}}?)(?:\.(?= [^a-z])|。)", title)
    return sentence[1] if sentence else clip(title, _SHORTENED_TITLE), text.removeprefix("# ")


def checked_value(field: RecordField, typed: Any) -> Any:  # noqa: ANN401, PLR0911 - by the field's type
    """What was typed for a field, as a record holds it. Raises if it cannot be used."""
    if field.type is FieldType.FLAG:
        return bool(typed)
    match field.type:
        case FieldType.CHOICE:
            return chosen(field.name, typed, vocabulary.choices_of(field))
        case FieldType.DATE:
            return _day(typed)
        case FieldType.WORDS | FieldType.IDS:
            # People also type these with commas.
            return distinct(part for value in distinct(typed) for part in value.split(","))
        case FieldType.REGEXES:
            return forbid_patterns(typed)
        case FieldType.TARGETS:
            words = distinct(part for value in distinct(typed) for part in value.split(","))
            return tuple(dict.fromkeys(target for word in words for target in _targets(word)))
    return distinct(typed) if field.is_list else next(iter(distinct(typed)), None)


def _targets(word: str) -> Iterable[ForbidTarget]:
    if vocabulary.plain(word) == vocabulary.BOTH_TARGETS:
        return ForbidTarget
    return [chosen("forbid_in", word, vocabulary.TARGETS)]


def distinct(values: str | Iterable[str]) -> tuple[str, ...]:
    """Values without blanks and repeats. One text is one value, not its characters."""
    items = [values] if isinstance(values, str) else values
    return tuple(dict.fromkeys(storable(item).strip() for item in items if item.strip()))


def chosen(field: str, written: str, spellings: Mapping[str, Choice]) -> Choice:
    if choice := spellings.get(vocabulary.plain(written)):
        return choice
    known = ", ".join(dict.fromkeys(spellings.values()))
    raise UsageError(f"{written!r} is not a known {field}. Choose from: {known}.")


def refuse_secrets(texts: Mapping[str, str | date | bool | Iterable[str] | None]) -> None:
    """Raise if any field holds a secret, naming its kind and never its value."""
    for field, values in texts.items():
        for value in () if isinstance(values, date | bool) else distinct(values or ()):
            if secrets := find_secrets(value):
                raise AforeError(
                    f"What looks like a secret ({secrets[0].kind}) is in the {field}."
                    " Nothing was written.",
                    hint="Say where the secret is kept instead, such as its variable's name.",
                )


def forbid_patterns(patterns: str | Iterable[str]) -> tuple[str, ...]:
    """Patterns as they were typed, since a space at either end is part of one."""
    items = [patterns] if isinstance(patterns, str) else patterns
    found = tuple(dict.fromkeys(storable(item) for item in items if item.strip()))
    for pattern in found:
        if fault := fault_in(pattern):
            raise UsageError(f"{pattern!r} {fault}.")
    return found


def refuse_bare_protect(record: Record) -> None:
    if record.protect and not record.paths:
        raise UsageError(
            "protect needs paths: without them it would rule out every change.",
            hint="Name the files in the record's `paths`.",
        )


def path_patterns(typed: Iterable[str]) -> tuple[str, ...]:
    """Globs as people type them, with commas, braces or backslashes, as gitignore patterns."""
    parts = (part for glob in typed for part in _LIST_COMMA.split(glob))
    found = without_braces(_WINDOWS_SLASH.sub("/", part) for part in distinct(parts))
    if found is None:
        raise UsageError(f"The paths expand to over {MOST_PATTERNS} patterns.")
    return found


def without_braces(globs: Iterable[str]) -> tuple[str, ...] | None:
    """A pattern for each choice in braces, which gitignore lacks. None if that makes too many."""
    pending = [*globs][::-1]
    found: list[str] = []
    while pending:
        glob = pending.pop()
        if braces := _BRACES.search(glob):
            choices = reversed(braces[1].split(","))
            pending += [glob[: braces.start()] + c.strip() + glob[braces.end() :] for c in choices]
            if len(pending) + len(found) > MOST_PATTERNS:
                return None
        elif glob:
            found.append(glob)
    return tuple(dict.fromkeys(found))


def leads_outside(pattern: str) -> bool:
    return bool(_OUTSIDE.search(pattern.removeprefix("!")))


def refuse_unusable(patterns: Iterable[str]) -> None:
    """Raise for a path pattern that `check` would fail."""
    for pattern in patterns:
        if leads_outside(pattern):
            raise UsageError(f"The path {pattern!r} leads outside the project.")
        if not is_path_pattern(pattern):
            raise UsageError(f"The path {pattern!r} is not a gitignore pattern.")


def path_within(written: str, base: Path | None, cwd: Path) -> str:
    """A path or pattern relative to `base`. One that starts with a dot-folder starts at `cwd`."""
    if base and Path(written).is_absolute() and Path(written).is_relative_to(base):
        path = Path(written)
    elif base and re.match(r"\.\.?(?:[/\\]|$)", written):
        path = Path(os.path.normpath(cwd / written))
    elif ".." in re.split(r"[/\\]", written) or written.startswith("~/"):
        raise UsageError(f"The path {written!r} must stay inside the project, without `..` or `~`.")
    else:
        return written
    if not path.is_relative_to(base) or ".." in path.parts:
        raise UsageError(f"The path {written!r} leads outside {base}.")
    relative = path.relative_to(base).as_posix()
    if relative == ".":
        return "**"
    return f"{relative}/" if written.endswith("/") else relative


def with_plain_brackets(pattern: str, base: Path | None) -> str:
    """Escapes the brackets of a file or folder that is really called so, as `app/[id]` can be."""
    if base is None or "[" not in pattern:
        return pattern
    sign, parts = "!" * pattern.startswith("!"), pattern.removeprefix("!").split("/")
    named = [
        bracketless(part) if os.path.lexists(base.joinpath(*parts[: place + 1])) else part
        for place, part in enumerate(parts)
    ]
    return sign + "/".join(named)


def bracketless(pattern: str) -> str:
    """The pattern in which no bracket opens a choice of characters."""
    return re.sub(r"(?<!\\)[][]", r"\\\g<0>", pattern)


def citation_within(written: str, base: Path | None, cwd: Path) -> str:
    """A piece of evidence, with the path of a `file:` citation made relative to `base`."""
    if not written.startswith("file:"):
        return written
    path = path_within(written.removeprefix("file:"), base, cwd)
    if re.match(r"[/\\]|[A-Za-z]:[/\\]", path):
        raise UsageError(f"The citation {written!r} must name a file inside the project.")
    return f"file:{path}"


def ids_for(title: str, seed: str = "") -> Iterator[str]:
    """Ids for a title, best first: readable, in any script, and good as file names everywhere.

    A suffix comes from the title, so branches agree. With a `seed`, every id has a suffix, which
    depends on that too.
    """
    slug = _slug(title)
    if slug and not seed and not _DEVICES.fullmatch(slug):
        yield slug
    for attempt in count():
        digest = hashlib.sha256(f"{attempt}:{folded(title)}{folded(seed)}".encode()).hexdigest()
        yield f"{slug or 'record'}-{digest[:6]}"


def checked_id(written: str) -> str:
    """An id that a person chose, if it can be a file's name and a ref."""
    name = unicodedata.normalize("NFC", written.strip())
    name = name[:-3] if name.lower().endswith(".md") else name
    is_plain = name[:1].isalnum() and all(_is_wordy(c) or c in "._-" for c in name)
    if not is_plain or name.endswith(".") or len(name.encode()) > _ID_BYTES:
        raise UsageError(
            f"{written!r} cannot be an id.",
            hint=f"Start with a letter or digit, and use only those and . _ - ({_ID_BYTES} bytes"
            " at most).",
        )
    if _DEVICES.fullmatch(name):
        raise UsageError(f"{written!r} cannot be an id: Windows keeps that name for a device.")
    return name


def _day(written: str | date) -> date:
    if found := vocabulary.date_in(str(written)):
        return found
    raise UsageError(f"{written!r} is not a clear date.", hint="Write it as YYYY-MM-DD.")


def _slug(title: str) -> str:
    text = unicodedata.normalize("NFKC", title).lower()
    for pattern, spelling in _SPELLED:
        text = re.sub(pattern, spelling, text)
    words = "".join(c if _is_wordy(c) else " " for c in text).split()
    slug = "-".join(word for word in words if any(map(str.isalnum, word)))
    cut = slug[:_SLUG_CHARACTERS].encode()[: _ID_BYTES - 20].decode(errors="ignore")
    if slug[len(cut) : len(cut) + 1] not in ("", "-") and cut.rfind("-") > len(cut) // 2:
        cut = cut.rpartition("-")[0]
    return cut.rstrip("-")


def _is_wordy(character: str) -> bool:
    # Vowels in Indic scripts are marks, not letters. So are unseen variation selectors.
    is_mark = unicodedata.category(character)[0] == "M" and not "\ufe00" <= character <= "\ufe0f"
    return character.isalnum() or is_mark
