"""Write docs/reference.md from the commands' own help."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from scripts.commands import every_command

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"

_OPENING = """\
# Reference

<!-- Written by `make generated` from the commands' help. Change scripts/reference.py, not this. -->

## In every command

| | |
|---|---|
| Refs | `ID` or `ID#section` is a record, and `personal:ID` or `global:ID` a shadowed one. \
`session:ID@N` is an event, and `run:ID/ATTEMPT` an attempt. `afore show` opens any of them. |
| Scope | The current project, or everything when outside one |
| Exit status | 0 when done, also with no hits; 1 when it failed or `check` found an error; \
2 for a wrong request. `hook` always exits 0. |
| `--json` | One object on stdout, with `"version": 1`. Warnings and progress go to stderr. |
| Questions | Asked only on a terminal |
| Settings | In `config.toml`: [history](archive.md#settings), [exclusions](privacy.md), \
[records](records.md), [routes](context.md), [check](check.md), [hooks](hooks.md), \
[usage](stats.md) |

| Variable | Effect |
|---|---|
| `AFORE_HOME` | Moves `~/.afore` |
| `AFORE_USAGE_LOG=0` | Switches the [usage log](stats.md#the-usage-log) off |
| `AFORE_WORKER=off` | Does without the [worker](worker.md) |
| `NO_COLOR`, `FORCE_COLOR` | No colour on a terminal; colour in a pipe |
| `VISUAL`, `EDITOR` | The editor for a record's text |
| An agent's own, such as `CODEX_HOME` | Where its transcripts are [looked for](agents.md) |
"""


def page() -> str:
    return "\n\n".join([_OPENING.rstrip(), *map(_section, every_command())]) + "\n"


def _section(context: click.Context) -> str:
    about, _, examples = inspect.cleandoc(context.command.help or "").partition("\b\nExamples:\n")
    usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
    level = "###" if context.command_path.count(" ") > 1 else "##"
    blocks = [
        f"{level} {context.command_path}",
        about.replace("\b\n", "").strip(),
        f"```text\n{usage}\n\n{textwrap.dedent(examples)}\n```",
    ]
    if rows := list(_option_rows(context)):
        blocks.append("\n".join(["| Option | Effect |", "|---|---|", *rows]))
    return "\n\n".join(blocks)


def _option_rows(context: click.Context) -> Iterator[str]:
    for parameter in context.command.params:
        if record := isinstance(parameter, click.Option) and parameter.get_help_record(context):
            flags, effect = (cell.replace("|", "\\|") for cell in record)
            effect = re.sub(r" +\[default: (.*)\]", r" Default: \1.", effect)
            yield f"| `{flags}` | {effect}{' May be repeated.' if parameter.multiple else ''} |"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
