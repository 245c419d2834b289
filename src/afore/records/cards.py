"""What routing needs to know of a record. A thousand cards cost less than a hundred records."""

from typing import NamedTuple

from afore.records.model import Importance, Kind, LinkType
from afore.records.stores import Shelf


class Card(NamedTuple):
    """A record without its words, in view of all the others."""

    ref: str
    shelf: Shelf
    file: str
    kind: Kind
    importance: Importance
    created: int
    """As the number YYYYMMDD, or 0. A file's own time differs from clone to clone."""
    tasks: tuple[str, ...]
    paths: tuple[str, ...]
    path_rules: str | None
    """`paths` compiled, as JSON: whether each pattern includes, and its regex."""
    subject: str | None
    links: tuple[tuple[LinkType, str], ...]
    """Its exception_to and distinct_from links, each with the ref of the record it leads to."""
    withheld: str | None
    """Why no pack may have it: it is a candidate, retired or shadowed."""
