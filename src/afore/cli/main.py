"""The commands, and finding the one that was asked for."""

from collections.abc import Iterator, MutableMapping, Sequence
from importlib import import_module

import click

from afore import __version__
from afore.cli.console import Console

# Each is the attribute `command` of the module `afore.cli.commands.<name>_command`.
COMMANDS = (
    "init",
    "setup",
    "add",
    "edit",
    "suggest",
    "accept",
    "retire",
    "search",
    "show",
    "list",
    "context",
    "recap",
    "why",
    "run",
    "forget",
    "export",
    "import",
    "sync",
    "check",
    "doctor",
    "stats",
    "eval",
    "hook",
    "mcp",
    "web",
)


class _LazyCommands(MutableMapping[str, click.Command]):
    """Imports a command when it is looked up, so that a search pays for no other."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in COMMANDS:
            raise KeyError(name)
        command: click.Command = import_module(f"afore.cli.commands.{name}_command").command
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)

    def __setitem__(self, name: str, command: click.Command) -> None:
        raise TypeError("Commands are listed in COMMANDS.")

    def __delitem__(self, name: str) -> None:
        raise TypeError("Commands are listed in COMMANDS.")


@click.group(commands=_LazyCommands(), context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "folder", metavar="DIR", help="Run as if started in DIR.")
@click.version_option(__version__, prog_name="afore")
@click.pass_obj
def afore(console: Console, folder: str | None) -> None:
    """A local memory for coding agents: reviewed records and verbatim history, cited.

    \b
    Examples:
      afore sync
      afore search "why did we stop using floats for prices?"
      afore add "Prices are integer cents" --kind decision
    """  # noqa: D301 - click reads the \b
    console.move_to(folder)


def dispatch(arguments: Sequence[str], console: Console) -> int:
    try:
        status = afore.main(list(arguments), "afore", standalone_mode=False, obj=console)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        raise KeyboardInterrupt from None
    return status if isinstance(status, int) else 0
