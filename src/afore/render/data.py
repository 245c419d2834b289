"""Results as JSON. A result's field names are the JSON's, so the types are the schema."""

import json
import os
from datetime import date

from afore.base.values import shown_fields

VERSION = 1


def as_json(result: object) -> str:
    """One object, with the version of the format first."""
    body = result if isinstance(result, dict) else _plain(result)
    document = {"version": VERSION, **body} if isinstance(body, dict) else body
    return json.dumps(document, default=_plain, ensure_ascii=False)


def _plain(value: object) -> object:
    # A field that is left out of `repr` serves a renderer and is no part of the format.
    if (fields := shown_fields(value)) is not None:
        return fields
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{type(value).__name__} has no form in JSON.")
