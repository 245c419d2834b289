"""Opening any ref, above all a record or one of its sections."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from difflib import get_close_matches

from afore.base.checkouts import find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError, NotFoundError
from afore.base.projects import Projects
from afore.base.refs import RecordRef, SessionRef, commit_id, names_suggestion, parse_ref
from afore.base.strings import decode_saved, token_cost
from afore.base.values import frozen, replace
from afore.history.opening import open_history
from afore.history.timeline import SessionPage, Timeline, show_session
from afore.recall.commit_views import ShownCommit
from afore.recall.in_commits import show_commit
from afore.records.catalog import Catalog, Entry, open_catalog
from afore.records.citations import Lines, parse_citation
from afore.records.feedback import feedback_on
from afore.records.freshness import CitationStanding, Freshness, FreshnessChecker
from afore.records.listing import ListedRecord, listed
from afore.records.model import Enforcement, ForbidTarget, Section, Store
from afore.records.relations import (
    LinkEnd,
    Successor,
    links_from,
    links_to,
    successors_of,
    void_link_warnings,
)
from afore.runs.viewing import Runs, ShownRun, run_ref, show_run
from afore.text.secrets import mask
from afore.text.words import folded

_MOST_SUGGESTIONS = 5
_MOST_CODE_LINES = 12


@frozen
class SectionSummary:
    """A section that can be opened alone."""

    ref: str
    heading: str
    line: int
    tokens: int


@frozen
class ShownCitation:
    """What was seen of a cited file, symbol or lines."""

    citation: str
    freshness: Freshness
    observation: str
    path: str | None
    lines: Lines | None
    code: str | None
    """How the cited symbol or lines begin now, if they have changed."""


@frozen
class ShownRecord(ListedRecord):
    """A record with all of its fields."""

    id: str
    section: str | None
    """The heading, when one section was asked for."""
    text: str
    """The Markdown after the front matter, or that of the one section."""
    sections: tuple[SectionSummary, ...]
    tasks: tuple[str, ...]
    subject: str | None
    evidence: tuple[str, ...]
    citations: tuple[ShownCitation, ...]
    links: tuple[LinkEnd, ...]
    backlinks: tuple[LinkEnd, ...]
    successors: tuple[Successor, ...]
    forbid: tuple[str, ...]
    aliases: tuple[str, ...]
    created: date | None
    review_by: date | None
    origin: str | None
    retired_reason: str | None
    warnings: tuple[str, ...]
    when: str | None = None
    triggers: tuple[str, ...] = ()
    near: tuple[str, ...] = ()
    forbid_in: tuple[ForbidTarget, ...] = ()
    protect: bool = False
    enforce: Enforcement = Enforcement.DENY
    shared_from: str | None = None
    """The URL of its shared store, without credentials."""
    imported_from: str | None = None
    """The file that it was imported from."""


Shown = ShownRecord | Timeline | ShownRun | ShownCommit

_SHORTEST_SESSION_ID = 4


def show(
    env: Environment, ref: str, page: SessionPage | None = None, *, all_projects: bool = False
) -> Shown:
    """A record or its section, a `page` of a session, a run or its attempt, or a commit."""
    if (sha := commit_id(ref)) is not None:
        return show_commit(env, sha)
    if " " in ref.strip() and (titled := _show_titled(env, ref, all_projects=all_projects)):
        return titled
    parsed = parse_ref(ref)
    if isinstance(parsed, RecordRef):
        return show_record(env, parsed, all_projects=all_projects)
    if isinstance(parsed, SessionRef):
        return show_session(env, parsed, page)
    return show_run(env, parsed)


def show_record(env: Environment, ref: RecordRef, *, all_projects: bool = False) -> ShownRecord:
    with open_catalog(env, all_projects=all_projects) as catalog:
        if entry := catalog.find(ref):
            return shown_record(env, catalog, entry, ref.section)
        hint = near_names(catalog, ref)
    # A hook gives the records of the checkout that a call reaches, and a branch has its own.
    if elsewhere := other_checkout_with(env, ref):
        return show_record(elsewhere, ref)
    if not all_projects:
        # A search of all projects prints refs of theirs, and `show` opens every ref printed.
        with open_catalog(env, all_projects=True) as catalog:
            if entry := catalog.find(ref):
                return shown_record(env, catalog, entry, ref.section)
    if titled := _show_titled(env, str(ref), all_projects=all_projects):
        return titled
    hint = _other_way_in(env, ref) or hint
    raise NotFoundError(f"No record is called {replace(ref, section=None)}.", hint=hint)


def other_checkout_with(env: Environment, ref: RecordRef) -> Environment | None:
    """Another checkout that has the record: of this project, or of the one that `ref` names."""
    projects, here = Projects(env), find_checkout(env)
    current = projects.of(here) if here else None
    named = [project for project in projects.known if ref.id.startswith(f"{project.name}/")]
    for project in named or filter(None, [current]):
        # The main work tree has `.git` as a folder, and comes first.
        for folder in sorted(project.folders, key=lambda f: not os.path.isdir(f"{f}/.git")):
            if os.path.isdir(folder) and not (here and str(here.root) == folder):
                with open_catalog(env.at(folder), stores=[Store.PROJECT, Store.PERSONAL]) as there:
                    if there.find(ref):
                        return env.at(folder)
    return None


def _show_titled(env: Environment, written: str, *, all_projects: bool) -> ShownRecord | None:
    """The active record with this title, which is how the start pack names most of them."""
    for is_wide in dict.fromkeys((all_projects, True)):
        with open_catalog(env, all_projects=is_wide) as catalog:
            if catalog.find(RecordRef(written)):
                return None
            titles, wanted = catalog.titles(), folded(written)
            for meta in catalog.metas():
                if not meta.withheld and folded(titles[meta.file]) == wanted:
                    return shown_record(env, catalog, catalog.entry_of(meta), None)
    return None


def near_names(catalog: Catalog, ref: RecordRef) -> str:
    ids = {record_id.casefold(): record_id for record_id in catalog.ids()}
    wanted = ref.id.casefold().rpartition("/")[2].removesuffix(".md")[:200]
    near = [*get_close_matches(wanted, ids), *(name for name in ids if wanted and wanted in name)]
    names = [ids[name] for name in dict.fromkeys(near)][:_MOST_SUGGESTIONS]
    return f"Near names: {', '.join(names)}." if names else "`afore list records` lists them."


def shown_record(
    env: Environment, catalog: Catalog, entry: Entry, anchor: str | None
) -> ShownRecord:
    record, parsed = entry.record, catalog.read(entry)
    headed = [section for section in parsed.sections if section.anchor]
    section = _section(entry, headed, anchor) if anchor else None
    text = section.text if section else parsed.body.strip("\n").rstrip()
    ref = replace(entry.ref, section=section.anchor if section else None)
    standing = FreshnessChecker(env).of(entry)
    brief = listed(entry, standing, feedback_on(env, [entry], catalog.warnings).get(entry.path))
    # The record's own fields, but for those that are shown in view of the other records.
    fields = vars(record) | vars(replace(brief, ref=str(ref), tokens=token_cost(text)))
    fields["links"] = links_from(catalog, entry)
    return ShownRecord(
        **fields,
        shared_from=entry.shelf.address or None,
        imported_from=_source_of(entry),
        section=section.heading if section else None,
        text=text,
        sections=tuple(_summary(entry, each) for each in headed),
        citations=tuple(map(_citation, standing.citations)),
        backlinks=links_to(catalog, entry),
        successors=successors_of(catalog, entry),
        warnings=(*void_link_warnings(catalog, entry), *catalog.warnings),
    )


def _source_of(entry: Entry) -> str | None:
    try:
        text = decode_saved(entry.path.read_bytes()).text if entry.record.origin else ""
    except OSError:
        return None
    if "imported:" not in text:
        return None
    from afore.records.front_matter import YamlTable, read_front_matter  # noqa: PLC0415 - slow to load

    marks = (each.value for each in read_front_matter(text).table.entries if each.key == "imported")
    parts = (part for mark in marks if isinstance(mark, YamlTable) for part in mark.entries)
    return next((mask(str(part.value)) for part in parts if part.key == "file"), None)


def _citation(seen: CitationStanding) -> ShownCitation:
    cited, code = parse_citation(seen.citation), None
    if seen.freshness is Freshness.CHANGED and cited and (cited.symbol or cited.lines):
        code = "\n".join(line[:200] for line in (seen.code or "").split("\n")[:_MOST_CODE_LINES])
    facts = (seen.citation, seen.freshness, seen.observation, seen.path, seen.lines)
    return ShownCitation(*facts, code)


def _summary(entry: Entry, section: Section) -> SectionSummary:
    ref = replace(entry.ref, section=section.anchor)
    return SectionSummary(str(ref), section.heading, section.line, token_cost(section.text))


def _section(entry: Entry, sections: Sequence[Section], written: str) -> Section:
    """The section with this anchor, or else with this heading."""
    found = [section for section in sections if section.anchor == written.lower()]
    found += [section for section in sections if section.heading.casefold() == written.casefold()]
    if found:
        return found[0]
    anchors = ", ".join(section.anchor for section in sections[:30])
    hint = f"It has: {anchors}." if anchors else f"`afore show {entry.ref}` opens all of it."
    raise NotFoundError(f"{entry.ref} has no section called {written}.", hint=hint)


def _other_way_in(env: Environment, ref: RecordRef) -> str | None:
    """A hint at the command that opens `ref`, if it names something other than a record."""
    name = str(ref)
    if re.fullmatch(r"[0-9a-f]{7,64}", name) and not _is_session(env, name):
        return f"`afore show commit:{name}` opens a commit."
    if names_suggestion(name):
        return "`afore suggest --list` shows suggestions."
    if _is_session(env, name.partition("@")[0]):
        return f"`afore show session:{name}` opens the session."
    if _is_run(env, name):
        return f"`afore show run:{name}` opens the run."
    cited = parse_citation(name)
    path = cited.path if cited else name
    if cited or (not name.endswith(".md") and os.path.isfile(env.cwd / name)):
        return f"`afore why {path}` shows what is behind a file."
    return None


def _is_session(env: Environment, name: str) -> bool:
    if len(name) >= _SHORTEST_SESSION_ID:
        with suppress(AforeError), open_history(env) as history:
            return bool(history.session(SessionRef(name)))
    return False


def _is_run(env: Environment, name: str) -> bool:
    with suppress(AforeError):
        return Runs(env).has(run_ref(name).id)
    return False
