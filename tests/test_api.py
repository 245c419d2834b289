"""The Python API: one shape for all of it, and a page that works as written."""

import inspect
import re
import typing
from pathlib import Path

import pytest

import afore

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
FUNCTIONS = [name for name in afore.__all__ if inspect.isfunction(getattr(afore, name))]


def our_types(annotation):
    parts = annotation if isinstance(annotation, list) else typing.get_args(annotation)
    for part in parts:
        yield from our_types(part)
    plain = typing.get_origin(annotation) or annotation
    if isinstance(plain, type) and plain.__module__.startswith("afore."):
        yield plain


def test_every_action_takes_the_environment_first():
    first = {name: next(iter(getattr(afore, name).__annotations__.values())) for name in FUNCTIONS}

    assert [name for name in first if first[name] is not afore.Environment] == ["parse_ref"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_documented_and_its_types_are_public(name):
    types = our_types(list(typing.get_type_hints(getattr(afore, name)).values()))

    assert [each for each in types if getattr(afore, each.__name__, None) is not each] == []
    assert f"`{name}`" in PAGE


def test_the_example_prints_what_the_page_shows(project, monkeypatch, capsys):
    code, output = re.findall(r"(?s)```\w+\n(.*?)```", PAGE)
    monkeypatch.chdir(project.root)

    exec(code, {})

    assert capsys.readouterr().out == output
