"""Each kind of fault in KINDS.md has tests. One that fits no other file is here."""

import re
from pathlib import Path

import pytest

from support.hooks import hook, tool

TESTS = Path(__file__).parent.parent
ROWS = re.findall(r"(?m)^\| (\d+) \|.*\|(.*)\|$", (TESTS / "faults/KINDS.md").read_text("utf-8"))


def test_all_31_kinds_are_listed():
    assert [int(number) for number, _ in ROWS] == list(range(1, 32))


def test_every_test_that_a_kind_names_exists():
    named = [name.strip(" `") for _, tests in ROWS for name in tests.split("<br>")]

    assert [name for name in named if not exists(*name.split("::"))] == []


def exists(file, test):
    return (TESTS / file).is_file() and f"\ndef {test}(" in (TESTS / file).read_text("utf-8")


@pytest.mark.parametrize("place", ["a store", "a repository", "a plain folder"])
def test_reading_creates_nothing_in_any_working_folder(machine, place):
    top = machine.at("shop") if place == "a plain folder" else machine.repository("shop")
    (top if place == "a store" else machine).run("add", "Prices are cents", "--kind", "constraint")
    folder = top.at("web/src")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in top.root.rglob("*")}

    before = contents()
    assert "Prices are cents" in folder.run("search", "prices").stdout
    folder.run("context")
    folder.run("recap")
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"):
        hook(folder, event, prompt="Are prices cents?", **tool("Write", file_path="a.py"))

    assert contents() == before
