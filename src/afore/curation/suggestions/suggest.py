"""Proposing records from history, less what is settled, and accepting or dismissing them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from afore.base.checkouts import Checkout, find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError, ChangedError, UsageError
from afore.base.files import make_private_folder, replace_file
from afore.base.locks import exclusive
from afore.base.projects import Project
from afore.base.strings import decode_saved
from afore.base.values import field, frozen
from afore.curation.add import AddedRecord, add
from afore.curation.quotes import checked_sessions
from afore.curation.suggestions.findings import Finding
from afore.curation.suggestions.lessons import lessons_in
from afore.curation.suggestions.reverts import rejections_in
from afore.curation.suggestions.rules import rules_in
from afore.curation.suggestions.settled import Settled, is_quoted
from afore.curation.suggestions.wording import Suggestion, Wording
from afore.history.opening import History, Scope, open_history
from afore.history.twins import sessions_elsewhere
from afore.records import drafts
from afore.records.catalog import Entry, open_catalog
from afore.records.drafts import split_text
from afore.records.editing import new_file
from afore.records.instruction_files import instruction_files
from afore.records.model import Record, Status, Store, inherited_values
from afore.records.parsing import parse_record
from afore.records.writes import author_of
from afore.text.words import terms

FORMAT = 1

_WAIT_SECONDS = 10.0

FINDERS: tuple[Callable[[History, Scope], Iterable[Finding]], ...] = (
    rules_in,
    lessons_in,
    rejections_in,
)
"""Each gives one kind of finding."""


@frozen
class Suggestions:
    """What history proposes, best first."""

    items: tuple[Suggestion, ...]
    total: int
    """More than `items` holds when a limit cut them."""
    scope: str | None
    """The project that was read. None is all of history."""
    warnings: tuple[str, ...] = ()


@frozen
class DismissedSuggestions:
    """The suggestions that will not be made again."""

    ids: tuple[str, ...]
    dry_run: bool
    written: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """What `restore_suggestions` takes back."""


def suggest(
    env: Environment,
    *,
    project: str | None = None,
    all_projects: bool = False,
    limit: int | None = None,
) -> Suggestions:
    """The user's rules and habits, and failures that came back, that are not written down yet."""
    with open_history(env) as history:
        scope = history.scope(project, all_projects=all_projects)
        warnings = history.warnings
        warnings += sessions_elsewhere(history, scope.project)
        try:
            dismissed = _read_dismissals(env)
        except AforeError as error:
            warnings.append(f"{error.message} Dismissed suggestions are shown. {error.hint}")
            dismissed = frozenset()
        found = (finding for finder in FINDERS for finding in finder(history, scope))
        findings = [one for one in found if not (dismissed and one.is_among(dismissed))]
        findings.sort(key=lambda each: (each.merit, history.recency(each.time)), reverse=True)
        made = dict(_unsettled(history, findings, warnings))
    items = tuple(made[place] for place in sorted(made))
    return Suggestions(items[:limit], len(items), scope.name, tuple(dict.fromkeys(warnings)))


def accept_suggestion(  # noqa: PLR0913 - four say on what terms it goes ahead
    env: Environment,
    suggestion: Suggestion | str,
    *,
    text: str | None = None,
    fields: Record | None = None,
    user_approved: bool = False,
    dry_run: bool = False,
    plan: str | None = None,
    version: str | None = None,
    front_matter: str = "",
) -> AddedRecord:
    """Write its record, with its quotes, in its project. `text` and `fields` are edits to it."""
    author_of(env, user_approved=user_approved).require_trust("Accepting a suggestion")
    [chosen] = _looked_up(env, [suggestion], version)
    fields = fields or Record("", "", kind=chosen.kind, paths=chosen.paths)
    # A guard field that the draft leaves at its default may come from a record that it supersedes.
    values = inherited_values(fields)
    values |= {
        name: None for name in ("protect", "enforce") if values[name] == getattr(Record, name)
    }
    return add(
        env.at(chosen.root) if chosen.root else env,
        text or chosen.draft,
        body=chosen.body,
        **values,
        links=[f"{link.type}:{link.target}" for link in fields.links],
        evidence=(*chosen.cited, *fields.evidence),
        store=_store(chosen),
        candidate=fields.status is Status.CANDIDATE,
        user_approved=user_approved,
        dry_run=dry_run,
        plan=plan,
        front_matter=front_matter,
    )


def dismiss_suggestions(
    env: Environment,
    suggestions: str | Iterable[Suggestion | str],
    *,
    user_approved: bool = False,
    dry_run: bool = False,
    version: str | None = None,
) -> DismissedSuggestions:
    """Never suggest these again, in these words or in others that are grouped with them."""
    author_of(env, user_approved=user_approved).require_trust("Dismissing a suggestion")
    given = [suggestions] if isinstance(suggestions, str) else list(suggestions)
    chosen = _looked_up(env, given, version)
    added = frozenset[str]() if dry_run else _add_dismissals(env, chosen)
    return DismissedSuggestions(drafts.distinct(each.id for each in chosen), dry_run, added)


def restore_suggestions(env: Environment, written: frozenset[str]) -> None:
    """Take back one dismissal."""
    with _changing_dismissals(env) as ids:
        if not written <= ids:
            raise AforeError("That dismissal has changed since then. Nothing was undone.")
        ids.difference_update(written)


def dismiss_recorded(env: Environment, entries: Sequence[Entry], bodies: Sequence[str]) -> None:
    """Dismiss what these records, which are forgotten by now, had settled by quoting it.

    A tombstone knows a record by its title, which may be in other words than the suggestion's.
    """
    quoted = [
        (cited, terms(body))
        for entry, body in zip(entries, bodies, strict=True)
        for cited in entry.record.evidence
        if cited.startswith(("session:", "commit:"))
    ]
    is_global = any(entry.shelf.store is Store.GLOBAL for entry in entries)
    returned = [
        suggestion
        for suggestion in (suggest(env, all_projects=is_global).items if quoted else ())
        if any(
            quote.ref == cited and is_quoted(quote.text, words)
            for quote in suggestion.quotes
            for cited, words in quoted
        )
    ]
    if returned:
        _add_dismissals(env, returned)


def draft_file(suggestion: Suggestion) -> bytes:
    """The quotes are not in the draft: they stay as the archive has them."""
    title, rest = split_text(suggestion.draft)
    return new_file(Record("", title, kind=suggestion.kind, paths=suggestion.paths), rest)


def accept_reworded(env: Environment, suggestion: Suggestion | str, saved: bytes) -> AddedRecord:
    """Accept a suggestion with the text and fields of its edited draft."""
    parsed = parse_record("draft", saved)
    if parsed.flaws:
        raise UsageError(f"{parsed.flaws[0].message} Nothing was written.")
    if not parsed.body.strip():
        raise UsageError("The text is empty. Nothing was written.")
    fields = parsed.record
    if fields.status is Status.RETIRED or fields.retired_reason:
        raise UsageError(
            "A new record is active or a candidate, and cannot be retired. Nothing was written.",
            hint="Change that field, or dismiss the suggestion.",
        )
    if fields.origin not in (None, author_of(env, user_approved=False).origin):
        raise UsageError(
            "`origin` says who added the record, and afore fills it in. Nothing was written.",
            hint="Remove that line.",
        )
    text = decode_saved(saved).text
    header = text[: len(text) - len(parsed.body)]
    return accept_suggestion(env, suggestion, text=parsed.body, fields=fields, front_matter=header)


def _unsettled(
    history: History, findings: Sequence[Finding], warnings: list[str]
) -> Iterator[tuple[int, Suggestion]]:
    """The findings that nothing settles, each with its place among all."""
    places: dict[str | None, list[int]] = defaultdict(list)
    for place, finding in enumerate(findings):
        places[finding.project].append(place)
    for project_id, own in places.items():
        project = history.projects.by_id(project_id)
        with open_catalog(history.env, project=project) as catalog:
            checkout = _checkout(history, project)
            instructions = instruction_files(history.env, checkout) if checkout else []
            settled = Settled(catalog, project.name if project else None, instructions, warnings)
            wording = Wording(history, project_id, checkout.root if checkout else None)
            for place in own:
                if made := findings[place].worded(wording, settled):
                    yield place, made


def _checkout(history: History, project: Project | None) -> Checkout | None:
    if project is None:
        return None
    checkout = find_checkout(history.env)
    if not (checkout and history.projects.of(checkout).id in project.ids):
        checkout = history.projects.checkout_of(project)
    return checkout


def _store(suggestion: Suggestion) -> Store | None:
    """A rule of one project never lands in another, nor becomes a rule of all."""
    if suggestion.root:
        return None
    if suggestion.project:
        raise AforeError(
            f"{suggestion.id} is for the project {suggestion.project}, of which no checkout was"
            " found. Nothing was written.",
            hint="Accept it from inside a clone of that project.",
        )
    return Store.GLOBAL


def _looked_up(
    env: Environment, given: Sequence[Suggestion | str], version: str | None
) -> list[Suggestion]:
    """What is written is made from these very values, so their version needs no lock."""
    names = [name for name in given if isinstance(name, str)]
    offered = suggest(env).items if names else ()
    if not all(_called(env, name, offered) for name in names):
        offered += suggest(env, all_projects=True).items
    if version and not all(_called(env, name, offered) for name in names):
        raise ChangedError("That suggestion is no longer open. Nothing was written.")
    found = [_only(env, one, offered) if isinstance(one, str) else one for one in given]
    if version and any(one.version != version for one in found):
        raise ChangedError("That suggestion has changed since it was shown. Nothing was written.")
    return found


def _called(env: Environment, written: str, offered: Sequence[Suggestion]) -> list[Suggestion]:
    name = checked_sessions(env, [written.strip()]).get(written.strip(), written.strip().lower())
    return list({s.id: s for s in reversed(offered) if name in (*s.ids, *s.evidence)}.values())


def _only(env: Environment, written: str, offered: Sequence[Suggestion]) -> Suggestion:
    found = _called(env, written, offered)
    if len(found) > 1:
        ids = ", ".join(suggestion.id for suggestion in found)
        raise UsageError(f"Several suggestions quote {written}: {ids}.", hint="Give one id.")
    if not found:
        from_event = f" `afore add --from {written}` makes a record of any event."
        remedy = from_event if "@" in written else ""
        raise AforeError(
            f"No open suggestion is called {written}. Nothing was written.",
            hint=f"`afore suggest` lists the open ones.{remedy}",
        )
    return found[0]


# The suggestions that a person has dismissed: a private list of ids, which hold no words.


def dismissals_path(env: Environment) -> Path:
    return env.afore_home / "dismissed.json"


def _read_dismissals(env: Environment) -> frozenset[str]:
    path = dismissals_path(env)
    try:
        saved = json.loads(decode_saved(path.read_bytes()).text)
        if saved["version"] > FORMAT:
            raise AforeError(
                f"{path} has format {saved['version']}, and this afore reads up to {FORMAT}.",
                hint="Upgrade afore.",
            )
        return frozenset(map(str, saved["ids"]))
    except FileNotFoundError:
        return frozenset()
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise AforeError(
            f"{path} cannot be read as a list of dismissals.",
            hint="Mend it, or delete it to have every suggestion back.",
        ) from error


def _add_dismissals(env: Environment, suggestions: Iterable[Suggestion]) -> frozenset[str]:
    """Returns the ids that are new."""
    with _changing_dismissals(env) as ids:
        added = frozenset(name for suggestion in suggestions for name in suggestion.ids) - ids
        ids.update(added)
    return added


@contextmanager
def _changing_dismissals(env: Environment) -> Iterator[set[str]]:
    with exclusive(env.afore_home, "dismissals", wait=_WAIT_SECONDS):
        yield (ids := set(_read_dismissals(env)))
        saved = {"version": FORMAT, "ids": sorted(ids)}
        make_private_folder(env.afore_home)
        replace_file(dismissals_path(env), json.dumps(saved, indent=1).encode() + b"\n")
