"""Remembering an answer for as long as the files that it came from are unchanged.

Whoever works an answer out names each file or folder to `watch` before reading it. All else that
the answer depends on belongs in its key. None is never remembered, so it can stand for a failure.
"""

import json
import os
import time
from collections.abc import Callable, Container, Hashable
from contextlib import suppress
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from afore import __version__
from afore.base.files import draft_in, make_private_folder, replace_file
from afore.base.strings import fingerprint

Answer = TypeVar("Answer")
Function = TypeVar("Function", bound=Callable[..., Any])
Stamp = list[int] | None

# In nanoseconds. File times move in ticks, of two seconds on FAT.
_TICK, _COARSE_TICK = 50_000_000, 2_050_000_000
_MOST_SAVED, _LARGEST_SAVED = 2000, 200_000
_LONGEST_CACHED = 600


class Watch:
    """The files that an answer depends on, each as it was before it was read."""

    def __init__(self) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.is_settled = True
        """False if one changed so lately that its next change could leave the same times."""

    def __call__(self, *paths: str | Path) -> None:
        now = time.time_ns()
        for path in map(str, paths):
            if stamp := self.stamps.setdefault(path, _stamp(path)):
                changed = max(stamp[:2])
                tick = _TICK if changed % 1_000_000_000 else _COARSE_TICK
                self.is_settled &= changed < now - tick

    def sees_no_change(self) -> bool:
        return _are_unchanged(self.stamps)

    def add(self, earlier: "Watch") -> None:
        """For files that were read already."""
        self.stamps |= earlier.stamps
        self.is_settled &= earlier.is_settled


class Remembered(Generic[Answer]):
    """The last `most` answers of one kind, within this process. Callers must not change them."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._known: dict[Hashable, tuple[Watch, object, Answer]] = {}

    def get(
        self, key: Hashable, work_out: Callable[[Watch], Answer], version: object = None
    ) -> Answer:
        """An answer for another `version` replaces the one that the key had."""
        known = self._known.pop(key, None)
        if known and known[1] == version and known[0].sees_no_change():
            self._known[key] = known
            return known[2]
        answer = work_out(watch := Watch())
        if answer is not None and watch.is_settled and self.most:
            self._known[key] = watch, version, answer
            if len(self._known) > self.most:
                self._known.pop(list(self._known)[0], None)  # noqa: RUF015 - threads share it
        return answer

    def keep_only(self, keys: Container[Hashable]) -> None:
        for key in [key for key in list(self._known) if key not in keys]:
            self._known.pop(key, None)


def saved(afore_home: Path, kind: str, key: object, work_out: Callable[[Watch], Answer]) -> Answer:
    """As `Remembered.get`, on disk and for every process. The answer is what JSON can hold."""
    path = _folder(afore_home) / f"{kind}-{fingerprint(ascii((__version__, key)))}"
    with suppress(OSError, ValueError):
        checksum, _, text = path.read_text("utf-8").partition(" ")
        if checksum == fingerprint(text):
            stamps, known = json.loads(text)
            if _are_unchanged(stamps):
                return known  # type: ignore[no-any-return]
    erasures = watch_erasures(afore_home)
    answer = work_out(watch := Watch())
    if answer is not None and watch.is_settled and os.path.isdir(afore_home):
        with suppress(OSError):
            _save(path, json.dumps([watch.stamps, answer]))
            if not erasures.sees_no_change():  # It may hold what was forgotten meanwhile.
                path.unlink()
    return answer


def let_settle() -> None:
    """Wait until an answer from what was just written can be remembered."""
    time.sleep(1.2 * _TICK / 1e9)


def drop_remembered(afore_home: Path) -> None:
    """Remove what is saved, and have the worker end with all that it holds."""
    make_private_folder(_erasure_mark(afore_home).parent)
    replace_file(_erasure_mark(afore_home), b"")
    for path in _folder(afore_home).glob("*"):
        path.unlink(missing_ok=True)


def watch_erasures(afore_home: Path) -> Watch:
    """It sees a change once anything has been forgotten, or the indexes were rebuilt."""
    watch = Watch()
    watch(_erasure_mark(afore_home))
    return watch


def cache_by_text(most: int) -> Callable[[Function], Function]:
    """As `lru_cache`, where the first argument is a text of any length. Few long ones are kept."""

    def decorate(function: Function) -> Function:
        short, long = lru_cache(most)(function), lru_cache(2)(function)

        @wraps(function)
        def cached(text: str, *others: Hashable) -> object:
            return (short if len(text) <= _LONGEST_CACHED else long)(text, *others)

        return cast("Function", cached)

    return decorate


def _erasure_mark(afore_home: Path) -> Path:
    return afore_home / "cache" / "erased"


def _folder(afore_home: Path) -> Path:
    return afore_home / "cache" / "answers"


def _save(path: Path, text: str) -> None:
    """It does not wait for the disk: the checksum shows what a power cut has torn."""
    if len(text) > _LARGEST_SAVED:
        return
    if len(os.listdir(folder := make_private_folder(path.parent))) >= _MOST_SAVED:
        for oldest in sorted(folder.iterdir(), key=os.path.getmtime)[: _MOST_SAVED // 10]:
            oldest.unlink(missing_ok=True)
    draft = draft_in(folder)
    try:
        draft.touch(0o600)
        draft.write_text(f"{fingerprint(text)} {text}", "utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _are_unchanged(stamps: dict[str, Stamp]) -> bool:
    return all(_stamp(path) == stamp for path, stamp in stamps.items())


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, status.st_dev]
