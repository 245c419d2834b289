"""Opening the history index for a search."""

import json
import os
import zlib
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import tantivy

from afore.base.errors import AforeError
from afore.base.remembering import Remembered, Watch
from afore.base.strings import clip
from afore.base.values import frozen
from afore.history.index.layout import index_folder, read_state

_SEGMENT_PARTS = ("term", "idx", "pos", "fast", "fieldnorm", "store")
_FOOTER_MARK = (1337).to_bytes(4, "little")
_MOST_COUNTS = 2000


class Shard:
    """One folder of the index, as it stood when it was opened."""

    def __init__(self, folder: str) -> None:
        index = tantivy.Index.open(folder)
        self.schema, self.searcher = index.schema, index.searcher()
        self._counts = Remembered[int](_MOST_COUNTS)

    def count(self, name: Hashable, query: tantivy.Query) -> int:
        """How many texts match. `name` stands for the query, which cannot be compared."""
        return self._counts.get(name, lambda _: self.searcher.search(query, 1).count)  # type: ignore[attr-defined]


_KEPT = Remembered[Shard | None](0)


@frozen
class HistoryIndex:
    """The index as it stood when it was opened."""

    schema: tantivy.Schema
    shards: list[Shard]
    """Emptied on closing, which unmaps their files: Windows cannot remove a mapped one."""
    talk: list[Shard]
    """The index of turns, as a row of one shard."""
    watermark: int
    said: int
    """The row up to which prompts and replies can be found, which may be past the watermark."""


def keep_shards_open() -> None:
    """For a process that ends when anything is forgotten: an open file outlives its removal."""
    _KEPT.most = 256


def close_kept_shards() -> None:
    _KEPT.keep_only(())


@contextmanager
def open_index(afore_home: Path, archive: str | None) -> Iterator[HistoryIndex | None]:
    """The index that follows `archive`; None if there is none that can be read."""
    with ExitStack() as cleanup:
        # The second try is for a rebuild that replaced the shards during the first.
        try:
            yield _open(afore_home, archive, cleanup) or _open(afore_home, archive, cleanup)
        except BaseException as error:
            # Damage inside a file makes tantivy panic, which arrives as no ordinary exception.
            if type(error).__name__ != "PanicException" and not _is_damage(
                error, afore_home, archive
            ):
                raise
            with suppress(OSError):
                (index_folder(afore_home) / "state.json").unlink()
            raise AforeError(
                f"The history index could not be read: {clip(str(error), 200).rstrip('.')}."
                " The archive is unaffected.",
                hint="`afore sync` makes a new index.",
            ) from None


def _is_damage(error: BaseException, afore_home: Path, archive: str | None) -> bool:
    """Tantivy has one class for all its errors, so the checksums have to tell."""
    try:
        return isinstance(error, ValueError) and bool(damaged_files(afore_home, archive))
    except (OSError, ValueError, LookupError):
        return False


def _open(afore_home: Path, archive: str | None, cleanup: ExitStack) -> HistoryIndex | None:
    state = read_state(afore_home, archive)
    if state is None:
        return None
    try:
        folders = [index_folder(afore_home) / name for name in state.folders]
        _KEPT.keep_only(folders)
        *shards, talk = (_shard_in(folder, cleanup) for folder in folders)
        said = max(state.said, state.watermark)
        index = HistoryIndex([*shards, talk][0].schema, shards, [talk], state.watermark, said)
    except (ValueError, LookupError, TypeError, OSError):
        return None
    cleanup.callback(index.shards.clear)
    cleanup.callback(index.talk.clear)
    return index


def _shard_in(folder: Path, cleanup: ExitStack) -> Shard:
    return _KEPT.get(folder, partial(_open_shard, folder)) or Shard(_mirror(folder, cleanup))


def _open_shard(folder: Path, watch: Watch) -> Shard | None:
    """None if tantivy cannot open it where it lies."""
    watch(folder / "meta.json")
    watch(*(files := _segment_files(folder)))
    if not all(map(_footer, files)):
        raise ValueError(f"A file in {folder} was cut short or overwritten.")
    try:
        return Shard(str(folder))
    except ValueError:
        return None


def damaged_files(afore_home: Path, archive: str | None) -> list[str]:
    """The files of an index that opens whose checksum is wrong. This reads all of them."""
    state = read_state(afore_home, archive)
    folders = [index_folder(afore_home) / name for name in state.folders] if state else []
    return [path for folder in folders for path in _segment_files(folder) if not _is_intact(path)]


def _segment_files(folder: Path) -> list[str]:
    segments = json.loads((folder / "meta.json").read_bytes())["segments"]
    names = (segment["segment_id"].replace("-", "") for segment in segments)
    return [os.path.join(folder, f"{name}.{part}") for name in names for part in _SEGMENT_PARTS]


def _footer(path: str) -> bytes:
    """The JSON with which tantivy ends each file. Empty if the file was cut or overwritten."""
    with open(path, "rb", buffering=0) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 300))
        tail = file.read()
    length = int.from_bytes(tail[-8:-4], "little")
    return tail[-8 - length : -8] if tail.endswith(_FOOTER_MARK) else b""


def _is_intact(path: str) -> bool:
    footer = _footer(path)
    checksum, left = 0, os.path.getsize(path) - len(footer) - 8
    with open(path, "rb") as file:
        while left > 0 and (data := file.read(min(left, 1 << 20))):
            checksum, left = zlib.crc32(data, checksum), left - len(data)
    return f'"crc":{checksum}'.encode() in footer


def _mirror(folder: Path, cleanup: ExitStack) -> str:
    """Links to the index's files, in a folder where tantivy can create the lock that it wants."""
    import tempfile  # noqa: PLC0415 - only a read-only home needs it

    mirror = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    for name in os.listdir(folder):
        if not name.endswith(".lock"):
            os.symlink(folder / name, os.path.join(mirror, name))
    return mirror
