"""`afore setup`."""

from functools import partial

import click

from afore.cli import completing, options
from afore.cli.commands.sync import progress_bar, run_sync
from afore.cli.console import Console
from afore.install.setup import setup
from afore.render.setup import (
    SEMANTIC_STEP,
    render_changes,
    render_outcome,
    render_setup,
)

# ruff: noqa: D301 - click reads the \b in a docstring


@click.command("setup")
@click.argument("agents", metavar="[AGENT]...", nargs=-1, shell_complete=completing.agents)
@click.option("--project", is_flag=True, help="Write this repository's files, for the whole team.")
@click.option("--undo", is_flag=True, help="Take out what setup put in. History and records stay.")
@click.option("--apply", is_flag=True, help="Write without asking.")
@options.dry_run
@options.reporting
@options.naming_agents
def setup_command(
    console: Console,
    agents: tuple[str, ...],
    *,
    project: bool,
    undo: bool,
    apply: bool,
    dry_run: bool,
) -> int:
    """Connect your agents to afore, and read their history.

    It adds hooks, the MCP server, a few lines of instructions and a skill. It shows the diff, and
    writes only with --apply or a yes. AGENT is {agents}; by default, each that is installed. With
    the extra afore[semantic], it then offers to turn semantic search on.

    \b
    Examples:
      afore setup
      afore setup claude codex --apply
      afore setup --project
      afore setup --undo
    """
    run = partial(setup, console.env, agents, project=project, undo=undo)
    render, apply = render_setup, apply and not dry_run
    may_ask = console.is_interactive and not (apply or dry_run)
    if may_ask and (preview := run()).files:
        console.report(preview, render_changes)
        if not click.confirm("\nWrite these changes?"):
            console.print("Nothing was written.")
            return int(preview.failed)
        render, apply = render_outcome, True
    with progress_bar("Reading transcripts") as progress:
        result = run(apply=apply, progress=progress)
    console.report(result, render)
    for file in result.refused:
        console.warn(f"{file.path} {file.reason}.")
    if may_ask and result.semantic_available and not result.failed:
        _offer_semantic_search(console, is_explained=not result.dry_run)
    return int(result.failed)


def _offer_semantic_search(console: Console, *, is_explained: bool) -> None:
    """Setup fetches nothing itself: a yes runs the sync that does."""
    if not is_explained:
        console.print(f"\n{console.style.wrap(SEMANTIC_STEP)}")
    if click.confirm("\nRun `afore sync --semantic` now?"):
        run_sync(console, semantic=True)
