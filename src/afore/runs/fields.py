"""Typed values out of one JSON object, with a sentence for each that is wrong."""

import math
from datetime import datetime
from enum import StrEnum
from typing import TypeVar

from afore.base.errors import AforeError
from afore.base.text import clip, storable

Member = TypeVar("Member", bound=StrEnum)

LARGEST = 1e100
"""Sums and means of numbers up to this size stay finite."""
_YEARS = range(1970, 9000)


class RunFormatError(AforeError):
    """A document does not describe a run, or a part of one."""


class Fields:
    """Each key is taken once. What is left over is kept by the caller, unread."""

    def __init__(self, document: object) -> None:
        if not isinstance(document, dict):
            raise RunFormatError(f"{clip(repr(document), 40)} is not a JSON object.")
        self.rest: dict[str, object] = {k: v for k, v in document.items() if v is not None}

    def take(self, key: str, default: object = None) -> object:
        if (value := self.rest.pop(key, default)) is None:
            raise RunFormatError(f"`{key}` is missing.")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        if isinstance(value := self.take(key, default), str) and value.strip():
            return storable(value)
        raise _wrong(key, value, "text")

    def optional_text(self, key: str) -> str | None:
        if self.rest.setdefault(key, "") == "":
            del self.rest[key]
            return None
        return self.text(key)

    def flag(self, key: str) -> bool:
        if isinstance(value := self.take(key), bool):
            return value
        raise _wrong(key, value, "true or false")

    def number(self, key: str, default: float | None = None, least: float = -math.inf) -> float:
        value = self.take(key, default)
        if (number := as_number(value)) is not None and number >= least:
            return number
        raise _wrong(key, value, "a finite number" + f" of {least:g} or more" * (least > -math.inf))

    def whole(self, key: str, default: int | None = None, least: int = 0) -> int:
        if (number := self.number(key, default, least)).is_integer():
            return int(number)
        raise _wrong(key, number, "a whole number")

    def member(self, key: str, enum: type[Member]) -> Member:
        value = self.text(key)
        try:
            return enum(value.strip().lower())
        except ValueError:
            raise _wrong(key, value, " or ".join(enum)) from None

    def instant(self, key: str) -> datetime:
        value = self.text(key)
        try:
            moment = datetime.fromisoformat(value.strip().upper())
        except ValueError:
            moment = None
        if moment is None or moment.tzinfo is None or moment.year not in _YEARS:
            raise _wrong(key, value, "a time with an offset, such as 2026-05-10T09:30:00+00:00")
        return moment


def as_number(value: object) -> float | None:
    """None for what is no number, or is too large to reckon with."""
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= LARGEST:
        return float(value) + 0.0
    return None


def _wrong(key: str, value: object, wanted: str) -> RunFormatError:
    return RunFormatError(f"`{key}` is {clip(repr(value), 40)}, which is not {wanted}.")
