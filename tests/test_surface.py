"""What a program may rely on is never taken away, and what is generated is up to date."""

import click

from scripts import reference, surface
from scripts.commands import every_command
from scripts.json_fields import CALLS


def test_nothing_that_was_promised_is_gone_and_all_that_is_new_is_promised():
    promised, offered = surface.promised(), surface.offered()

    assert sorted(promised - offered) == [], "Programs may rely on these."
    assert sorted(offered - promised) == [], "Run `make generated`."


def test_every_command_with_json_is_in_the_snapshot():
    reporting = {
        context.command_path.removeprefix("afore ")
        for context in every_command()
        if any(isinstance(p, click.Option) and "--json" in p.opts for p in context.command.params)
    }

    assert reporting == {command for command, _ in CALLS}


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "Run `make generated`."
