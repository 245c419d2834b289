"""Adding events to the history index. The caller holds the lock called `history-index`."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import tantivy

from afore.base.files import make_private_folder
from afore.history.recalled import without_recalled
from afore.history.stored import StoredEvent
from afore.index.analysis import split_text
from afore.index.history import layout
from afore.index.history.layout import IndexState, address_of, label

_HEAP_BYTES = 64_000_000
_COMMIT_CHARACTERS = 100_000_000
_LINE_NUMBER = re.compile(r"\n *+[0-9]++[→\t]")


class HistoryIndexWriter:
    """Carries on with the current generation, or with `anew` starts the next."""

    def __init__(self, afore_home: Path, archive: str, *, anew: bool = False) -> None:
        self._home = afore_home
        current = layout.read_state(afore_home, archive)
        # While there is an index to search, its successor stays out of sight until it is whole.
        self._hidden = anew and current is not None
        self._schema = layout.build_schema()
        index = None if anew or current is None else self._reopen(current)
        if index is None or current is None:
            current = IndexState(archive, os.urandom(6).hex())
            folder = make_private_folder(self._folder(current))
            index = tantivy.Index(self._schema, str(folder))
        self.state = current
        self._writer = index.writer(_HEAP_BYTES, num_threads=1)
        self._uncommitted = 0
        # A crash between tantivy's commit and the state file leaves passages past the watermark.
        self._delete("row", self.state.watermark + 1, None)

    def add(self, event: StoredEvent, text: str, labels: str = "") -> None:
        """Index one event. They have to come in the order of their rows."""
        address = address_of(event.session, event.number)
        if event.revised:
            self._delete("address", address, address_of(event.session, event.number + 1))
        if event.searchable:
            text = without_recalled(text)
            labels += f" session:{event.session} kind:{event.kind}"
            labels += f" {label('tool', event.tool)}" if event.tool else ""
            for position in range(layout.count_passages(text)):
                document = tantivy.Document()
                document.add_text("text", _words(layout.passage(text, position), event))
                document.add_text("labels", labels)
                document.add_integer("address", address + position)
                document.add_integer("row", event.row)
                document.add_integer("turn", event.turn)
                document.add_integer("time", event.time // 1000)
                self._writer.add_document(document)
            self._uncommitted += len(text)

    def reached(self, row: int) -> None:
        """Note that every event up to `row` has been added, and commit if enough is waiting."""
        self.state = replace(self.state, watermark=row)
        if self._uncommitted > _COMMIT_CHARACTERS:
            self._commit()

    def finish(self) -> None:
        self._hidden = False
        self._commit()
        self._writer.wait_merging_threads()
        for other in layout.index_folder(self._home).iterdir():
            if other.is_dir() and other.name != self.state.generation:
                shutil.rmtree(other, ignore_errors=True)
        self._make_private()

    def _commit(self) -> None:
        self._writer.commit()
        self._uncommitted = 0
        if not self._hidden:
            layout.write_state(self._home, self.state)

    def _make_private(self) -> None:
        for file in self._folder(self.state).iterdir():
            file.chmod(0o600)

    def _delete(self, field: str, start: int, end: int | None) -> None:
        self._writer.delete_documents_by_query(
            tantivy.Query.range_query(
                self._schema,
                field,
                tantivy.FieldType.Integer,
                start,
                end,
                include_upper=end is None,
            )
        )

    def _reopen(self, state: IndexState) -> tantivy.Index | None:
        try:
            return tantivy.Index.open(str(self._folder(state)))
        except ValueError:
            return None

    def _folder(self, state: IndexState) -> Path:
        return layout.index_folder(self._home) / state.generation


def _words(passage: str, event: StoredEvent) -> str:
    if event.call and event.tool and event.tool.lower() == "read":
        # The numbers that this tool puts on a file's lines would break phrases, and are a sixth
        # of its words.
        passage = _LINE_NUMBER.sub("\n", passage)
    return split_text(passage)
