"""`afore accept` and `suggest`, and reviewing on a terminal with one key for each item."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import click

from afore.base.errors import AforeError, ChangedError, UsageError
from afore.base.refs import names_suggestion
from afore.cli import completing, options
from afore.cli.console import Console
from afore.cli.editor import from_editor
from afore.curation.digest import DEFAULT_BUDGET, digest
from afore.curation.edit import RecordChanges, edit, file_of
from afore.curation.lifecycle import accept, retire
from afore.curation.review import DECLINED, Card, candidates
from afore.curation.suggestions.suggest import (
    accept_reworded,
    accept_suggestion,
    dismiss_suggestions,
    draft_file,
    suggest,
)
from afore.curation.suggestions.wording import Suggestion
from afore.records.listing import CANDIDATES, list_records
from afore.render.curation import (
    render_added,
    render_candidate,
    render_digest,
    render_dismissed,
    render_revised,
    render_suggestion,
    render_suggestions,
)
from afore.render.records import render_candidates

# ruff: noqa: ANN401 - click has checked the values of the options
# ruff: noqa: D301 - click reads the \b in a docstring

_LISTED = 20

_PROMPT = "[a]ccept  [e]dit  [d]ismiss  [s]kip  [q]uit "


@click.command("accept")
@click.argument("refs", metavar="[ID]...", nargs=-1, shell_complete=completing.records)
@options.limit(None)
@options.consent
@options.reporting
def accept_command(
    console: Console, /, refs: tuple[str, ...], limit: int | None, **consent: Any
) -> None:
    """Make candidates active, and retire what they supersede.

    The id of a suggestion, or the ref of one of its quotes, writes its record. With no ID, review
    the candidates and then the suggestions on a terminal, or else list the candidates.

    \b
    Examples:
      afore accept
      afore accept retries-stop-after-three-attempts
      afore accept s-1f0c9a2e
    """
    if any(map(names_suggestion, refs)):
        if len(refs) > 1:
            raise UsageError("A suggestion is accepted on its own. Nothing was written.")
        console.report(accept_suggestion(console.env, refs[0], **consent), render_added)
    elif refs:
        console.report(accept(console.env, refs, **consent), render_revised)
    elif console.is_interactive and not consent["dry_run"]:
        _review_all(console, limit)
    else:
        waiting = list_records(console.env, CANDIDATES, limit=limit)
        console.report(waiting, render_candidates, recalled=True)


@click.command("suggest")
@click.option("--dismiss", "unwanted", multiple=True, metavar="ID", help="Never suggest it again.")
@click.option("--list", "listing", is_flag=True, help="On a terminal, list them and ask nothing.")
@click.option("--digest", "is_digest", is_flag=True, help="For agents: the evidence, to judge.")
@click.option(
    "--budget",
    type=options.count,
    metavar="TOKENS",
    help=f"The most that --digest prints. Default: {DEFAULT_BUDGET:,}.",
)
@options.project
@options.all_projects
@options.limit(None)
@click.option("--user-approved", is_flag=True, help="For agents: the user agreed.")
@options.dry_run
@options.reporting
def suggest_command(  # noqa: PLR0913 - one for each option
    console: Console,
    *,
    unwanted: tuple[str, ...],
    listing: bool,
    is_digest: bool,
    budget: int | None,
    project: str | None,
    all_projects: bool,
    limit: int | None,
    user_approved: bool,
    dry_run: bool,
) -> None:
    """Propose records from your instructions and repeated failures.

    On a terminal, review them with one key each. Otherwise the best 20 are listed, or with --json
    all, and nothing is written. An agent finds more: it reads --digest, and hands in what it
    drafts with `afore add --drafts`.

    \b
    Examples:
      afore suggest
      afore accept s-1f0c9a2e
      afore suggest --dismiss s-1f0c9a2e
      afore suggest --digest
    """
    if budget is not None and not is_digest:
        raise UsageError("--budget goes with --digest.")
    if is_digest:
        if unwanted or all_projects or limit is not None:
            raise UsageError("--digest takes no --dismiss, --all-projects or --limit.")
        made = digest(console.env, project=project, budget=budget or DEFAULT_BUDGET)
        console.report(made, render_digest, recalled=bool(made.text))
        return
    if unwanted:
        dismissed = dismiss_suggestions(
            console.env, unwanted, user_approved=user_approved, dry_run=dry_run
        )
        console.report(dismissed, render_dismissed)
        return
    is_review = console.is_interactive and not (listing or dry_run)
    if limit is None and not (is_review or console.wants_json):
        limit = _LISTED
    result = suggest(console.env, project=project, all_projects=all_projects, limit=limit)
    if is_review and result.items:
        for warning in result.warnings:
            console.warn(warning)
        _review(console, result.items, with_projects=not result.scope)
    else:
        console.report(result, render_suggestions, recalled=bool(result.items))


class _Key(StrEnum):
    ACCEPT = "a"
    EDIT = "e"
    DISMISS = "d"
    SKIP = "s"
    QUIT = "q"


def _review_all(console: Console, limit: int | None) -> None:
    waiting, suggestions = candidates(console.env, slice(limit)), suggest(console.env)
    for warning in (*waiting.warnings, *suggestions.warnings):
        console.warn(warning)
    if waiting.items or suggestions.items:
        queue: list[Card | Suggestion] = [*waiting.items, *suggestions.items]
        _review(console, queue[:limit], with_projects=not suggestions.scope)
    else:
        console.print("No candidate or suggestion awaits review.")


def _review(console: Console, items: Sequence[Card | Suggestion], *, with_projects: bool) -> None:
    """Each answer is written at once, so leaving early loses none."""
    answers: Counter[_Key] = Counter()
    for number, item in enumerate(items, 1):
        style = console.style
        text = (
            render_suggestion(item, style, with_project=with_projects)
            if isinstance(item, Suggestion)
            else render_candidate(item.record, style)
        )
        console.print(f"{style.paint(f'{number}/{len(items)}', 'bold')}  {text}")
        key = _settle(console, item)
        console.print("")
        if key is _Key.QUIT:
            break
        answers[key] += 1
    accepted, dismissed = answers[_Key.ACCEPT] + answers[_Key.EDIT], answers[_Key.DISMISS]
    left = len(items) - accepted - dismissed
    console.print(f"{accepted} accepted, {dismissed} dismissed, {left} left.")


def _settle(console: Console, item: Card | Suggestion) -> _Key:
    """Ask until an answer has been carried out."""
    while (key := _ask(console)) not in (_Key.SKIP, _Key.QUIT):
        try:
            if isinstance(item, Suggestion):
                _answer_suggestion(console, item, key)
            else:
                _answer_candidate(console, item, key)
        except AforeError as error:
            console.fail(error.message, hint=error.hint)
            if isinstance(error, ChangedError) and key is not _Key.EDIT:
                return _Key.SKIP  # What stands above the prompt is out of date.
        else:
            break
    return key


def _ask(console: Console) -> _Key:
    click.echo(console.style.paint(_PROMPT, "yellow"), nl=False, color=True)
    typed = ""
    while typed not in [*_Key]:
        try:
            typed = click.getchar().lower() or _Key.QUIT  # Nothing comes once the terminal is gone.
        except EOFError:
            typed = _Key.QUIT
    click.echo(_Key(typed).name.lower())
    return _Key(typed)


def _answer_suggestion(console: Console, suggestion: Suggestion, key: _Key) -> None:
    if key is _Key.DISMISS:
        console.report(dismiss_suggestions(console.env, [suggestion]), render_dismissed)
    elif key is _Key.EDIT:
        with from_editor(console.env, draft_file(suggestion), dry_run=False) as saved:
            added = accept_reworded(console.env, suggestion, saved)
        console.report(added, render_added)
    else:
        console.report(accept_suggestion(console.env, suggestion), render_added)


def _answer_candidate(console: Console, card: Card, key: _Key) -> None:
    env, ref = console.env, card.record.ref
    if key is _Key.DISMISS:
        console.report(retire(env, ref, reason=DECLINED, version=card.version), render_revised)
    elif key is _Key.EDIT:
        opened = file_of(env, ref)
        with from_editor(env, opened, dry_run=False) as saved:
            edit(env, ref, RecordChanges(rewrite=(opened, saved)))
        console.report(accept(env, ref), render_revised)
    else:
        console.report(accept(env, ref, version=card.version), render_revised)
