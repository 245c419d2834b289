"""The rules that an agent has without afore, since it loads a file that holds them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path

from afore.agents.instructions import Folders, Instructions
from afore.base.environment import Environment
from afore.records.citations import CitedFile, read_cited
from afore.records.exported import FILE_PREFIX, MARK, wordings_in
from afore.records.instruction_text import includes, is_in, phrases
from afore.records.stores import RecordMeta

_DEEPEST_INCLUDE = 5


def loaded_refs(
    env: Environment,
    root: Path,
    how: Instructions,
    metas: Iterable[RecordMeta],
    sketches: Mapping[str, str],
) -> set[str]:
    """`env` is the session's. The files are read now, so a rule that has left them is sent."""
    cwd = Path(os.path.realpath(env.cwd))
    start = _down_to(root, cwd)
    read, phrases_of = cache(lambda file: _text(root, file)), cache(phrases)

    @cache
    def texts(folder: str) -> list[str]:
        below = [each for each in _down_to(root, root / folder) if cwd in each.parents]
        return _texts(root, how, how.files(Folders(env, start, below)), read)

    # Exported files all lie at the root. One that is out of date has another wording.
    exported = {each for text in texts("") for each in wordings_in(text)}

    def is_loaded(meta: RecordMeta) -> bool:
        if not (sketch := sketches.get(meta.file)) or meta.wording in exported:
            return meta.wording in exported
        own = texts(_folder_of(meta.shelf.collection, meta.paths))
        return any(is_in(sketch, phrases_of(text)) for text in own if not MARK.match(text))

    return {meta.ref for meta in metas if not meta.withheld and is_loaded(meta)}


def _down_to(root: Path, folder: Path) -> list[Path]:
    return [each for each in (*reversed(folder.parents), folder) if each.is_relative_to(root)]


@lru_cache(maxsize=4096)
def _folder_of(collection: str, paths: tuple[str, ...]) -> str:
    """The innermost folder that holds every file to which a record applies."""
    fixed = (re.split(r"(?<!\\)[*?[]", each)[0].replace("\\", "") for each in paths)
    folders = [each.rpartition("/")[0].lstrip("/") for each in fixed]
    shared = posixpath.commonpath(folders) if folders and ".." not in "".join(folders) else ""
    return f"{collection}/{shared}".strip("/")


def _text(root: Path, file: Path) -> str:
    """Of a generated file only the mark: there can be hundreds, and they include nothing."""
    found = read_cited(root, file.relative_to(root).as_posix())
    text = found.text if isinstance(found, CitedFile) else ""
    marked = MARK.search(text) if file.name.startswith(FILE_PREFIX) else None
    return marked[0] if marked else text


def _texts(
    root: Path, how: Instructions, files: list[Path], read: Callable[[Path], str]
) -> list[str]:
    depths, texts, room = dict.fromkeys(files, 0), [], how.limit
    pending = [*depths]
    for file in pending:
        text = read(file)
        if room is not None:
            data = text.encode(errors="replace")[:room]
            text, room = data.decode(errors="ignore"), room - len(data)
        texts.append(text)
        if how.follows_includes and depths[file] < _DEEPEST_INCLUDE:
            named = (root / n for n in includes(root, file.relative_to(root).as_posix(), text))
            new = [each for each in named if each not in depths]
            depths |= dict.fromkeys(new, depths[file] + 1)
            pending += new
    return texts
