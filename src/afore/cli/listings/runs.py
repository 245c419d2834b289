"""`afore list runs`."""

import click

from afore.actions.runs.viewing import list_runs
from afore.cli import options
from afore.cli.console import Console
from afore.render.runs import render_runs


@click.command("runs")
@options.limit(None)
@options.reporting
def command(console: Console, /, limit: int | None) -> None:
    """List the project's experiments, the newest first."""
    console.report(list_runs(console.env, limit=limit), render_runs, recalled=True)
