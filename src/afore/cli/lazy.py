"""Commands that are imported when they are looked up, so that one pays for no other."""

from collections.abc import Iterator, Mapping, MutableMapping
from importlib import import_module

import click


class LazyCommands(MutableMapping[str, click.Command]):
    """A group's commands. As a mapping, they keep click's "Did you mean"."""

    def __init__(self, package: str, places: Mapping[str, str]) -> None:
        """`places` gives each command's `module.attribute` within `package`."""
        self._package = package
        self._places = places

    def __getitem__(self, name: str) -> click.Command:
        module, attribute = self._places[name].split(".")
        command: click.Command = getattr(import_module(f"{self._package}.{module}"), attribute)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __setitem__(self, name: str, command: click.Command) -> None:
        raise TypeError("The commands are given when the group is made.")

    def __delitem__(self, name: str) -> None:
        raise TypeError("The commands are given when the group is made.")
