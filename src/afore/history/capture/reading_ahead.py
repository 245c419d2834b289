"""Parsing transcripts and looking for their secrets in a second process, ahead of the archive."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from afore.agents.contract import Transcript
from afore.agents.events import Bookmark
from afore.agents.long_texts import LONG, widened
from afore.agents.readings import Event, Item
from afore.agents.registry import agent_named
from afore.base.helper import Helper, is_ahead
from afore.base.strings import storable
from afore.history.capture.backlog import Unread
from afore.text.secrets import mask

_PIECE_CHARACTERS = 400_000
_ITEM_CHARACTERS = 200
# What is longer is left to the first process, so that two never hold a copy each.
_LONGEST = 4_000_000


class _Rest(Enum):
    """What follows a piece of a transcript."""

    MORE = auto()
    NOTHING = auto()
    UNREAD = auto()


class _Piece(NamedTuple):
    number: int
    items: list[Item]
    rest: _Rest


class ReadAhead:
    """The helper's reading of those transcripts that are to be read from their start."""

    def __init__(self, helper: Helper, backlog: Sequence[Unread]) -> None:
        whole = [each for each in backlog if each.size == each.transcript.size]
        self._numbers = {(u.agent.name, u.transcript): number for number, u in enumerate(whole)}
        self._pieces = helper.stream(_pieces, [(u.agent.name, u.transcript) for u in whole])
        self._last = -1

    def items(
        self, unread: Unread, start: Bookmark, read: Callable[[], Iterator[Item]]
    ) -> Iterator[Item]:
        """What `read` gives. Transcripts have to be asked for in the order of the backlog."""
        number, given = self._numbers.get((unread.agent.name, unread.transcript), -1), 0
        if number > self._last and start == Bookmark():
            self._last = number
            for piece in self._pieces:
                if piece.number == number:
                    yield from piece.items
                    given += len(piece.items)
                    if piece.rest is _Rest.NOTHING:
                        return
                    if piece.rest is _Rest.UNREAD:
                        break
        yield from islice(read(), given, None)

    def finish(self) -> None:
        """Leave the helper free for other work."""
        for _ in self._pieces:
            pass


def _pieces(transcripts: Sequence[tuple[str, Transcript]]) -> Iterator[_Piece]:
    for number, (agent, transcript) in enumerate(transcripts):
        rest, items, size = _Rest.UNREAD, list[Item](), 0
        # The first process then meets the same fault, and reports it.
        with suppress(Exception):
            if _is_light(transcript):
                for item in agent_named(agent).reader.read(transcript, Bookmark()):
                    if (its := sum(map(len, _texts(item)))) > _LONGEST:
                        break
                    items.append(item)
                    size += its + _ITEM_CHARACTERS
                    if size > _PIECE_CHARACTERS:
                        yield _Piece(number, _vetted(items), _Rest.MORE)
                        items, size = [], 0
                else:
                    rest = _Rest.NOTHING
        yield _Piece(number, _vetted(items), rest)


def _is_light(transcript: Transcript) -> bool:
    """Whether it can be parsed in little memory: it is short, or its lines are."""
    if transcript.size <= _LONGEST or not transcript.appended:
        return transcript.size <= _LONGEST
    with open(transcript.path, "rb") as file:
        for offset in range(0, transcript.size, _LONGEST):
            file.seek(offset, os.SEEK_SET)
            if len(file.readline(_LONGEST)) == _LONGEST:
                return False
    return True


def _texts(item: Item) -> list[str]:
    if not isinstance(item, Event):
        return []
    parts = [part for change in item.changes for part in (change.path, change.old, change.new)]
    return [item.before or "", item.text, *parts]


def _vetted(items: list[Item]) -> list[Item]:
    """Whichever process has time to spare does the looking, so that neither waits for the other."""
    for item in items if is_ahead() else ():
        if isinstance(item, Event):
            short = (text for text in _texts(item)[1:] if len(text) <= LONG)
            item.unmasked = tuple(t for t in short if mask(storable(widened(t))) is t)
    return items
