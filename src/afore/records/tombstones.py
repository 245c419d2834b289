"""A tombstone is what is left of a forgotten record, so that it is not learned again.

Each is one file, named after its content, so branches that forget never conflict. It is not
Markdown and lies outside the records folder, so it is never indexed, found or injected.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from afore.base.checkouts import STORE_FOLDER
from afore.base.errors import AforeError
from afore.base.strings import decode_saved
from afore.base.values import frozen
from afore.records.model import Store
from afore.records.similarity import overlap
from afore.records.stores import Shelf, confined
from afore.text.secrets import mask
from afore.text.seen import seen
from afore.text.words import folded, terms

_FOLDER = "forgotten"
FORMAT = 1

# A title of a word or two, such as "Redis", must not rule out every mention of it.
_TELLING_WORDS = 3
_REWORDED = 0.75
_SIZE_LIMIT = 10_000
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+(?:\+\+|#)?")
_UNREADABLE = "cannot be read as a tombstone, and is left out."


@frozen
class Tombstone:
    """Some words in a row, known by their digest."""

    digest: str
    length: int
    anywhere: bool
    """Whether the words are ruled out in any text, or only as a whole title."""
    title: str | None = None
    """Only a soft tombstone has it, and can then tell a rewording too."""

    def encode(self) -> bytes:
        fields = {"version": FORMAT, **vars(self)}
        return json.dumps(fields, ensure_ascii=False, indent=1).encode() + b"\n"

    @property
    def file_name(self) -> str:
        return f"{hashlib.sha256(self.encode()).hexdigest()[:16]}.json"


@frozen
class TombstoneFile:
    """A tombstone and its file."""

    tombstone: Tombstone
    shelf: Shelf
    path: Path


def title_tombstone(title: str, *, revealing: bool) -> Tombstone:
    words = _hashed_words(title) or [title]
    anywhere = len(words) >= _TELLING_WORDS
    return Tombstone(_digest(words), len(words), anywhere, mask(title) if revealing else None)


def phrase_tombstone(phrase: str) -> Tombstone:
    words = _hashed_words(phrase) or [phrase]
    return Tombstone(_digest(words), len(words), anywhere=True)


def tombstone_folder(shelf: Shelf) -> Path:
    if shelf.store is Store.PROJECT and shelf.root:
        return confined(shelf.root / shelf.collection / STORE_FOLDER / _FOLDER, shelf.root)
    return shelf.folder.parent / _FOLDER


def read_tombstones(shelves: Iterable[Shelf], warnings: list[str]) -> list[TombstoneFile]:
    found = []
    for shelf in shelves:
        try:
            paths = sorted(tombstone_folder(shelf).glob("*.json"))
        except AforeError as error:
            warnings.append(f"{error.message} Its tombstones are left out.")
            continue
        for path in paths:
            if isinstance(tombstone := _tombstone_in(path), Tombstone):
                found.append(TombstoneFile(tombstone, shelf, path))
            else:
                warnings.append(f"{path} {tombstone}")
    return found


def tombstones_against(
    tombstones: Iterable[TombstoneFile], title: str, body: str = ""
) -> list[TombstoneFile]:
    """The tombstones that a new record would run into. Every source of records asks this."""
    headings = {_digest(_hashed_words(each) or [title]) for each in (title, seen(title))}
    whole = f"{title}\n{body}"
    texts = [_hashed_words(each) or [title] for each in {whole, seen(whole)}]
    digests: dict[int, set[str]] = {}

    def stops(tombstone: Tombstone) -> bool:
        if tombstone.title and overlap(terms(tombstone.title), terms(title)) >= _REWORDED:
            return True
        if not tombstone.anywhere:
            return tombstone.digest in headings
        if tombstone.length not in digests:
            windows = (window for text in texts for window in _windows(text, tombstone.length))
            digests[tombstone.length] = set(map(_digest, windows))
        return tombstone.digest in digests[tombstone.length]

    return [kept for kept in tombstones if stops(kept.tombstone)]


def _tombstone_in(path: Path) -> Tombstone | str:
    """The tombstone, or the rest of a sentence on why it is left out."""
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _SIZE_LIMIT:
            return _UNREADABLE
        saved = json.loads(decode_saved(path.read_bytes()).text)
        if saved["version"] > FORMAT:
            return "is a tombstone from a newer afore, and is left out. Upgrade afore."
        digest, length, title = str(saved["digest"]), int(saved["length"]), saved.get("title")
        tombstone = Tombstone(
            digest, length, bool(saved["anywhere"]), str(title) if title else None
        )
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return _UNREADABLE
    return tombstone if length > 0 else _UNREADABLE


def _hashed_words(text: str) -> list[str]:
    """The words in order, without case or punctuation. In unspaced scripts, the characters.

    Tombstones store digests of these, so this must never change. All else uses `text.words`.
    """
    return _WORD.findall(folded(text))


def _windows(words: list[str], length: int) -> Iterator[list[str]]:
    return (words[start : start + length] for start in range(len(words) - length + 1))


def _digest(words: list[str]) -> str:
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()
