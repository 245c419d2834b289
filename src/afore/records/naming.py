"""Ids: readable, in any script, and good as file names on every system."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from afore.base.errors import UsageError

_SLUG_CHARACTERS = 60
_ID_BYTES = 200
_DEVICES = re.compile(r"(?i)(?:con|prn|aux|nul|(?:com|lpt)\d)(?:\..*)?")
_SPELLED = (
    (r"(?<=[a-z])#(?!\w)", " sharp "),
    (r"(?<=[a-z])\+\+", " plus plus "),
    (r"(?<!\w)\.net\b", " dotnet "),
    (r"(?<=\w)['\u2019](?=\w)", ""),
)


def folded(text: str) -> str:
    """What two ids or titles have in common when a disk, or a reader, takes them for one."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def ids_for(title: str, seed: str = "") -> Iterator[str]:
    """Ids for a title, best first. A suffix comes from the title, so branches agree.

    With a `seed`, every id has a suffix, which depends on that too.
    """
    slug = _slug(title)
    if slug and not seed and not _DEVICES.fullmatch(slug):
        yield slug
    import hashlib  # noqa: PLC0415 - readers load this module too, for `folded`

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
