"""Options that mean the same on every command that has them."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any, TypeVar

import click

from afore.agents.registry import hooked_agents
from afore.cli import completing
from afore.cli.console import Console
from afore.records.model import (
    LIVE,
    RECORD_FIELDS,
    SHARED,
    FieldType,
    Importance,
    Kind,
    RecordField,
    Status,
    Store,
)

Function = TypeVar("Function", bound=Callable[..., Any])

_METAVARS = {
    "paths": "PATTERN",
    "tasks": "NAME",
    "subject": "KEY",
    "evidence": "SOURCE",
    "forbid": "REGEX",
    "forbid_in": "[commands|files|both]",
    "near": "PATTERN",
}

dry_run = click.option("--dry-run", is_flag=True, help="Show what would change; write nothing.")
all_projects = click.option("--all-projects", is_flag=True, help="Look in every project.")
project = click.option("--project", metavar="NAME", help="Look in this project, by name or folder.")
since = click.option("--since", metavar="DATE", help="From this local day: 2026-05-10, 7d.")
until = click.option("--until", metavar="DATE", help="Up to and including this local day.")
agent = click.option(
    "--agent",
    "agents",
    metavar="NAME",
    multiple=True,
    help="Sessions of this agent.",
    shell_complete=completing.agents,
)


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


def naming_agents(function: Function) -> Function:
    """Put the agents that have hooks in place of `{agents}` in a command's help."""
    *others, last = hooked_agents()
    names = f"{', '.join(others)} or {last}"
    function.__doc__ = (function.__doc__ or "").replace("{agents}", names)
    return function


def one_of(values: Any) -> click.Choice[str]:  # noqa: ANN401 - an enum, or any texts
    """A choice among `values`, typed in any letter case and passed on as plain text."""
    return click.Choice([str(value) for value in values], case_sensitive=False)


class FieldName(click.Choice):  # type: ignore[type-arg]
    """A choice among fields, spelled as their options are or as in a record's file."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__([name.replace("_", "-") for name in names], case_sensitive=False)

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(super().convert(value.replace("_", "-"), param, ctx))


def count(written: str | int) -> int:
    """An option's type. Unlike click's ranges, it puts no formula in the help."""
    text = str(written).strip()
    if not (text.isdecimal() and len(text) < 20):
        raise ValueError(f"{text!r} is not a whole number, 0 or more.")
    return min(int(text), 10**9)


def limit(default: int | None) -> Callable[[Function], Function]:
    return click.option(
        "--limit",
        "-n",
        type=count,
        default=default,
        show_default=True,
        metavar="N",
        help="List at most N.",
    )


def record_filters(function: Function) -> Function:
    """Add the filters on records, passed on under the names of `RecordFilter`'s fields."""
    status = click.option(
        "--status",
        "statuses",
        type=one_of([*Status, "all"]),
        multiple=True,
        callback=lambda _, __, given: () if "all" in given else tuple(map(Status, given)) or LIVE,
        help="Records with this status. By default, active and candidate.",
    )
    for option in (
        click.option(
            "--collection",
            metavar="DIR",
            help="Records in this folder's nested .afore.",
            shell_complete=completing.folders,
        ),
        click.option(
            "--store",
            "stores",
            type=one_of([*Store, SHARED]),
            multiple=True,
            help="Records in this store.",
        ),
        status,
        _members("--importance", "importances", Importance, "Records of this importance."),
        click.option("--tag", "tags", metavar="TAG", multiple=True, help="Records with this tag."),
        _members("--kind", "kinds", Kind, "Records of this kind."),
    ):
        function = option(function)
    return function


def _members(
    flag: str, name: str, enum: type[StrEnum], text: str
) -> Callable[[Function], Function]:
    return click.option(
        flag,
        name,
        type=one_of(enum),
        multiple=True,
        callback=lambda _, __, given: tuple(map(enum, given)),
        help=text,
    )


def fields(function: Function) -> Function:
    """Add an option for each field, passed on under the field's name."""
    addable = [field for field in RECORD_FIELDS if field.addable]
    addable.sort(key=lambda field: (field.type is not FieldType.CHOICE, not field.is_list))
    listed = [
        click.option("--body", help="Markdown below the title; - reads it from stdin."),
        *map(_field_option, addable),
        click.option("--link", "links", multiple=True, metavar="TYPE:ID", help="Link to a record."),
        click.option("--store", type=one_of(Store), help="Keep it in this store."),
        click.option(
            "--collection",
            metavar="DIR",
            help="Keep it in this folder's .afore.",
            shell_complete=completing.folders,
        ),
    ]
    for option in reversed(listed):
        function = option(function)
    return function


def flag_of(field: RecordField) -> str:
    """The name of a field's option, without the dashes in front."""
    return (field.singular or field.name).replace("_", "-")


def _field_option(field: RecordField) -> Callable[[Function], Function]:
    if field.type is FieldType.FLAG:
        both = f"--{flag_of(field)}/--no-{flag_of(field)}"
        return click.option(both, field.name, default=None, help=field.meaning)
    is_choice = field.type is FieldType.CHOICE
    metavar = _METAVARS.get(field.name, "WORD" if field.is_list else field.type.upper())
    return click.option(
        f"--{flag_of(field)}",
        field.name,
        type=one_of(field.choices) if is_choice else None,
        metavar=None if is_choice else metavar,
        multiple=field.is_list,
        help=field.meaning,
    )


def consent(function: Function) -> Function:
    """Add `--user-approved`, `--dry-run` and `--plan`."""
    approved = click.option("--user-approved", is_flag=True, help="For agents: the user agreed.")
    plan = click.option("--plan", metavar="ID", help="Only if this is what --dry-run showed.")
    return approved(dry_run(plan(function)))
