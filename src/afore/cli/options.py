"""Options that mean the same on every command that has them."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from afore.cli.console import Console

Function = TypeVar("Function", bound=Callable[..., Any])


def _set_folder(context: click.Context, _option: click.Parameter, folder: str | None) -> None:
    if not context.resilient_parsing:
        context.obj.move_to(folder)


def _set_json(context: click.Context, _option: click.Parameter, wanted: bool) -> None:  # noqa: FBT001
    if isinstance(context.obj, Console):
        context.obj.wants_json = wanted


def reporting(function: Function) -> Function:
    """Add `--json` and `-C`, and pass the `Console` as the first argument."""
    folder = click.option("-C", hidden=True, expose_value=False, callback=_set_folder)
    as_json = click.option(
        "--json", is_flag=True, expose_value=False, callback=_set_json, help="Print JSON."
    )
    return folder(as_json(click.pass_obj(function)))  # type: ignore[return-value]


def one_of(values: Any) -> click.Choice[str]:  # noqa: ANN401 - an enum, or any texts
    """A choice among `values`, typed in any letter case and passed on as plain text."""
    return click.Choice([str(value) for value in values], case_sensitive=False)


def limit(default: int | None) -> Callable[[Function], Function]:
    return click.option(
        "--limit",
        "-n",
        type=click.IntRange(min=0, max=10**9),
        default=default,
        show_default=True,
        metavar="N",
        help="List at most N.",
    )


dry_run = click.option("--dry-run", is_flag=True, help="Show what would change; write nothing.")
all_projects = click.option("--all-projects", is_flag=True, help="Look in every project.")
project = click.option("--project", metavar="NAME", help="Look in this project, by name or folder.")
since = click.option("--since", metavar="DATE", help="From this local day: 2026-05-10, 7d.")
until = click.option("--until", metavar="DATE", help="Up to and including this local day.")
