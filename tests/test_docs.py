"""The commands that the docs show work on the sample, and print what the docs say."""

import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

import pytest

from support.machine import Machine, clean_variables
from support.pages import (
    PAGES,
    REPOSITORY,
    Example,
    SavedFile,
    anchors,
    blocks,
    examples,
    links,
    read,
    steps,
)
from support.reader import Reader, ShellReader

NOW = datetime(2026, 12, 25, 9, 30, tzinfo=UTC)
TUTORIAL = "docs/tutorial.md"
GUIDES = [page for page in PAGES if page.startswith("docs/guides/")]

# How a command starts, and why it is not run.
LEFT_OUT = {
    "afore sync --semantic": "downloads the embedding model",
    "npx @modelcontextprotocol/inspector": "needs Node.js and a package from npm",
}


def for_check(shop):
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")


def for_eval(shop):
    shop.write(".afore/questions.jsonl", blocks(read("docs/eval.md"), "json")[0])


def for_experiments(shop):
    if sys.platform == "win32":
        pytest.skip("the page's evaluator is a shell script")
    shop.write("bench.sh", "#!/bin/sh\necho 62.5\n").chmod(0o755)


def for_importing(shop):
    shop.write(".cursorrules", "Name every test after the promise that it checks.\n")
    shop.machine.write(".claude/rules/tone.md", "# Answer briefly\n\nLead with the result.\n")
    shop.machine.write("notes/paper.md", "# The printer takes 58 mm rolls\n\nWider ones jam.\n")


def for_exchange(shop):
    shop.machine.at("Sync")


def for_teams(shop):
    """The team's remote, and the repository of the organisation's rules."""
    machine = shop.machine
    shop.git("clone", "--quiet", "--bare", ".", machine.home / "shop.git")
    shop.git("remote", "add", "origin", machine.home / "shop.git")
    shop.git("fetch", "--quiet")
    rules = machine.repository("rules")
    rules.run(
        "add", "Never push with --force", "--kind", "constraint", "--forbid", "^git push.*--force"
    )
    rules.commit()
    machine.git(
        "config",
        "--global",
        f"url.{rules.root.as_uri()}.insteadOf",
        "https://git.example.com/acme/rules.git",
    )


def for_several_machines(shop):
    """A second machine with a clone at another path, and a folder that both see."""
    if sys.platform == "win32":
        pytest.skip("making a link needs a privilege")
    desktop = Machine(shop.machine.at("desktop").root)
    desktop.now = NOW
    (desktop.home / "Sync").symlink_to(shop.machine.at("Sync").root)
    desktop.git("clone", "--quiet", shop.root, "code/shop")
    for clone in (shop, desktop.at("code/shop")):
        clone.git("config", "remote.origin.url", "https://git.example.com/tea/shop.git")
    return {"laptop": shop, "desktop": desktop.at("code/shop")}


def for_moving(shop):
    shop.write(
        "docs/adr/0001-keep-orders-in-sqlite.md",
        "# 1. Keep orders in SQLite\n\nDate: 2026-11-10\n\n## Status\n\nAccepted\n\n"
        "## Context\n\nThe shop has no network.\n\n"
        "## Decision\n\nOrders go in one SQLite file, which is copied to a stick each night.\n",
    )
    (project,) = shop.machine.home.glob(".claude/projects/*")
    shop.write(
        project / "memory/short-answers.md",
        "---\nname: Keep answers short\ntype: feedback\n---\nThe owner is serving customers.\n",
    )


PREPARATIONS = {
    "docs/guides/teams-and-ci.md": for_teams,
    "docs/guides/several-machines.md": for_several_machines,
    "docs/guides/moving-from-another-tool.md": for_moving,
    "docs/exchange.md": for_exchange,
    "docs/check.md": for_check,
    "docs/eval.md": for_eval,
    "docs/experiments.md": for_experiments,
    "docs/importing.md": for_importing,
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sample's home, and a copy of it as it was built."""
    folder = tmp_path_factory.mktemp("docs").resolve()
    home = folder / "home"
    command = [sys.executable, "-m", "sample", home, "--today", str(NOW.date())]
    subprocess.run(command, cwd=REPOSITORY, env=clean_variables(home), check=True)
    return home, shutil.copytree(home, folder / "as-built")


@pytest.fixture
def shop(built, tmp_path):
    home, as_built = built
    home.rename(tmp_path / "used")  # Transcripts hold absolute paths, so each copy goes here.
    machine = Machine(shutil.copytree(as_built, home))
    machine.now = NOW
    return machine.at("shop")


def to_run(page):
    """All steps of a guide. Of another page, the files to save and the lines that name afore."""
    text = read(page)
    wanted = examples(text)
    return [
        step
        for step in steps(text)
        if isinstance(step, SavedFile)
        or ((page in GUIDES or step in wanted) and not step.line.startswith(tuple(LEFT_OUT)))
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if page != TUTORIAL and to_run(page)])
def test_the_commands_of_a_page_work_as_shown(shop, page):
    others = PREPARATIONS[page](shop) if page in PREPARATIONS else None

    mistakes = Reader({"": shop} | (others or {})).mistakes(to_run(page))

    assert not mistakes, mistakes


def test_the_tutorial_works_in_a_shell_once_afore_is_installed(machine):
    """`make tutorial` takes its first step too, which needs the network."""
    if not shutil.which("jq"):
        pytest.skip("the tutorial uses jq")
    machine.variables["PATH"] = os.pathsep.join(
        [str(Path(sys.executable).parent), machine.variables["PATH"]]
    )
    install, *rest = steps(read(TUTORIAL))

    mistakes = ShellReader({"": machine}).mistakes(rest)

    assert "install" in install.words
    assert not mistakes, mistakes


@pytest.mark.parametrize("start", LEFT_OUT)
def test_a_command_that_is_left_out_is_still_in_the_docs(start):
    assert any(e.line.startswith(start) for page in PAGES for e in examples(read(page)))


def test_every_relative_link_and_anchor_resolves():
    broken = []
    for page in PAGES:
        for link in links(read(page)):
            path, _, anchor = unquote(link).partition("#")
            target = (REPOSITORY / page).parent / path if path else REPOSITORY / page
            if not target.exists() or (anchor and anchor not in anchors(read(target))):
                broken.append(f"{page}: {link}")

    assert not broken, "\n".join(broken)


def test_every_file_that_the_architecture_names_exists():
    sources = [path.as_posix() for path in (REPOSITORY / "src/afore").rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", read("docs/architecture.md"))

    assert named
    assert [name for name in named if not any(s.endswith(f"/{name}") for s in sources)] == []


def test_commands_are_found_in_both_kinds_of_block():
    page = (
        "```sh\nmake demo  # runs afore once\nafore check \\\n--strict  # exits 1\n```\n"
        "```text\nafore search QUERY\n```\n"
        "```console\n$ afore recap\nRecap\n$ cd shop && afore sync\n```\n"
    )

    found = [(" ".join(e.words), e.status, e.shown) for e in examples(page)]

    assert found == [
        ("afore check --strict", 1, ""),
        ("afore recap", 0, "Recap\n"),
        ("cd shop && afore sync", 0, ""),
    ]


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("one\n  two three", True),
        ("one\n  …\nthree", True),
        ("one two", False),
        ("one …", False),
        ("three\n…\none", False),
        ("one\n…\nfour", False),
    ],
)
def test_shown_output_may_differ_only_by_wrapping_and_marked_gaps(shown, agrees):
    assert Example("afore", shown).shows("one two\nthree\n") is agrees
