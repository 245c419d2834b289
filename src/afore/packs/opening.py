"""The pack that opens a context: what every task needs in full, and the titles of the rest.

A model that sees a rule's title keeps the rule nearly as often as one that sees its text, and a
title costs a quarter as much. So titles get their room before any further record in full.
"""

from collections import Counter
from collections.abc import Container, Mapping, Sequence

from afore.base.remembering import Remembered, Watch
from afore.base.strings import CHARACTERS_PER_TOKEN, counted
from afore.base.values import frozen
from afore.packs.packing import Packer, PackItem, group_of
from afore.packs.selection import Verdict, excepted, groups
from afore.packs.sources import PackSources
from afore.packs.wording import INDEX_HEADING, QUOTING_TOKENS, index_line
from afore.records.model import Importance, Kind, Status
from afore.records.stores import RecordMeta
from afore.text.ranking import START_BY_BREADTH, START_BY_IMPORTANCE, START_BY_KIND, START_BY_NEAR

_USERS_SHARE = 0.35
"""Of the budget, for rules in the user's own words that have no cues to be found by."""
_MOST_MISSES = 5
_ORDERS = Remembered[list[RecordMeta]](4)


@frozen
class Opening:
    """What a context starts with. With the marks around it, `text` is within the budget."""

    items: tuple[PackItem, ...]
    """In full."""
    named: Mapping[str, str]
    """The line of each record in the index, by ref."""
    omitted: tuple[str, ...]
    holds_all_critical: bool
    text: str


def opening_pack(sources: PackSources, budget: int, without: Container[str] = ()) -> Opening:
    """`without` has the refs of which the context knows already."""
    verdicts = sources.settled(_verdicts_on_tied(sources.metas))
    overruled = {verdict.meta.ref for verdict in verdicts if not verdict.applies}
    unknown = [
        m for m in sources.metas if not (m.withheld or m.ref in overruled or m.ref in without)
    ]
    general_refs = {meta.ref for meta in unknown if _is_general(sources, meta)}
    metas = _likeliest_first(unknown, general_refs)
    page = _Page(sources, verdicts, metas, budget)
    general = [meta for meta in metas if meta.ref in general_refs]
    critical = [meta for meta in general if meta.importance is Importance.CRITICAL]
    # Nothing lesser is given in full in the place of a critical record.
    holds_all_critical = page.add_in_full(critical)
    if holds_all_critical:
        briefs = [meta for meta in general if meta.kind is Kind.BRIEF]
        page.add_in_full(briefs)
        page.add_in_full([meta for meta in metas if meta.is_always_on and _is_due(sources, meta)])
        page.lengthen(briefs)
        page.add_in_full([meta for meta in general if meta.is_users_rule], share=_USERS_SHARE)
    if page.add_titles() and holds_all_critical:
        page.add_in_full([meta for meta in general if _is_rule(meta)])
        page.add_ids()
    return page.finished(holds_all_critical=holds_all_critical)


class _Page:
    """A pack while it is being filled. It counts in bytes: rounding each line wastes a record."""

    def __init__(
        self,
        sources: PackSources,
        verdicts: Sequence[Verdict],
        metas: Sequence[RecordMeta],
        budget: int,
    ) -> None:
        self._catalog = sources.catalog
        self._metas = metas
        self._packer = Packer(sources.env, sources.catalog, sources.metas, budget)
        self._groups = {v.meta.ref: group_of(each).refs for each in groups(verdicts) for v in each}
        self._items: dict[str, PackItem] = {}
        self._named: dict[str, str] = {}
        self._titles: Mapping[str, str] = {}
        self._review = _review_line(sources.metas)
        self._size = (budget - QUOTING_TOKENS) * CHARACTERS_PER_TOKEN
        self._room = self._size - _size(self._review, INDEX_HEADING, _count_line(len(metas)))

    def add_in_full(self, metas: Sequence[RecordMeta], share: float = 1.0) -> bool:
        """Take as many as fit in a share of the budget, and tell whether that was all."""
        least_room, misses = max(0, self._room - share * self._size), 0
        for meta in metas:
            refs = [ref for ref in self._groups.get(meta.ref, [meta.ref]) if ref not in self._items]
            items = {ref: self._packer.item(ref) for ref in refs}
            cost = _size(*(item.entry for item in items.values()))
            cost -= _size(*(self._named.get(ref, "") for ref in refs))
            if self._room - cost >= least_room:
                self._items |= items
                self._named = {ref: line for ref, line in self._named.items() if ref not in items}
                self._room -= cost
            elif (misses := misses + 1) == _MOST_MISSES:
                break
        return not misses

    def lengthen(self, briefs: Sequence[RecordMeta]) -> None:
        for meta in briefs:
            short, whole = self._items.get(meta.ref), self._packer.whole_item(meta.ref)
            if short and whole and (more := _size(whole.entry) - _size(short.entry)) <= self._room:
                self._items[meta.ref] = whole
                self._room -= more

    def add_titles(self) -> bool:
        """Name the records that are not in full, and tell whether all of them are named."""
        self._titles = self._catalog.titles()
        repeats = Counter(title.casefold() for title in self._titles.values())
        for meta in (meta for meta in self._metas if meta.ref not in self._items):
            title = self._titles[meta.file]
            line = index_line(meta, title, needs_id=repeats[title.casefold()] > 1)
            if _size(line) > self._room:
                return False
            self._named[meta.ref] = line
            self._room -= _size(line)
        self._room += _size(_count_line(len(self._metas)))
        return True

    def add_ids(self) -> None:
        """`show` opens a title too, so ids are the last thing to get room."""
        named = (meta for meta in self._metas if meta.ref in self._named)
        lines = {m.ref: index_line(m, self._titles[m.file], needs_id=True) for m in named}
        if _size(*lines.values()) - _size(*self._named.values()) <= self._room:
            self._named = lines

    def finished(self, *, holds_all_critical: bool) -> Opening:
        given = self._items.keys() | self._named.keys()
        omitted = tuple(meta.ref for meta in self._metas if meta.ref not in given)
        lines = [
            *(item.entry for item in self._items.values()),
            INDEX_HEADING if self._named else "",
            *self._named.values(),
            _count_line(len(omitted)),
            self._review,
        ]
        while _size(*lines) > self._size:  # The budget may be too small even for these lines.
            lines.pop()
        text = "\n".join(filter(None, lines))
        return Opening(tuple(self._items.values()), self._named, omitted, holds_all_critical, text)


def _verdicts_on_tied(metas: Sequence[RecordMeta]) -> list[Verdict]:
    """On the few records that a subject or an exception ties to others."""
    rules = {ref for meta in metas if meta.links for ref in excepted(meta)}
    tied = (meta for meta in metas if meta.subject or meta.links or meta.ref in rules)
    return [Verdict(meta, "", applies=not meta.withheld) for meta in tied]


def _is_due(sources: PackSources, meta: RecordMeta) -> bool:
    """Whether it is meant for the default task, and for the folder in which the agent works."""
    collection = meta.shelf.collection
    return sources.is_routed(meta) and (
        not collection or sources.working_folder.lies_in(collection)
    )


def _is_general(sources: PackSources, meta: RecordMeta) -> bool:
    """Whether it holds for every file here. Any other record comes with its file or task."""
    is_narrowed = meta.tasks or meta.shelf.collection
    return not meta.paths and (not is_narrowed or _is_due(sources, meta))


def _is_rule(meta: RecordMeta) -> bool:
    """Whether it is worth its text before anything shows that the task needs it."""
    return meta.importance is not Importance.LOW and meta.kind is not Kind.NOTE


def _likeliest_first(metas: list[RecordMeta], general_refs: set[str]) -> Sequence[RecordMeta]:
    def ordered(_: Watch) -> list[RecordMeta]:
        return sorted(metas, key=lambda m: _likeliest(m, is_general=m.ref in general_refs))

    return _ORDERS.get(metas[0].file if metas else "", ordered, version=(metas, general_refs))


def _likeliest(meta: RecordMeta, *, is_general: bool) -> tuple[object, ...]:
    """First what a task is likeliest to need, and least likely to be given later."""
    claim = START_BY_KIND.get(meta.kind, 0) + START_BY_IMPORTANCE.get(meta.importance, 0)
    claim += START_BY_BREADTH * meta.breadth
    if meta.near or meta.cites:
        claim += START_BY_NEAR
    return (
        meta.importance is not Importance.CRITICAL,
        not (meta.is_always_on or is_general),
        -claim,
        meta.shelf.rank,
        -meta.created,
        meta.ref,
    )


def _count_line(omitted: int) -> str:
    more = counted(omitted, "more record")
    return f"Left out: {more}. `afore search` finds them." if omitted else ""


def _review_line(metas: Sequence[RecordMeta]) -> str:
    if not (waiting := sum(m.withheld == Status.CANDIDATE and not m.shelf.shared for m in metas)):
        return ""
    return (
        f"{counted(waiting, 'candidate awaits', 'candidates await')} the user's review:"
        " `afore list records --status candidate`."
    )


def _size(*lines: str) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines if line)
