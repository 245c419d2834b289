import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.machine import Machine, clean_variables

REPOSITORY = Path(__file__).parent.parent
DECIDED_IN = "session:019c4e7a-52d1-7b38-a6f0-93e1c8d5402b"


def build(home):
    command = [sys.executable, "-m", "sample", home]
    variables = clean_variables(home)
    return subprocess.run(
        command, cwd=REPOSITORY, env=variables, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    home = tmp_path_factory.mktemp("sample").resolve()
    built = build(home)
    assert built.returncode == 0, built.stderr
    return Machine(home).at("shop")


def test_the_demo_question_finds_the_record_and_the_session_that_decided(shop):
    result = shop.run("search", "why did we stop using floats for prices?", "--json")

    best = {hit["ref"].partition("@")[0]: hit for hit in result.json["hits"][:2]}
    assert set(best) == {"prices-are-integer-cents", DECIDED_IN}
    assert not any(hit["weak"] for hit in best.values())
    assert result.stderr == ""


def test_every_session_is_read_and_placed_in_the_shop(shop):
    sessions = shop.json("list", "sessions")["items"]

    assert sorted(session["agent"] for session in sessions) == ["claude"] * 5 + ["codex"] * 3
    assert sum(session["counts"]["failed_commands"] for session in sessions) == 5


def test_the_records_are_sound_and_in_every_status(shop):
    result = shop.run("list", "records", "--status", "all", "--json")

    statuses = sorted(record["status"] for record in result.json["items"])
    assert statuses == ["active"] * 5 + ["candidate", "retired"]
    assert result.stderr == ""


def test_all_that_the_records_cite_exists(shop):
    text = "".join(path.read_text("utf-8") for path in shop.root.glob(".afore/records/*.md"))
    cited = {kind: re.findall(rf'"{kind}:(.+?)"', text) for kind in ("file", "commit", "session")}

    assert all(cited.values())
    records = shop.json("list", "records", "--status", "all")["items"]
    citing = [(r["status"], r["freshness"]) for r in records if r["freshness"] != "unchecked"]
    assert len(citing) == len(cited["file"])
    assert set(citing) == {("active", "fresh"), ("candidate", "fresh"), ("retired", "changed")}
    for commit in cited["commit"]:
        assert shop.git("cat-file", "-t", commit) == "commit"
    for session in cited["session"]:
        assert shop.json("show", f"session:{session}")["events"]


def test_the_commit_of_the_fix_is_found_in_its_session(shop):
    commit = shop.git("log", "--format=%h", "--grep=Count in cents")

    hits = shop.json("search", commit, "--in", "history")["hits"]

    assert hits[0]["ref"].startswith("session:8d27e0b6")


def test_the_builder_leaves_a_folder_with_files_alone(machine):
    kept = machine.write("notes.txt", "mine")

    refused = build(machine.home)

    assert refused.returncode == 2
    assert "is not an empty folder" in refused.stderr
    assert list(machine.home.iterdir()) == [kept]
