import json

import pytest

from support.records import store_files, write_record
from support.transcripts import ClaudeSession

FILE = ".afore/questions.jsonl"
LINES = [
    '{"q": "integer prices", "expect": ["cents"]}',
    '{"q": "integer prices rounding", "gold": "vat"}',
    '{"q": "café opening hours", "expect": ["gone"]}',
    '{"q": "dark mode", "expect": []}',
    '{"q": "uploads", "expect": []}',
    '{"q": "kettle"}',
]
SCORES = {
    "answerable": 3,
    "recall": {"1": 0.333333, "3": 0.666667, "5": 0.666667},
    "mrr": 0.5,
    "unanswerable": 2,
    "false_hits": 1,
    "unlabelled": 1,
    "skipped": 0,
}


@pytest.fixture(autouse=True)
def _store(project):
    write_record(project, "cents", "Prices are integer cents")
    write_record(project, "vat", "VAT", "Among other things, there is rounding.")
    write_record(project, "retry", "Retry uploads")
    project.write(FILE, "\n".join(LINES))


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\r\n\r\n".join(["# Ours", *LINES]).encode("utf-16"),
        "\r\n".join(LINES).replace('"q"', '"Question"').encode("cp1252"),
        json.dumps([*map(json.loads, LINES)], indent=2).encode("utf-8-sig"),
        "\n".join(["```jsonl", *LINES, "```"]).replace("}", ",}"),
    ],
    ids=["plain", "utf-16", "cp1252", "list", "pasted"],
)
def test_it_scores_the_questions_however_they_were_saved(project, content):
    project.write(FILE, content)

    assert project.json("eval")["scores"] == SCORES
    assert (
        "café opening hours\n  expects gone · no record is called gone"
        in project.run("eval").stdout
    )


@pytest.mark.parametrize(
    "line",
    ['{"q": "torn', '{"expect": []}', '{"q": "x", "expect": {}}', '{"q": "uploads", "gold": "a"}'],
)
def test_a_bad_line_is_named(project, line):
    project.write(FILE, "\n".join([*LINES, line]))

    assert "questions.jsonl:7:" in project.run("eval", status=1).stderr


def test_aliases_and_successors_count(project):
    project.run("edit", "cents", "--rename", "money")
    project.run("add", "Prices are integer yen", "--supersedes", "money")

    assert project.json("eval")["questions"][0]["rank"] == 1


def test_only_the_repository_counts_unless_more_is_asked_for(project, machine):
    write_record(machine, "dark", "Dark mode for integer prices")
    session = ClaudeSession(project).prompt("Descale the samovar")
    project.write(FILE, "\n".join([*LINES, json.dumps({"q": "samovar", "expect": [session.ref]})]))

    assert project.json("eval")["scores"] == SCORES | {"skipped": 1}
    wider = project.json("eval", "--personal")
    assert (wider["scores"]["false_hits"], wider["questions"][-1]["rank"]) == (2, 1)


def test_one_question_that_fell_fails_the_run_and_keeps_the_baseline(project):
    before = store_files(project)
    project.run("eval", "--save", "main", "--dry-run")
    assert store_files(project) == before
    project.run("eval", "--save", "main")
    project.run("eval", "--against", "main")
    saved = project.read(".afore/baselines/main.json")
    write_record(project, "gone", "Café opening hours")
    write_record(project, "dark", "Dark mode")

    result = project.json("eval", "--against", "main", "--save", "main", status=1)

    assert result["scores"]["mrr"] > SCORES["mrr"]
    assert result["comparison"]["fell"] == [
        {"q": "dark mode", "before": "silent", "now": "false_hit"}
    ]
    assert project.read(".afore/baselines/main.json") == saved


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--min-mrr 0.5 --min-recall 0.6 --max-false-hits 1", 0),
        ("--min-mrr 0.51", 1),
        ("--min-recall 0.6 --recall-at 1", 1),
        ("--max-false-hits 0", 1),
        ("--against absent", 1),
        ("--save ../out", 2),
        ("--recall-at 2", 2),
    ],
)
def test_thresholds_set_the_exit_status(project, flags, status):
    assert project.run("eval", *flags.split(), status=None).status == status


def test_a_run_that_scores_nothing_does_not_pass(project):
    project.write(FILE, LINES[-1])

    assert "No question could be scored" in project.run("eval", status=1).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_misses_extend_the_file_once_and_are_not_scored(project, machine, encoding):
    before = project.write(FILE, "\r\n".join(LINES).encode(encoding)).read_bytes()
    machine.repository("blog").run("search", "elsewhere")
    for query in ("Dark Mode", "größe samovar", "prices", "password=hunter2hunter2"):
        project.run("search", query)
    project.run("eval", "--from-misses", "--dry-run")

    assert "will go into git" in project.run("eval", "--from-misses").stdout
    assert project.json("eval", "--from-misses")["added"] == []

    assert (project.root / FILE).read_bytes().startswith(before)
    result = project.json("eval")
    assert result["scores"] == SCORES | {"unlabelled": 2}
    assert result["questions"][-1]["q"] == "größe samovar"
