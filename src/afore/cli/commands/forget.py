"""`afore forget`."""

from contextlib import suppress
from functools import partial
from typing import Any

import click

from afore.base.errors import AforeError, UsageError
from afore.base.refs import RecordRef, RunRef, SessionRef, parse_ref
from afore.base.values import frozen
from afore.cli import completing, options
from afore.cli.console import Console
from afore.cli.options import consent
from afore.exchange.addresses import remembered_places
from afore.forgetting.history import UnwantedHistory, forget_history
from afore.forgetting.phrases import forget_phrase
from afore.forgetting.records import ForgetMode, UnwantedRecords, forget_records
from afore.history.redaction import MARK
from afore.render.forgetting import (
    render_forgetting,
    render_forgotten_phrase,
    render_forgotten_records,
)

# ruff: noqa: ANN401 - click has checked the values of the options
# ruff: noqa: D301 - click reads the \b in a docstring


@frozen
class _Terms:
    yes: bool
    user_approved: bool
    dry_run: bool
    plan: str | None

    @property
    def previews(self) -> bool:
        return self.dry_run or not self.yes


@click.command("forget")
@click.argument("refs", metavar="[REF]...", nargs=-1, shell_complete=completing.records)
@click.option("--project", metavar="NAME", help="Every session of this project.")
@click.option("--phrase", metavar="TEXT", help="These exact words, in any letter case.")
@click.option("--excluded", is_flag=True, help="What is stored of all that config.toml excludes.")
@click.option("--force", is_flag=True, help="Accept a phrase under 4 characters.")
@click.option(
    "--mode",
    type=options.one_of(ForgetMode),
    default="soft",
    help="What a record leaves: a tombstone with its title (default), one without, or none.",
)
@click.option("--unlink", is_flag=True, help="Also remove other records' links to it.")
@click.option("--all-matches", is_flag=True, help="Every record that holds the phrase.")
@click.option("--keep-records", is_flag=True, help="Take the phrase from history only.")
@click.option("--yes", is_flag=True, help="Erase it. Without this, only show what would go.")
@consent
@options.reporting
def forget_command(console: Console, /, refs: tuple[str, ...], **given: Any) -> None:
    """Erase records, history or a phrase, for good.

    A phrase is taken out of history, and a record that holds it goes whole. When several do, name
    those that are to go. To keep a record's file but stop serving it, retire it instead.

    \b
    Examples:
      afore forget use-redis-for-carts --yes
      afore forget session:20cf0c8f@14 --yes
      afore forget --phrase "project tamarind" --mode hard
    """
    terms = _Terms(*(given.pop(name) for name in ("yes", "user_approved", "dry_run", "plan")))
    choice = {name: given.pop(name) for name in ("mode", "unlink", "all_matches")}
    parsed = [parse_ref(ref) for ref in refs]
    if any(isinstance(ref, RunRef) for ref in parsed):
        raise UsageError(
            "forget does not erase runs.", hint="Delete the run's folder in .afore/runs instead."
        )
    is_history = given.pop("keep_records") or given["project"] is not None or given["excluded"]
    if not is_history and all(isinstance(ref, RecordRef) for ref in parsed):
        unwanted = UnwantedRecords(refs=refs, phrase=given["phrase"], **choice)
        if unwanted.phrase is not None:
            return _phrase(console, unwanted, terms, force=given["force"])
        if refs:
            return _records(console, unwanted, terms)
    session = next((ref for ref in parsed if isinstance(ref, SessionRef)), None)
    if len(parsed) > bool(session):
        raise UsageError("Name one thing to forget: records, one session or event, or an option.")
    if terms.plan is not None:
        raise UsageError("--plan is for records. Forgetting history has no plan id.")
    return _history(console, UnwantedHistory(ref=session, **given), terms)


def _history(console: Console, unwanted: UnwantedHistory, terms: _Terms) -> None:
    if terms.previews:
        preview = forget_history(console.env, unwanted)
        console.report(preview, render_forgetting)
        if not ((preview.sessions or preview.guards_phrase) and _is_agreed(console, terms)):
            return
    result = forget_history(console.env, unwanted, apply=True, user_approved=terms.user_approved)
    console.report(result, render_forgetting)
    if _name_places(console) and unwanted.phrase and result.out_of_reach.records:
        console.warn(
            "Personal and global records keep the phrase on this machine only. Your other machines"
            f" put {MARK} in their copies. To erase those records everywhere, run this again"
            " without --keep-records."
        )


def _records(console: Console, unwanted: UnwantedRecords, terms: _Terms) -> None:
    act = partial(forget_records, console.env, unwanted, user_approved=terms.user_approved)
    plan = terms.plan
    if terms.previews:
        preview = act(plan=plan)
        console.report(preview, partial(render_forgotten_records, diff=terms.dry_run))
        if preview.obstacle or not _is_agreed(console, terms):
            return
        plan = preview.plan
    console.report(act(apply=True, plan=plan), render_forgotten_records)
    _name_places(console)


def _phrase(console: Console, unwanted: UnwantedRecords, terms: _Terms, *, force: bool) -> None:
    act = partial(
        forget_phrase, console.env, unwanted, force=force, user_approved=terms.user_approved
    )
    plan = terms.plan
    if terms.previews:
        preview = act(plan=plan)
        console.report(preview, partial(render_forgotten_phrase, diff=terms.dry_run))
        if preview.records.obstacle or not _is_agreed(console, terms):
            return
        plan = preview.records.plan
    console.report(act(apply=True, plan=plan), render_forgotten_phrase)
    _name_places(console)


def _name_places(console: Console) -> bool:
    """Only a sync uses the network, so the words are still there. False if there is no place."""
    with suppress(AforeError):  # A sync says what is wrong with the list.
        places = remembered_places(console.env)
        for place in places:
            console.warn(f"Run `afore sync` to take it out of {place.name}, if it was sent there.")
        return bool(places)
    return False


def _is_agreed(console: Console, terms: _Terms) -> bool:
    if terms.dry_run:
        return False
    if console.is_interactive and click.confirm("Erase it? This cannot be undone"):
        return True
    console.warn("Nothing was erased. To erase it, add --yes.")
    return False
