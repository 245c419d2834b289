"""Adding events to the history index. The caller holds the lock called `history-index`."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import tantivy

from afore.agents.events import EventKind
from afore.base.files import make_private_folder
from afore.base.memory import release_freed, require_room, spare_address_space
from afore.base.processes import side_by_side
from afore.base.values import replace
from afore.history.index import layout
from afore.history.index.layout import EVERY, SAID, IndexState, address_of, label, turn_name
from afore.history.model import StoredEvent
from afore.text.words import split_text, stemmer

# Sized so that a commit makes one segment, and a shard has too few for tantivy to merge them.
_HEAP_BYTES = 100_000_000
_TALK_HEAP_BYTES = 30_000_000
_COMMIT_CHARACTERS = 64_000_000
SHARD_CHARACTERS = 5 * _COMMIT_CHARACTERS
_HUGE_BYTES = 16_000_000
_PASSAGES_A_COMMIT = _HUGE_BYTES // layout.PASSAGE_BYTES

_EARLY = (EventKind.PROMPT, EventKind.REPLY)
_LONGEST_EARLY = 1_000_000

_STEMS = "stems"
_LINE_NUMBER = re.compile("\n *+[0-9]++(?:→|\t)".encode())
_REPEAT_BYTES = 400
_REPEAT_MILLISECONDS = 3_600_000


class _Writer:
    """What writing the early shard and writing the whole index have in common."""

    _writer: tantivy.IndexWriter

    def __init__(self, afore_home: Path, state: IndexState) -> None:
        spare_address_space()
        self._home = afore_home
        self._schema = layout.build_schema()
        self.state = state
        if state.talk:
            talk = self._open(state.talk)
        else:
            name, talk = self._create(layout.build_schema(_STEMS))
            self.state = replace(state, talk=name)
        talk.register_tokenizer(_STEMS, stemmer())
        self._talk = talk.writer(_TALK_HEAP_BYTES, num_threads=1)

    def set_talk(self, session: int, turn: int, talk: Sequence[tuple[StoredEvent, bytes]]) -> None:
        """Index all that was said in a turn, in place of what the index had of it."""
        self._talk.delete_documents_by_term("labels", label("turn", turn_name(session, turn)))
        if not talk:
            return
        first, times = talk[0][0], [event.time // 1000 for event, _ in talk]
        document = tantivy.Document()
        for _, data in talk:
            document.add_text("text", split_text(layout.own_words(data)))
        document.add_text("labels", _place_labels(first))
        document.add_integer("address", address_of(session, first.number))
        document.add_integer("turn", turn * 2 + 1)
        document.add_integer("time", min(times))
        document.add_integer("ended", max(times))
        self._talk.add_document(document)

    def _add_passages(self, event: StoredEvent, data: bytes) -> None:
        passages = layout.Passages(data)
        address = address_of(event.session, event.number)
        labels = f"{_place_labels(event)} kind:{event.kind}"
        labels += f" {label('tool', event.tool)}" if event.tool else ""
        for position in range(passages.count):
            if len(data) > _HUGE_BYTES and position % _PASSAGES_A_COMMIT == 0:
                self._make_room()
            document = tantivy.Document()
            document.add_text("text", _words(passages.data_at(position), event))
            document.add_text("labels", labels)
            document.add_integer("address", address + position)
            document.add_integer("row", event.row)
            document.add_integer("turn", event.turn * 2 + (event.kind in SAID))
            document.add_integer("time", event.time // 1000)
            self._writer.add_document(document)

    def _make_room(self) -> None:
        """For the next part of a huge text. Out of memory, tantivy would abort the process."""
        self._writer.commit()
        require_room(_HEAP_BYTES)

    def _passages_of(self, event: StoredEvent) -> tantivy.Query:
        span = address_of(event.session, event.number), address_of(event.session, event.number + 1)
        return layout.between(self._schema, "address", *span)

    def _drop_after(self, row: int) -> None:
        """A crash between tantivy's commit and the state file leaves passages past the latter."""
        self._writer.delete_documents_by_query(layout.between(self._schema, "row", row + 1, None))

    def _create(self, schema: tantivy.Schema) -> tuple[str, tantivy.Index]:
        name = os.urandom(6).hex()
        folder = make_private_folder(layout.index_folder(self._home) / name)
        return name, tantivy.Index(schema, str(folder))

    def _open(self, shard: str) -> tantivy.Index:
        return tantivy.Index.open(str(layout.index_folder(self._home) / shard))


class EarlyWriter(_Writer):
    """Makes prompts and replies searchable ahead of all else. Each `publish` shows more."""

    def __init__(self, afore_home: Path, archive: str, *, anew: bool) -> None:
        current = None if anew else layout.read_state(afore_home, archive)
        super().__init__(afore_home, current or IndexState(archive))
        state = self.state
        name, shard = (
            (state.early, self._open(state.early)) if state.early else self._create(self._schema)
        )
        self._writer = shard.writer(_TALK_HEAP_BYTES, num_threads=1)
        self.state = replace(state, early=name, said=max(state.said, state.watermark))
        self._drop_after(self.state.said)

    def add(self, event: StoredEvent, read: Callable[[StoredEvent], bytes]) -> None:
        if event.revised:
            self._writer.delete_documents_by_query(self._passages_of(event))
        if event.kind in _EARLY and event.searchable and event.size <= _LONGEST_EARLY:
            self._add_passages(event, read(event))

    def reached(self, row: int) -> None:
        self.state = replace(self.state, said=row)

    def publish(self) -> None:
        side_by_side([self._writer.commit, self._talk.commit])
        layout.write_state(self._home, self.state)
        release_freed()

    def close(self) -> None:
        """What was not published is lost."""
        for writer in (self._writer, self._talk):
            with suppress(ValueError):  # `HistoryIndexWriter` meets the same fault, and reports it.
                writer.wait_merging_threads()
        release_freed()


class HistoryIndexWriter(_Writer):
    """Carries on with the current index, or with `anew` starts its successor."""

    def __init__(self, afore_home: Path, archive: str, *, anew: bool = False) -> None:
        current = layout.read_state(afore_home, archive)
        super().__init__(afore_home, IndexState(archive) if anew or current is None else current)
        # While there is an index to search, its successor stays out of sight until it is whole.
        self._hidden = anew and current is not None
        self._uncommitted = 0
        self._indexed: set[tuple[object, ...]] = set()
        if self.state.shards:
            self._writer = self._open(self.state.shards[-1]).writer(_HEAP_BYTES, num_threads=1)
            self._drop_after(self.state.watermark)
        else:
            self._begin_shard()

    def add(self, event: StoredEvent, data: bytes) -> None:
        """Index one event. They have to come in the order of their rows."""
        if event.revised:
            self._remove(event)
        if event.searchable and not self._is_repeat(event):
            self._add_passages(event, data)
            self._uncommitted += len(data)

    def reached(self, row: int) -> None:
        """Note that every event up to `row` has been added, and commit if enough is waiting."""
        self.state = replace(self.state, watermark=row)
        self._indexed.clear()
        if self._uncommitted > _COMMIT_CHARACTERS:
            self._commit()
            release_freed()
        if self.state.filled >= SHARD_CHARACTERS:
            self._commit()
            self._writer.wait_merging_threads()
            self._begin_shard()

    def finish(self) -> None:
        self._hidden = False
        self.state = replace(self.state, early="", said=0)
        self._commit()
        self._writer.wait_merging_threads()
        self._talk.wait_merging_threads()
        for name in self.state.folders:
            for file in (layout.index_folder(self._home) / name).iterdir():
                file.chmod(0o600)
        drop_unused_shards(self._home, self.state)

    def _is_repeat(self, event: StoredEvent) -> bool:
        """Whether the same long output was just indexed, with nothing to tell the two apart by."""
        if event.size < _REPEAT_BYTES or event.kind is not EventKind.OUTPUT:
            return False
        mark = (event.session, event.digest, event.tool, event.time // _REPEAT_MILLISECONDS)
        is_known = mark in self._indexed
        self._indexed.add(mark)
        return is_known

    def _remove(self, event: StoredEvent) -> None:
        earlier = self._passages_of(event)
        self._writer.delete_documents_by_query(earlier)
        for name in self.state.shards[:-1]:
            shard = self._open(name)
            if shard.searcher().search(earlier, 1, count=False).hits:
                with shard.writer(_HEAP_BYTES, num_threads=1) as writer:
                    writer.delete_documents_by_query(earlier)

    def _commit(self) -> None:
        self._writer.commit()
        self._talk.commit()
        self.state = replace(self.state, filled=self.state.filled + self._uncommitted)
        self._uncommitted = 0
        if not self._hidden:
            layout.write_state(self._home, self.state)
        if self.state.early:
            twice = layout.between(self._schema, "row", 0, self.state.watermark + 1)
            with self._open(self.state.early).writer(_TALK_HEAP_BYTES, num_threads=1) as early:
                early.delete_documents_by_query(twice)

    def _begin_shard(self) -> None:
        name, shard = self._create(self._schema)
        self._writer = shard.writer(_HEAP_BYTES, num_threads=1)
        self.state = replace(self.state, shards=(*self.state.shards, name), filled=0)


def drop_unused_shards(afore_home: Path, state: IndexState) -> None:
    """Those that a rebuild has replaced, or that a killed one left."""
    for folder in layout.index_folder(afore_home).iterdir():
        if folder.name not in state.folders and folder.is_dir():
            shutil.rmtree(folder, ignore_errors=True)


def _place_labels(event: StoredEvent) -> str:
    return f"{EVERY} session:{event.session} turn:{turn_name(event.session, event.turn)}"


def _words(passage: bytes, event: StoredEvent) -> str:
    if event.call and event.tool and event.tool.lower() == "read":
        # The numbers that this tool puts on a file's lines would break phrases, and are a sixth
        # of its words.
        passage = _LINE_NUMBER.sub(b"\n", b"\n" + passage)
    return split_text(passage)
