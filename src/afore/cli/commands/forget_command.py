"""`afore forget`."""

from typing import Any

import click

from afore.actions.forget import Unwanted, forget
from afore.base.errors import AforeError
from afore.base.refs import Ref, SessionRef, parse_ref
from afore.cli import options
from afore.cli.console import Console
from afore.render.forgetting import render_forgetting


@click.command("forget")
@click.argument("ref", required=False)
@click.option("--project", metavar="NAME", help="Every session of this project.")
@click.option("--phrase", metavar="TEXT", help="These exact words, in any letter case.")
@click.option("--excluded", is_flag=True, help="What is stored of all that config.toml excludes.")
@click.option("--force", is_flag=True, help="Accept a phrase under 4 characters.")
@click.option("--yes", is_flag=True, help="Erase it. Without this, only show what would go.")
@click.option("--user-approved", is_flag=True, help="For agents: the user agreed to this.")
@options.dry_run
@options.reporting
def command(
    console: Console,
    /,
    ref: str | None,
    *,
    yes: bool,
    user_approved: bool,
    dry_run: bool,
    **what: Any,  # noqa: ANN401 - click's
) -> int:
    """Erase a session, an event, a project or a phrase from history, for good.

    \b
    Examples:
      afore forget session:20cf0c8f
      afore forget session:20cf0c8f@14 --yes
      afore forget --phrase "project tamarind" --yes
    """  # noqa: D301 - click reads the \b
    unwanted = Unwanted(ref=None if ref is None else _in_history(parse_ref(ref)), **what)
    if dry_run or not yes:
        preview = forget(console.env, unwanted)
        console.report(preview, render_forgetting)
        if dry_run or not (preview.sessions or preview.guards_phrase):
            return 0
        if not (console.is_interactive and click.confirm("Erase it? This cannot be undone")):
            console.warn("Nothing was erased. To erase it, add --yes.")
            return 0
    result = forget(console.env, unwanted, apply=True, user_approved=user_approved)
    console.report(result, render_forgetting)
    return 0


def _in_history(ref: Ref) -> SessionRef:
    """Every other kind of ref parts from history's way here."""
    if not isinstance(ref, SessionRef):
        raise AforeError(f"forget takes session:ID or session:ID@N, and {ref} is neither.")
    return ref
