"""`afore export`. Each format is an option or a kind of ref, and one function here."""

from typing import Any

import click

from afore.actions.bundles import export_history
from afore.actions.export_session import save_document, whole_session
from afore.actions.list_sessions import Selection
from afore.base.errors import UsageError
from afore.base.refs import SessionRef, parse_ref
from afore.cli import options
from afore.cli.console import Console
from afore.render.bundles import render_exported
from afore.render.session_markdown import session_markdown


@click.command("export")
@click.argument("ref", required=False)
@click.option("--history", metavar="FILE", help="Write history to FILE as a bundle.")
@click.option("--output", "-o", metavar="FILE", help="Write the Markdown to FILE, not to stdout.")
@options.agent
@click.option("--file", metavar="PATH", help="Sessions that read or edited this file.")
@options.since
@options.until
@click.option("--project", metavar="NAME", help="Sessions of this project. By default, of all.")
@click.option("--all-projects", is_flag=True, hidden=True, expose_value=False)
@options.dry_run
@options.reporting
def command(
    console: Console,
    /,
    ref: str | None,
    history: str | None,
    output: str | None,
    *,
    dry_run: bool,
    **filters: Any,  # noqa: ANN401 - click's
) -> None:
    """Write history as a bundle, for a backup or another machine; or a session as Markdown.

    \b
    Examples:
      afore export --history backup.jsonl.gz
      afore export session:20cf0c8f -o session.md
    """  # noqa: D301 - click reads the \b
    if history is not None and ref is None and output is None:
        selection = Selection(all_projects=True, **filters)
        result = export_history(console.env, history, selection, dry_run=dry_run)
        console.report(result, render_exported)
    elif ref is not None and history is None and not any(filters.values()):
        _export_session(console, ref, output, dry_run=dry_run)
    else:
        raise UsageError("Give either --history FILE, with any filters, or session:ID [-o FILE].")


def _export_session(console: Console, ref: str, output: str | None, *, dry_run: bool) -> None:
    parsed = parse_ref(ref)
    if not isinstance(parsed, SessionRef):
        raise UsageError(f"export takes session:ID, and {ref} is not that.")
    timeline = whole_session(console.env, parsed)
    for warning in timeline.warnings:
        console.warn(warning)
    markdown = session_markdown(timeline)
    if output is None:
        document = {"ref": timeline.ref, "markdown": markdown}
        console.report(document, lambda _, __: markdown.removesuffix("\n"), recalled=True)
        return
    path = save_document(console.env, output, markdown, dry_run=dry_run)
    said = f"{'Would write' if dry_run else 'Wrote'} {timeline.ref} to {path}."
    console.report({"ref": timeline.ref, "path": path, "dry_run": dry_run}, lambda _, __: said)
