"""The commands, each imported only when it is looked up, so that one pays for no other."""

from collections.abc import Iterator, MutableMapping, Sequence
from importlib import import_module

import click

from afore import __version__
from afore.cli import completing
from afore.cli.console import Console

_SECTIONS = {
    "Recall": ("search", "show", "recap", "why", "context", "list", "web"),
    "Keep records and experiments": ("add", "edit", "suggest", "accept", "retire", "check", "run"),
    "Set up": ("setup", "sync", "init", "import", "export", "forget", "completion"),
    "Examine": ("doctor", "stats", "eval"),
    "Called by agents": ("hook", "mcp"),
}
COMMANDS = tuple(name for names in _SECTIONS.values() for name in names)
# Every other command has a module of its own name.
_SHARED_MODULES = {
    **dict.fromkeys(("add", "edit", "retire", "init"), "curation"),
    **dict.fromkeys(("accept", "suggest"), "review"),
    **dict.fromkeys(("import", "export"), "transfer"),
    **dict.fromkeys(("doctor", "stats", "eval"), "health"),
}


class _LazyCommands(MutableMapping[str, click.Command]):
    """A group's commands. As a mapping, they keep click's "Did you mean"."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in COMMANDS:
            raise KeyError(name)
        module = import_module(f"afore.cli.commands.{_SHARED_MODULES.get(name, name)}")
        command: click.Command = getattr(module, f"{name}_command")
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)

    def __setitem__(self, name: str, command: click.Command) -> None:
        raise TypeError("The commands are given when the group is made.")

    def __delitem__(self, name: str) -> None:
        raise TypeError("The commands are given when the group is made.")


class _Program(click.Group):
    """Lists its commands by what they are for, and reads `help X` as `X --help`."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:  # noqa: ARG002
        width = max(map(len, COMMANDS))
        for heading, names in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
                )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [*args[1:3], "--help"] if args[:1] == ["help"] else args)


@click.group(
    cls=_Program,
    commands=_LazyCommands(),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    help="Run as if started in DIR.",
    shell_complete=completing.folders,
)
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
        hint = None
        if error.message.startswith("Got unexpected extra argument"):
            hint = "Text of several words needs quotes."
            click.echo(hint, err=True)
        console.report_error(error.format_message(), hint)
        return error.exit_code
    except click.Abort:
        raise KeyboardInterrupt from None
    return status if isinstance(status, int) else 0
