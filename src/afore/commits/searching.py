"""Finding the best commits for a query. FTS5 picks candidates, and `text.scoring` decides."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from afore.commits.index import CommitIndex
from afore.commits.messages import Message, paragraphs
from afore.commits.model import StoredCommit
from afore.commits.repository import MOST_COMMITS
from afore.text.excerpts import excerpt, terms_in
from afore.text.query import Query
from afore.text.ranking import (
    COMMIT_COLUMNS,
    COMMIT_OPENING_BONUS,
    COMMIT_REASON_BONUS,
    COMMIT_SHARE,
    COMMIT_STRONG,
    LONG_HISTORY,
    NEARLY_ALL,
    SHORTEST_USUAL_MESSAGE,
    WEAK_BELOW,
)
from afore.text.relevance import Weights
from afore.text.scoring import Judgement, Stemmed, judge
from afore.text.weighing import WeighedQuery, matching_expression, weigh
from afore.text.words import words

REASON = re.compile(
    r"(?i)\b(?:because|since|so(?: that)?|otherwise|therefore|due to|to (?:avoid|prevent)|in order"
    r"|caus(?:e[ds]?|ing)|br(?:oke|oken|eaks?|eaking)|regress\w+|fail\w*|turn(?:s|ed) out"
    r"|le(?:d|ads?) to|no longer|instead|problems?)\b"
)
"""Words by which a message gives a reason."""

_SPARE_CANDIDATES = 80
_LEAST_ROOM = 120


class CommitFilter(NamedTuple):
    """A half-open range of milliseconds, and a file or folder from the repository's root."""

    since: int | None = None
    until: int | None = None
    file: str | None = None

    def condition(self, index: CommitIndex) -> tuple[str, list[object]]:
        parts, values = ["length IS NOT NULL", index.is_held], list[object]()
        for part, bound in (("time >= ?", self.since), ("time < ?", self.until)):
            if bound is not None:
                parts.append(part)
                values.append(bound)
        if self.file and self.file != ".":
            named = "texts.number = commits.number AND (instr(files, ?) OR instr(files, ?))"
            parts.append(f"EXISTS (SELECT 1 FROM texts WHERE {named})")
            values += [f"\n{self.file}\n", f"\n{self.file}/"]
        return " AND ".join(parts), values


class CommitMatch(NamedTuple):
    """A commit that has some of the query's words."""

    source: CommitIndex
    commit: StoredCommit
    strength: float
    weak: bool


def count_commits(index: CommitIndex, wanted: CommitFilter) -> int:
    condition, values = wanted.condition(index)
    return int(index.ask(f"SELECT count(*) FROM commits WHERE {condition}", *values)[0][0])


def latest_commits(index: CommitIndex, wanted: CommitFilter, limit: int) -> list[StoredCommit]:
    condition, values = wanted.condition(index)
    sql = f"SELECT number FROM commits WHERE {condition} ORDER BY time DESC, number DESC LIMIT ?"
    return [index.commit(number) for (number,) in index.ask(sql, *values, min(limit, MOST_COMMITS))]


class CommitRanker:
    """One query, held against some indexes. Rarity is over all of them, so no filter moves it."""

    def __init__(self, indexes: Sequence[CommitIndex], query: Query) -> None:
        self._indexes, self._query = indexes, query
        sizes = [i.ask("SELECT count(length), total(length) FROM commits")[0] for i in indexes]
        self._among = sum(count for count, _ in sizes)
        self._weighed = weigh(query, indexes, sizes)

    def matches(self, wanted: CommitFilter, limit: int) -> list[CommitMatch]:
        """More than `limit`, in no order."""
        return [
            match
            for index in self._indexes
            for match in self._matches(index, wanted, min(limit, MOST_COMMITS) + _SPARE_CANDIDATES)
        ]

    def passage(self, message: Message, room: int) -> str:
        """The paragraphs that have the query's words or give a reason, verbatim and in order."""
        parts = paragraphs(message)
        worth = _paragraph_worths(parts, self._query, self._weighed.weights)
        chosen: dict[int, str] = {}
        for place in sorted(range(len(parts)), key=lambda place: -worth[place]):
            if room >= min(len(parts[place]), _LEAST_ROOM):
                chosen[place] = excerpt(parts[place], self._query, room)
                room -= len(chosen[place])
        text = " ".join(
            chosen[place] if place - 1 in chosen or not place else f"… {chosen[place]}"
            for place in sorted(chosen)
        )
        return re.sub(r"…(?: ?…)+", "…", text)

    def _matches(
        self, index: CommitIndex, wanted: CommitFilter, most: int
    ) -> Iterator[CommitMatch]:
        weighed = self._weighed
        usual = max(weighed.usual_length, SHORTEST_USUAL_MESSAGE)
        numbers = _candidates(index, weighed, self._query, wanted, most)
        sql = """SELECT title, '', labels, body FROM json_each(?) AS wanted
            CROSS JOIN stems ON stems.rowid = wanted.value ORDER BY wanted.key"""
        texts = index.ask(sql, json.dumps(numbers))
        for commit, text in zip(index.commits(numbers), texts, strict=True):
            judged = judge(Stemmed(*text), weighed.terms, weighed.weights, usual)
            yield CommitMatch(index, commit, judged.strength * COMMIT_SHARE, self._is_weak(judged))

    def _is_weak(self, judged: Judgement) -> bool:
        if judged.coverage < WEAK_BELOW:
            return True
        # In a long history some message has half the words of any question, so more is asked.
        is_partial = self._among >= LONG_HISTORY and judged.coverage < NEARLY_ALL
        return is_partial and judged.strength < COMMIT_STRONG


def _candidates(
    index: CommitIndex, weighed: WeighedQuery, query: Query, wanted: CommitFilter, most: int
) -> list[int]:
    condition, values = wanted.condition(index)
    sql = f"""SELECT number FROM stems CROSS JOIN commits ON number = stems.rowid
        WHERE stems MATCH ? AND {condition} ORDER BY bm25(stems, {COMMIT_COLUMNS}), number DESC
        LIMIT {-1 if query.phrases else most}"""
    found: dict[int, None] = {}
    # Common words are most of the work and none of FTS5's score, so they only fill empty places.
    for terms in dict.fromkeys(map(tuple, (weighed.rare_terms, weighed.terms))):
        if terms and len(found) < most:
            rows = index.ask(sql, matching_expression(terms, query.phrases), *values)
            numbers = (number for (number,) in rows if _has_phrases(index, number, query))
            found |= dict.fromkeys(islice(numbers, most))
    return list(found)


def _has_phrases(index: CommitIndex, number: int, query: Query) -> bool:
    if not query.phrases:
        return True
    commit = index.commit(number)
    written = "|".join(f" {' '.join(words(text))} " for text in (*commit.message, *commit.files))
    return all(f" {' '.join(phrase.words)} " in written for phrase in query.phrases)


def _paragraph_worths(parts: list[str], query: Query, weights: Weights) -> list[float]:
    return [
        weights.coverage(terms_in(part, query))
        + COMMIT_OPENING_BONUS / (1 + place)
        + (COMMIT_REASON_BONUS if REASON.search(part) else 0.0)
        for place, part in enumerate(parts)
    ]
