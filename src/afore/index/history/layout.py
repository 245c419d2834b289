"""What the history index holds, and where on disk.

Each generation of the index is a folder. `state.json` names the current one, so that a rebuild
replaces it in one step and searches go on meanwhile.
"""

import json
import re
from dataclasses import asdict
from pathlib import Path

import tantivy

from afore.base.files import replace_file
from afore.base.values import frozen

FORMAT = 1
"""Raise this when the fields or the text analysis change. The index is then built anew."""

PASSAGE_LENGTH = 4000
_OVERLAP = 160
_LONGEST_GAP = 80
_GAP = re.compile(r"\s")

_PASSAGE_BITS = 17
_NUMBER_BITS = 24


@frozen
class IndexState:
    """Which archive the index follows, and how far it has come."""

    archive: str
    generation: str
    watermark: int = 0
    """The row of the last event that is in the index."""
    format: int = FORMAT


def index_folder(afore_home: Path) -> Path:
    return afore_home / "index" / "history"


def read_state(afore_home: Path, archive: str | None) -> IndexState | None:
    """The state of an index of this format that follows `archive`, if there is one."""
    try:
        state = IndexState(**json.loads((index_folder(afore_home) / "state.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return state if (state.archive, state.format) == (archive, FORMAT) else None


def write_state(afore_home: Path, state: IndexState) -> None:
    replace_file(index_folder(afore_home) / "state.json", json.dumps(asdict(state)).encode())


def build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="whitespace")
    builder.add_text_field("labels", tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("address", indexed=True, fast=True)
    for name in ("row", "turn", "time"):
        builder.add_integer_field(name, fast=True)
    return builder.build()


def label(name: str, value: object) -> str:
    """A word of the field `labels`, by which passages are filtered."""
    return f"{name}:" + "_".join(str(value).lower().split())


def address_of(session: int, number: int, passage: int = 0) -> int:
    return (session << _NUMBER_BITS | number) << _PASSAGE_BITS | passage


def split_address(address: int) -> tuple[int, int, int]:
    """The session's row, the event's number and the passage's position in its text."""
    event, passage = divmod(address, 1 << _PASSAGE_BITS)
    return (*divmod(event, 1 << _NUMBER_BITS), passage)


def count_passages(text: str) -> int:
    return max(1, round(len(text) / PASSAGE_LENGTH))


def passage(text: str, position: int) -> str:
    """One piece of a long text. Pieces overlap, so that a phrase is whole in one of them."""
    start = _word_boundary(text, position * PASSAGE_LENGTH) if position else 0
    if position + 1 >= count_passages(text):
        return text[start:]
    return text[start : _word_boundary(text, (position + 1) * PASSAGE_LENGTH + _OVERLAP)]


def _word_boundary(text: str, near: int) -> int:
    gap = _GAP.search(text, near, near + _LONGEST_GAP)
    return gap.start() if gap else near
