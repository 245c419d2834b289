"""Cues and guard fields: what a successor keeps, and what advises on them."""

import shlex

import pytest

from support.checks import WHY, found
from support.records import saved_record, write_record
from support.transcripts import ClaudeSession
from support.viewer import Viewer

AGENT = {"CLAUDECODE": "1"}
CUES = {"when": "changing the schema", "triggers": ("column", "index"), "near": ("db/**",)}
GUARD = {"forbid_in": ("files",), "protect": True, "enforce": "ask"}


def fields(project, ref):
    record = saved_record(project, ref)
    return {name: getattr(record, name) for name in (*CUES, *GUARD)}


def findings(project, rule):
    return [finding for finding in found(project) if finding["rule"] == rule]


@pytest.fixture
def old(project):
    write_record(project, "old", paths=["db/old/**"], forbid=["DROP"], **CUES, **GUARD)


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        ("", {}),
        ("--when always --trigger table", {"when": "always", "triggers": ("table",)}),
        ("--near sql/ --no-protect", {"near": ("sql/",), "protect": False}),
        ("--enforce deny --forbid-in commands", {"enforce": "deny", "forbid_in": ("commands",)}),
    ],
)
def test_a_successor_keeps_what_it_is_not_given(project, old, options, changed):
    added = project.run("add", "New", "--supersedes", "old", *options.split())

    assert fields(project, "new") == CUES | GUARD | changed
    assert ("it protects db/old/**" in added.stdout) == ("protect" not in changed)


def test_a_successor_of_several_joins_their_cues_and_closes_no_open_path(project, old):
    write_record(project, "other", paths=["api/**"], when="always", triggers=["route"])

    added = project.json("add", "New", "--supersedes", "old", "--supersedes", "other")

    joined = {"when": "always", "triggers": ("column", "index", "route"), "protect": False}
    assert fields(project, "new") == CUES | GUARD | joined
    assert "old protects its paths, and its successor does not." in added["warnings"]


def test_a_successor_in_a_collection_keeps_the_near_files_that_it_can_name(project):
    project.at("web").run("init", "--here")
    write_record(project, "old", near=["web/ui/**", "db/**"])

    project.run("add", "New", "--supersedes", "old", "--collection", "web")

    assert saved_record(project.at("web"), "new").near == ("ui/**",)


def test_rejecting_a_rule_ends_its_protection(project, old):
    ref = project.json("edit", "old", "--reject", "--reason", "They are edited daily")["ref"]

    assert not saved_record(project, ref).protect


def test_a_reworded_suggestion_keeps_its_own_cues_and_those_of_what_it_supersedes(project, old):
    for _ in range(2):
        ClaudeSession(project).prompt("No, never use print for diagnostics.")
    [item] = project.json("suggest")["items"]
    viewer = Viewer(project)

    text = "---\nwhen: adding output\nsupersedes: old\n---\n# New\n"
    viewer.submit(viewer.html(f"/reword?suggestion={item['id']}"), "/reword", text=text)

    assert fields(project, "new") == CUES | GUARD | {"when": "adding output"}


@pytest.mark.parametrize(
    ("options", "variables", "is_advised"),
    [
        ("", AGENT, True),
        ("", {}, False),
        ("--trigger price", AGENT, False),
        ("--kind brief", AGENT, False),
    ],
)
def test_an_agent_is_told_when_it_gave_no_cues(project, options, variables, is_advised):
    added = project.run("add", "Prices are cents", *options.split(), **variables)

    assert ("It has no cues" in added.stdout) == is_advised


def test_rules_without_cues_get_one_finding_that_fails_only_by_name(project):
    write_record(project, "brief", "A tea shop", WHY, kind="brief")
    for number in range(30):
        write_record(project, f"rule-{number:02}", f"Lesson{number}", WHY, kind="lesson")

    result = project.json("check", "--strict")

    [finding] = result["findings"]
    assert (finding["rule"], finding["severity"]) == ("no-cues", "advice")
    assert "30 rules: rule-00, rule-01, rule-02, rule-03, rule-04 and 25 more" in finding["message"]
    project.run("check", "--fail-on", "no-cues", status=1)


@pytest.mark.parametrize(
    "given",
    [
        {"when": "always"},
        {"triggers": ["price"]},
        {"paths": ["README.md"]},
        {"evidence": ["file:README.md"]},
        {"evidence": ["user"]},
        {"importance": "critical"},
        {"status": "candidate"},
        {"kind": "note"},
    ],
)
def test_a_record_that_has_a_way_to_its_task_or_is_no_rule_needs_no_cues(project, given):
    write_record(project, "rule", **{"kind": "constraint"} | given)

    assert findings(project, "no-cues") == []


@pytest.mark.parametrize(
    ("pattern", "rule"),
    [
        ("!", "invalid-pattern"),
        ("../other/**", "outside-repository"),
        ("gone/**", "unmatched-pattern"),
    ],
)
def test_near_is_checked_as_paths_are(project, pattern, rule):
    write_record(project, "rule", tags=["a"], near=["README.md", pattern])

    [finding] = findings(project, rule)

    assert finding["message"].startswith(f"near: {pattern!r}")
    assert finding["line"] == 3


def test_cues_as_people_type_them_lose_nothing(project):
    header = "When:\n  - adding a column\n  - dropping one\nnear: *.sql"
    project.write(".afore/records/rule.md", f"---\n{header}\n---\n# Ship a migration\n")

    project.run("check", "--fix")

    record = saved_record(project, "rule")
    assert (record.when, record.near) == ("adding a column; dropping one", ("*.sql",))


@pytest.mark.parametrize(("count", "advised"), [(5, 0), (60, 1)])
def test_check_says_when_the_always_on_rules_overflow_the_start_pack(project, count, advised):
    for number in range(count):
        write_record(project, f"rule-{number}", f"Lesson{number}", WHY, when="always")

    assert len(findings(project, "too-many-always")) == advised


def test_the_viewer_shows_and_edits_cues_and_guards(project):
    guard = {"paths": ["db/old/**"], "forbid": ["DROP"], **GUARD}
    path = write_record(project, "rule", status="candidate", **CUES, **guard)
    viewer = Viewer(project)

    for page in (viewer.read("/record/rule"), viewer.read("/review?wait=1")):
        for shown in ("changing the schema", "column, index", "db/**", "DROP in files", " ask"):
            assert shown in page
        assert "its paths from any change" in page

    editor, text = viewer.html("/edit?ref=rule"), path.read_text()
    assert "<dt>triggers</dt>" in editor
    viewer.submit(editor, "/edit", 409, text=text.replace('"db/**"', '"~/db/**"'))
    viewer.submit(editor, "/edit", text=text.replace("changing the schema", "always"))
    assert saved_record(project, "rule").when == "always"


def test_a_reversed_decision_is_superseded_as_check_says_and_keeps_its_citation(project):
    project.write("till.py", "def total():\n    return 1\n")
    project.run("add", "Totals are whole", "--body", WHY, "--evidence", "file:till.py#total")
    project.write("till.py", "def total():\n    return 1.5\n")
    [remedy] = [f["remedy"] for f in found(project) if f["rule"] == "citation-changed"]
    _, *offered = shlex.split(remedy.split("`")[3])

    bare = project.run("add", "Totals are any", "--supersedes", "totals-are-whole", "--dry-run")
    cited = project.run(*offered)

    assert "afore edit totals-are-any --add-evidence 'file:till.py#total'" in bare.stderr
    assert cited.stderr == ""
    assert project.json("show", "what-holds-now")["freshness"] == "fresh"


def test_forbid_in_takes_both_and_is_cleared_in_either_spelling(project):
    project.run("add", "No tabs", "--forbid", "TAB", "--forbid-in", "files")

    for spelling in ("forbid_in", "forbid-in"):
        project.run("edit", "no-tabs", "--forbid-in", "Both")
        assert project.json("show", "no-tabs")["forbid_in"] == ["commands", "files"]
        project.run("edit", "no-tabs", "--clear", spelling)
        assert project.json("show", "no-tabs")["forbid_in"] == []
