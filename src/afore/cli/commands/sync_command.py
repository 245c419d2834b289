"""`afore sync`."""

import click

from afore.actions.sync import sync
from afore.cli import options
from afore.cli.console import Console
from afore.cli.progress import progress_bar
from afore.render.sync import render_sync


@click.command("sync")
@click.option("--rebuild", is_flag=True, help="Read every transcript again and make new indexes.")
@options.dry_run
@options.reporting
def command(console: Console, *, rebuild: bool, dry_run: bool) -> None:
    """Bring the archive and the indexes up to date.

    It reads only what is new, and can be interrupted and run again. A rebuild drops no session
    and changes no ref.
    """
    with progress_bar("Reading transcripts") as progress:
        report = sync(console.env, rebuild=rebuild, dry_run=dry_run, progress=progress)
    console.report(report, render_sync)
