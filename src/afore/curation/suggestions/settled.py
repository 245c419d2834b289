"""What needs no suggesting, because the project says it already or a person had it forgotten."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from afore.base.refs import commit_id
from afore.curation.suggestions.clauses import Clause, Mood, clauses_in, is_routine
from afore.curation.suggestions.rule_terms import RuleIndex, RuleTerms, rule_terms
from afore.records.catalog import Catalog, Entry
from afore.records.instruction_files import InstructionFile, Loading
from afore.records.instruction_rules import split_rules
from afore.records.model import EVERY_RECORD, Kind, Record, Store
from afore.records.tombstones import read_tombstones, tombstones_against
from afore.text.sentences import sentences
from afore.text.words import terms

_TELLING_TERMS = 2
_QUOTED_SHARE = 0.75
_MOST_BESIDE = 2
"""A clause with more other words than this is about something else, or a narrower case."""


class Settled:
    """One project's instruction files, and its own and global records, whatever their status."""

    def __init__(
        self,
        catalog: Catalog,
        project_name: str | None,
        instructions: Iterable[InstructionFile],
        warnings: list[str],
    ) -> None:
        self._catalog = catalog
        self._instructions = [sentence for file in instructions for sentence in _sentences_of(file)]
        own = [s for s in catalog.shelves if s.store is Store.GLOBAL or s.project == project_name]
        self._entries = [entry for entry in catalog.entries(EVERY_RECORD) if entry.shelf in own]
        self._tombstones = read_tombstones(own, warnings)
        self._citing: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._entries:
            for cited in entry.record.evidence:
                self._citing[cited].append(entry)

    def has_rule(self, rule: RuleTerms) -> bool:
        return bool(self._rules.like(rule))

    def has_request(self, request: Clause, shared: Collection[str]) -> bool:
        """Whether one clause asks for the same: it has the `shared` stems, and not much else."""
        wanted = {*shared, *(term for _, term in request.terms if not is_routine(term))}
        if len(wanted) == 1:
            wanted = {term for _, term in request.terms}
        forbids = request.mood is Mood.FORBIDS
        return any(
            wanted <= its and len(telling - wanted) <= _MOST_BESIDE
            for its, telling in self._clauses.get((min(wanted), forbids), ())
        )

    def has_failure(self, error: str, refs: Iterable[str]) -> bool:
        if any(ref in self._citing for ref in refs):
            return True
        wanted = terms(error)
        return len(wanted) >= _TELLING_TERMS and any(wanted <= gist for gist in self._gists)

    def has_correction(self, wrong: str, right: str) -> bool:
        """Whether one text names both ways of running a command."""
        return any(
            all(any(f"{code} ".startswith(f"{way} ") for code in codes) for way in (wrong, right))
            for codes in (text.split("`")[1::2] for text in self._texts)
            if len(codes) > 1
        )

    def cites_commit(self, sha: str) -> bool:
        ids = filter(None, map(commit_id, self._citing))
        return any(sha.startswith(cited.lower()) for cited in ids)

    def has_forgotten(self, draft: str, text: str) -> bool:
        title = draft.partition("\n")[0]
        return bool(self._tombstones and tombstones_against(self._tombstones, title, text))

    def has_quote(self, ref: str, text: str, *, is_alone: bool) -> bool:
        """A record that quotes one rule of a prompt leaves the prompt's other rules open."""
        for entry in self._citing.get(ref, ()):
            lines = self._catalog.read(entry).body.split("\n")
            quoted = terms(" ".join(line for line in lines if line.startswith(">")))
            if is_alone or not quoted or is_quoted(text, quoted):
                return True
        return False

    @cached_property
    def _texts(self) -> list[str]:
        titles = (kept.tombstone.title for kept in self._tombstones)
        recorded = (f"{entry.record.title}\n\n{entry.record.summary}" for entry in self._entries)
        return [*recorded, *filter(None, titles), *self._instructions]

    @cached_property
    def _rules(self) -> RuleIndex:
        titles = (kept.tombstone.title for kept in self._tombstones)
        recorded = (rule for entry in self._entries for rule in _rules_of(entry.record))
        return RuleIndex(
            [*recorded, *map(rule_terms, [*filter(None, titles), *self._instructions])]
        )

    @cached_property
    def _clauses(self) -> dict[tuple[str, bool], list[tuple[frozenset[str], frozenset[str]]]]:
        found = defaultdict(list)
        for sentence in (sentence for text in self._texts for sentence in sentences(text)):
            for clause in clauses_in(sentence):
                its = frozenset(term for _, term in clause.terms)
                is_order = clause.mood is not Mood.TELLS
                telling = frozenset(term for term in its if not (is_order and is_routine(term)))
                for term in its:
                    found[term, clause.mood is Mood.FORBIDS].append((its, telling))
        return found

    @cached_property
    def _gists(self) -> list[frozenset[str]]:
        return list(map(terms, self._texts))


def is_quoted(text: str, quoted: frozenset[str]) -> bool:
    said = terms(text)
    return len(said & quoted) >= _QUOTED_SHARE * len(said)


def _sentences_of(file: InstructionFile) -> list[str]:
    """A rule's title is among them, since it takes in a "Never:" that leads its list."""
    rules = () if file.loading is Loading.NEVER else split_rules(file.text).rules
    found = (one for rule in rules for one in (rule.title, *sentences(rule.text)[1:]))
    return list(dict.fromkeys(" ".join(one.replace("**", "").split()) for one in found))


def _rules_of(record: Record) -> Iterator[RuleTerms]:
    yield rule_terms(record.title, rejected=record.kind is Kind.REJECTED)
    if record.summary:
        yield rule_terms(record.summary)
