"""`afore recap`."""

from typing import Any

import click

from afore.actions.list_sessions import SessionSelection
from afore.actions.recap import DEFAULT_BUDGET, DEFAULT_SESSIONS, recap
from afore.cli import options
from afore.cli.console import Console
from afore.render.recap import render_recap


@click.command("recap")
@click.argument("project", required=False)
@options.since
@options.agent
@options.all_projects
@options.limit(DEFAULT_SESSIONS)
@click.option(
    "--budget",
    type=int,
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="TOKENS",
    help="Keep the text within this many tokens.",
)
@options.reporting
def command(console: Console, /, limit: int, budget: int, **given: Any) -> None:  # noqa: ANN401
    """Show where work stopped, across agents, and how to resume it.

    \b
    Examples:
      afore recap
      afore recap shop --since 7d --budget 600
    """  # noqa: D301 - click reads the \b
    result = recap(console.env, SessionSelection(**given), limit=limit, budget=budget)
    console.report(result, render_recap, recalled=True)
