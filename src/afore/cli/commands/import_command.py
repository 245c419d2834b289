"""`afore import`. Each format is a row of `FORMATS`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from afore.actions.bundles import import_bundle
from afore.archive.bundle_file import is_bundle
from afore.base.errors import AforeError
from afore.base.values import frozen
from afore.cli import options
from afore.cli.console import Console
from afore.render.bundles import render_imported


@frozen(kw_only=True)
class Request:
    """The command's options."""

    yes: bool
    user_approved: bool
    dry_run: bool


@frozen
class Format:
    """Something that can be imported. `run` reports, and returns the exit status."""

    name: str
    recognises: Callable[[Path], bool]
    run: Callable[[Console, Path, Request], int]


def _import_bundle(console: Console, path: Path, request: Request) -> int:
    merge = partial(
        import_bundle,
        console.env,
        path,
        user_approved=request.user_approved,
        dry_run=request.dry_run,
    )
    result = merge(erase=request.yes)
    console.report(result, render_imported)
    if result.applied or request.dry_run:
        return 0
    if console.is_interactive and click.confirm("Import it, and erase that? This cannot be undone"):
        console.report(merge(erase=True), render_imported)
        return 0
    console.warn("Nothing was imported or erased. To do both, add --yes.")
    return 1


FORMATS = (Format("a bundle from `afore export --history`", is_bundle, _import_bundle),)


@click.command("import")
@click.argument("path")
@click.option("--yes", is_flag=True, help="Also erase here what a bundle says was forgotten.")
@click.option("--user-approved", is_flag=True, help="For agents: the user agreed to that erasing.")
@options.dry_run
@options.reporting
def command(console: Console, /, path: str, **request: bool) -> int:
    """Merge a bundle of history into this machine's. Doing it again changes nothing.

    \b
    Examples:
      afore import laptop.jsonl.gz --dry-run
      afore import laptop.jsonl.gz
    """  # noqa: D301 - click reads the \b
    source = console.env.path(path)
    if not source.exists():
        raise AforeError(f"{source} does not exist.")
    for known in FORMATS:
        if known.recognises(source):
            return known.run(console, source, Request(**request))
    names = "; ".join(known.name for known in FORMATS)
    raise AforeError(f"{source} is in no format that afore imports: {names}.")
