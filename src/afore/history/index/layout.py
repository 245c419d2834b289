"""What the history index holds, and where on disk.

The index is a row of shards, each a tantivy index in a folder, and only the last one grows. That
bounds what tantivy can decide to merge, which at 2 GB took longer, and more memory, than indexing.
Beside these passages of every event, a much smaller index has one text for the talk of each turn.
That one is stemmed, so that the forms of a word count together.
A long sync first makes an early shard, of prompts and replies alone, which goes when it is done.
`state.json` names the shards, so a rebuild replaces them in one step and searches go on meanwhile.
"""

import json
import re
from pathlib import Path

import tantivy

from afore.agents.events import EventKind
from afore.base.files import replace_file
from afore.base.values import all_fields, frozen
from afore.text.recalled import NAME, without_recalled

FORMAT = 6
"""Raise this when the fields or the text analysis change. The index is then built anew."""

PASSAGE_BYTES = 4000
_OVERLAP = 160
_LONGEST_GAP = 80
_GAP = re.compile(rb"\s")
_OUR_MARK = NAME.encode()

SAID = (EventKind.PROMPT, EventKind.REPLY, EventKind.THINKING)
EVERY = "every"
"""A label of every text. Its count takes in deleted texts, as tantivy's IDF does."""

_PASSAGE_BITS = 17
_NUMBER_BITS = 24


@frozen
class IndexState:
    """Which archive the index follows, and how far it has come."""

    archive: str
    shards: tuple[str, ...] = ()
    talk: str = ""
    """The folder of the index of turns."""
    filled: int = 0
    """How many characters the last shard has taken."""
    watermark: int = 0
    """The row of the last event that is in the index."""
    early: str = ""
    """The folder of the early shard, which has the prompts and replies past the watermark."""
    said: int = 0
    """The row up to which those are in the early shard, and in the index of turns."""
    format: int = FORMAT

    @property
    def folders(self) -> tuple[str, ...]:
        return (*self.shards, *filter(None, [self.early]), self.talk)


def index_folder(afore_home: Path) -> Path:
    return afore_home / "index" / "history"


def read_state(afore_home: Path, archive: str | None) -> IndexState | None:
    """The state of an index of this format that follows `archive`, if there is one."""
    try:
        stored = json.loads((index_folder(afore_home) / "state.json").read_bytes())
        state = IndexState(**stored | {"shards": tuple(stored["shards"])})
    except (OSError, ValueError, TypeError, KeyError):
        return None
    return state if (state.archive, state.format) == (archive, FORMAT) else None


def has_older_layout(afore_home: Path) -> bool:
    """Whether an earlier afore left an index that this one cannot read."""
    try:
        stored = json.loads((index_folder(afore_home) / "state.json").read_bytes())
        return bool(stored["format"] < FORMAT)
    except (OSError, ValueError, TypeError, KeyError):
        return False


def write_state(afore_home: Path, state: IndexState) -> None:
    replace_file(index_folder(afore_home) / "state.json", json.dumps(all_fields(state)).encode())


def build_schema(tokenizer: str = "whitespace") -> tantivy.Schema:
    """Both indexes have the same fields, so a query made for one serves the other."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name=tokenizer)
    builder.add_text_field("labels", tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("address", indexed=True, fast=True)
    # `turn` is twice the event's turn, plus one if a person or an agent said it. A turn's own text
    # has the address and the time of its first event, and it alone has `ended`.
    for name in ("row", "turn", "time", "ended"):
        builder.add_integer_field(name, fast=True)
    return builder.build()


def between(schema: tantivy.Schema, field: str, start: int, end: int | None) -> tantivy.Query:
    """The passages whose `field` is from `start` up to, but not including, `end`."""
    kind = tantivy.FieldType.Integer
    return tantivy.Query.range_query(schema, field, kind, start, end, include_upper=end is None)


def label(name: str, value: object) -> str:
    """A word of the field `labels`, by which passages are filtered."""
    return f"{name}:" + "_".join(str(value).lower().split())


def turn_name(session: int, turn: int) -> str:
    return f"{session}.{turn}"


def address_of(session: int, number: int, passage: int = 0) -> int:
    return (session << _NUMBER_BITS | number) << _PASSAGE_BITS | passage


def session_of(address: int) -> int:
    return address >> (_NUMBER_BITS + _PASSAGE_BITS)


def split_address(address: int) -> tuple[int, int, int]:
    """The session's row, the event's number and the passage's position in its text."""
    event, passage = divmod(address, 1 << _PASSAGE_BITS)
    return (*divmod(event, 1 << _NUMBER_BITS), passage)


def own_words(data: bytes) -> bytes:
    """A text without what afore itself had put there."""
    return without_recalled(data.decode()).encode() if _OUR_MARK in data else data


class Passages:
    """A text in pieces. They overlap, so that a phrase is whole in one of them.

    It stays in UTF-8: decoded, one emoji would make all of it four times the size.
    """

    def __init__(self, data: bytes) -> None:
        self._data = own_words(data)
        self.count = max(1, round(len(self._data) / PASSAGE_BYTES))

    def text_at(self, position: int) -> str:
        return self.data_at(position).decode(errors="ignore")

    def data_at(self, position: int) -> bytes:
        """It may start or end inside a character."""
        start = self._word_boundary(position * PASSAGE_BYTES) if position else 0
        if position + 1 >= self.count:
            return self._data[start:]
        return self._data[start : self._word_boundary((position + 1) * PASSAGE_BYTES + _OVERLAP)]

    def _word_boundary(self, near: int) -> int:
        gap = _GAP.search(self._data, near, near + _LONGEST_GAP)
        return gap.start() if gap else near
