"""`afore list`: records, sessions, episodes and everything else that can be listed."""

from collections.abc import Callable
from typing import Any

import click

from afore.cli import completing, options
from afore.cli.console import Console
from afore.history.listing import (
    SessionSelection,
    list_commits,
    list_episodes,
    list_plans,
    list_projects,
    list_sessions,
)
from afore.records.listing import (
    CANDIDATES,
    LabelList,
    list_collections,
    list_records,
    list_subjects,
    list_tags,
)
from afore.records.model import RecordFilter
from afore.render.history import (
    render_commits,
    render_episodes,
    render_plans,
    render_projects,
    render_sessions,
)
from afore.render.records import render_candidates, render_labels, render_records
from afore.text.dates import parse_period

# ruff: noqa: ANN401 - click has checked the values of the options
# ruff: noqa: D301 - click reads the \b in a docstring
# ruff: noqa: PLC0415 - listing records must not load the code for runs and hooks


@click.group("list")
def list_command() -> None:
    """List records, sessions and more.

    \b
    Examples:
      afore list records
      afore list sessions --since 7d
    """


@list_command.command("records")
@options.record_filters
@click.option(
    "--file",
    metavar="PATH",
    help="That apply to this file, or cite it.",
    shell_complete=completing.files,
)
@click.option("--stale", is_flag=True, help="Whose cited code has changed or is missing.")
@options.since
@options.until
@options.project
@options.all_projects
@options.limit(None)
@options.reporting
def records(console: Console, /, **given: Any) -> None:
    """List the project, personal and global records.

    \b
    Examples:
      afore list records --kind constraint --file src/config/loader.py
      afore list records --status candidate
    """
    period = parse_period(given.pop("since"), given.pop("until"), console.env.today)
    scope = {name: given.pop(name) for name in ("project", "all_projects", "stale", "limit")}
    result = list_records(console.env, RecordFilter(period=period, **given), **scope)
    console.report(result, render_records, recalled=True)


@list_command.command("candidates")
@options.project
@options.all_projects
@options.limit(None)
@options.reporting
def candidates(console: Console, /, **scope: Any) -> None:
    """List the records that await a person's review.

    \b
    Examples:
      afore list candidates --all-projects
    """
    console.report(list_records(console.env, CANDIDATES, **scope), render_candidates, recalled=True)


def _listing(name: str, action: Callable[..., LabelList], text: str) -> click.Command:
    @list_command.command(
        name, help=f"{text}\n\n\b\nExamples:\n  afore list {name} --kind decision"
    )
    @options.record_filters
    @options.all_projects
    @options.limit(None)
    @options.reporting
    def listing(console: Console, /, **given: Any) -> None:
        scope = {key: given.pop(key) for key in ("all_projects", "limit")}
        result = action(console.env, RecordFilter(**given), **scope)
        console.report(result, render_labels, recalled=True)

    return listing


_listing("tags", list_tags, "List the tags in use, the busiest first.")
_listing("subjects", list_subjects, "List the subjects and the records on each.")
_listing("collections", list_collections, "List the project's .afore folders.")


@list_command.command("sessions")
@options.agent
@click.option(
    "--file",
    metavar="PATH",
    help="Sessions that read or edited this file.",
    shell_complete=completing.files,
)
@options.since
@options.until
@options.project
@options.all_projects
@options.limit(None)
@options.reporting
def sessions(console: Console, /, limit: int | None, **given: Any) -> None:
    """List the sessions of every agent, latest first.

    Forks and subagents are among them.

    \b
    Examples:
      afore list sessions --agent codex --since 7d
      afore list sessions --file shop/cart.py
    """
    result = list_sessions(console.env, SessionSelection(**given), limit=limit)
    console.report(result, render_sessions, recalled=True)


def _selecting(function: options.Function) -> options.Function:
    """Add the options that make a `SessionSelection`, and `--limit`."""
    for option in (
        options.reporting,
        options.limit(None),
        options.all_projects,
        options.project,
        options.until,
        options.since,
        click.option(
            "--file",
            metavar="PATH",
            help="Of sessions that read or edited this file.",
            shell_complete=completing.files,
        ),
        options.agent,
    ):
        function = option(function)
    return function


@list_command.command("episodes")
@click.option(
    "--verified/--open", default=None, help="Only those whose command later passed, or did not."
)
@_selecting
def episodes(
    console: Console,
    /,
    *,
    verified: bool | None,
    limit: int | None,
    **given: Any,
) -> None:
    """List failed commands and what came of them, latest first.

    \b
    Examples:
      afore list episodes --open --since 7d
    """
    result = list_episodes(console.env, SessionSelection(**given), verified=verified, limit=limit)
    console.report(result, render_episodes, recalled=True)


@list_command.command("commits")
@click.argument("text", nargs=-1)
@_selecting
def commits(console: Console, /, text: tuple[str, ...], limit: int | None, **given: Any) -> None:
    """List the commits made in sessions. TEXT is part of a subject or branch, or starts a sha.

    \b
    Examples:
      afore list commits refund
    """
    result = list_commits(console.env, SessionSelection(**given), text=" ".join(text), limit=limit)
    console.report(result, render_commits, recalled=True)


@list_command.command("plans")
@_selecting
def plans(console: Console, /, limit: int | None, **given: Any) -> None:
    """List the latest to-do lists and plans of sessions.

    \b
    Examples:
      afore list plans --since 7d
    """
    result = list_plans(console.env, SessionSelection(**given), limit=limit)
    console.report(result, render_plans, recalled=True)


@list_command.command("projects")
@click.option("--all-projects", is_flag=True, hidden=True, expose_value=False)
@options.limit(None)
@options.reporting
def projects(console: Console, /, limit: int | None) -> None:
    """List the known projects.

    The folders of sessions that are in none follow.

    \b
    Examples:
      afore list projects
    """
    console.report(list_projects(console.env, limit=limit), render_projects)


@list_command.command("runs")
@options.project
@options.all_projects
@options.limit(None)
@options.reporting
def runs(console: Console, /, **scope: Any) -> None:
    """List the project's experiments, the newest first.

    \b
    Examples:
      afore list runs --limit 5
    """
    from afore.render.runs import render_runs
    from afore.runs.viewing import list_runs

    console.report(list_runs(console.env, **scope), render_runs, recalled=True)


@list_command.command("deliveries")
@click.option("--session", metavar="ID", help="To this session. The start of its id will do.")
@click.option(
    "--record",
    metavar="ID",
    help="In which this record was sent, cut or a near miss.",
    shell_complete=completing.records,
)
@options.all_projects
@options.limit(30)
@options.reporting
def deliveries(console: Console, /, **given: Any) -> None:
    """List what hooks injected, and why or why not, latest first.

    \b
    Examples:
      afore list deliveries --record prices-are-integer-cents
    """
    from afore.delivery.listing import list_deliveries
    from afore.render.packs import render_deliveries

    console.report(list_deliveries(console.env, **given), render_deliveries)
