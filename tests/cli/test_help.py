"""Help: every command says what it is for, and shows a line that works."""

import shlex

import click
import pytest

from afore.cli.console import Console
from afore.cli.main import COMMANDS, afore

GROUPS = [name for name in COMMANDS if isinstance(afore.commands[name], click.Group)]
EVERY = [*COMMANDS, *(f"{g} {name}" for g in GROUPS for name in afore.commands[g].commands)]


def parse(machine, arguments):
    """Raises if click would refuse the line. Nothing is run."""
    command = afore
    while isinstance(command, click.Group):
        name, *arguments = arguments[2:] if arguments[0] == "-C" else arguments
        command = command.commands[name]
    command.make_context(name, arguments, obj=Console(machine.environment()))


@pytest.mark.parametrize("command", EVERY)
def test_every_command_has_examples_that_it_would_accept(machine, command):
    text = machine.run(*command.split(), "--help").stdout
    lines = text.partition("Examples:\n")[2].partition("\n\n")[0].splitlines()
    unredirected = (shlex.split(line.partition(" >")[0]) for line in lines)
    examples = [words[1:] for words in unredirected if words[0] == "afore"]

    assert any(command.split()[-1] in example for example in examples)
    for example in examples:
        parse(machine, example)


@pytest.mark.parametrize("group", ["", *GROUPS])
def test_a_summary_is_one_whole_line(machine, group):
    commands = (afore.commands[group] if group else afore).commands
    lines = machine.run(*group.split(), "--help", COLUMNS="80").stdout.splitlines()

    for name, command in commands.items():
        assert [name, command.get_short_help_str(500)] in [line.split(None, 1) for line in lines]


@pytest.mark.parametrize("command", ["", "search", "run try"])
def test_help_is_also_a_word(machine, command):
    words = command.split()

    assert machine.run("help", *words).stdout == machine.run(*words, "--help").stdout
