"""Which records a pack gets, and why."""

import pytest

from support.records import write_record
from support.transcripts import ClaudeSession


def refs(folder, *arguments):
    return [item["ref"] for item in folder.json("context", *arguments)["items"]]


def reasons(folder, *arguments):
    explained = folder.json("context", "--explain", *arguments)["explanation"]
    return {each["ref"]: each["reason"] for each in explained}


@pytest.mark.parametrize(
    ("task", "more"),
    [
        ("general", ""),
        ("Architecture", "rejected decision lesson note"),
        ("debugging", "rejected decision preference lesson note"),
        ("output", "rejected preference"),
    ],
)
def test_a_task_loads_the_brief_the_constraints_and_its_own_kinds(project, task, more):
    for kind in ("note", "lesson", "preference", "decision", "rejected", "constraint", "brief"):
        write_record(project, kind, kind=kind)

    assert refs(project, "--task", task) == ["brief", "constraint", *more.split()]


def test_nothing_relevant_means_no_output(project):
    write_record(project, "tea", kind="decision")

    assert project.run("context", "--task", "general", CLAUDECODE="1").stdout == ""


def test_a_records_own_tasks_override_its_kind_and_a_profile_loads_only_when_named(project):
    write_record(project, "sketch", kind="constraint", tasks=["architecture"])
    write_record(project, "tag", "Sign the release tag", importance="critical", tasks=["release"])

    assert refs(project, "sign the release tag") == []
    assert refs(project, "--task", "planning") == ["sketch"]
    assert refs(project, "--profile", "Release") == ["tag"]


@pytest.mark.parametrize(("flag", "known"), [("--task", "planning"), ("--profile", "release")])
def test_a_mistyped_name_is_an_error_that_names_the_known_ones(project, flag, known):
    project.write(".afore/config.toml", "[profiles.release]\n")

    assert known in project.run("context", flag, "plannign", status=2).stderr


@pytest.mark.parametrize(
    ("path", "applies"),
    [
        ("changes/017_tax.sql", True),
        ("{root}/db/changes/017_tax.sql", True),
        ("changes\\017_tax.sql", True),
        ("changes", True),
        (".", True),
        ("..", True),
        ("changes/README.md", False),
        ("seeds/", False),
        ("../web/changes/017_tax.sql", False),
        ("/elsewhere/db/changes/017_tax.sql", False),
    ],
)
def test_paths_are_taken_from_a_subfolder_and_need_not_exist(project, path, applies):
    write_record(project, "frozen", paths=["db/changes/**", "!*.md"])

    found = refs(project.at("db"), "--path", path.format(root=project.root))

    assert found == ["frozen"] * applies


def test_a_collection_applies_to_its_subtree_only(project):
    for name in ("api", "web"):
        write_record(project.at(name), "about", name, kind="brief")
    write_record(project.at("web"), "styles", paths=["/css/**"])

    def titles(folder, *arguments):
        return [item["title"] for item in folder.json("context", *arguments)["items"]]

    assert titles(project) == []
    assert titles(project.at("api/v1")) == ["api"]
    assert titles(project, "--path", "web/css/a.css") == ["web", "styles"]
    assert titles(project, "--path", "css/a.css") == []


def test_explain_gives_a_reason_for_each_record_and_withheld_ones_stay_out(machine, project):
    write_record(project, "draft", "Kettle", status="candidate", importance="critical")
    write_record(project, "old", "Kettle", importance="critical")
    write_record(project, "new", "Kettle", links={"supersedes": ["old"]}, paths=["a/", "*.py"])
    write_record(machine, "new", "Kettle")
    write_record(project, "web", "Kettle", paths=["web/**"])

    assert refs(project, "kettle", "--path", "x.py") == ["new"]
    assert reasons(project, "--path", "x.py") == {
        "new": "implementation loads note records; x.py matches *.py",
        "draft": "candidate",
        "old": "superseded by new",
        "global:new": "shadowed by the project record with this id",
        "web": "no path matches web/**",
    }


def test_on_one_subject_the_project_beats_the_global_store(machine, project):
    write_record(project, "tabs", subject="Indent")
    write_record(machine, "spaces", subject="indent")
    write_record(machine, "brevity")

    assert refs(project, "--strict") == ["tabs", "brevity"]
    assert refs(project, "--no-personal") == ["tabs"]


def test_outside_a_project_no_projects_rules_apply(machine, project):
    project.run("add", "Tea is weighed in grams")
    write_record(machine, "brevity")

    assert refs(machine) == ["brevity"]


def test_an_exception_follows_the_rule_that_it_excepts(project):
    write_record(project, "rule", kind="decision", subject="orm")
    write_record(project, "other", kind="constraint")
    links = {"exception_to": ["rule"]}
    write_record(project, "raw", kind="constraint", subject="orm", paths=["r/**"], links=links)
    arguments = "--task", "general", "--path", "r/a.py", "--strict"

    assert refs(project, *arguments) == ["rule", "raw", "other"]
    assert "exception to rule" in project.run("context", *arguments).stdout


def test_strict_fails_when_a_substantial_task_gives_no_path(project):
    write_record(project, "frozen", kind="constraint", paths=["db/**"])

    assert "incomplete" in project.run("context").stderr
    assert "incomplete" in project.run("context", "--strict", status=1).stderr
    project.run("context", "--strict", "--task", "general")
    project.run("context", "--strict", "--path", "web/a.js")


def test_strict_fails_on_rivals_and_on_exclusive_areas(project):
    project.write(".afore/config.toml", '[context.exclusive]\napp = ["ios/", "android"]\n')
    write_record(project, "five", subject="celery")
    write_record(project, "four", subject="celery", paths=["jobs/**"])

    def failure(*paths):
        return project.run("context", "--strict", *(f"--path={p}" for p in paths), status=1).stderr

    assert "five and four both settle celery" in failure("jobs/a.py")
    assert "ios and android" in failure("ios/a.swift", "android/a.kt")
    project.run("context", "--strict", "--path", "ios/a.swift")


def test_text_adds_strong_records_and_dated_history(project):
    write_record(project, "descale", "Descale the kettle with citric acid", kind="lesson")
    write_record(project, "acid", "Acid tests of the printer", kind="lesson")
    session = ClaudeSession(project).prompt("descale the kettle with citric acid")
    arguments = "descale kettle citric acid", "--task", "general"

    assert [ref.partition("@")[0] for ref in refs(project, *arguments)] == ["descale", session.ref]
    assert "history of 2026-03-02" in project.run("context", *arguments).stdout
    assert refs(project, *arguments, "--no-personal") == ["descale"]


def test_damaged_history_costs_a_warning_and_not_the_pack(machine, project):
    write_record(project, "rule", kind="constraint")
    ClaudeSession(project).prompt("kettle")
    project.run("sync")
    [archive] = (p for p in machine.home.glob(".afore/**/*.db") if "index" not in p.parts)
    archive.write_bytes(b"not a database" * 500)

    result = project.run("context", "kettle")

    assert "[rule]" in result.stdout
    assert "History was not searched" in result.stderr


def test_all_workers_get_the_guardrails_and_guided_ones_differ(project):
    write_record(project, "offline", "Never use the network", kind="constraint")
    for name in "abcd":
        write_record(project, name, "Speed up the export", kind="lesson")

    pack = project.json("context", "speed up the export", "--workers", 3, "--guided", 2)

    lists = [worker["refs"] for worker in pack["workers"]]
    assert [sorted(each) for each in lists] == [
        ["a", "c", "offline"],
        ["b", "d", "offline"],
        ["offline"],
    ]
    assert refs(project, "--workers", 2, "--guided", 0) == ["offline"]
    project.run("context", "--workers", 2, "--guided", 3, status=2)


CONFIG = '[tasks.triage]\naliases = ["oncall"]\nkinds = ["lesson"]\nbudget = 300\n'


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode(),
        CONFIG.replace("\n", "\r\n").encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.upper().encode(),
    ],
)
def test_the_route_table_is_read_as_people_save_it(project, saved):
    project.write(".afore/config.toml", saved)
    write_record(project, "lesson", kind="lesson")
    write_record(project, "note")

    pack = project.json("context", "--task", "oncall")

    assert (pack["task"], pack["budget"], len(pack["items"])) == ("triage", 300, 1)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("[context]\nbudgte = 5", "budgte"),
        ("[context]\nbudget = 0", "budget"),
        ('[tasks.a]\nkinds = ["lessen"]', "lessen"),
        ("[profiles.planning]", "names both"),
        ("[tasks", "not valid TOML"),
    ],
)
def test_a_wrong_table_is_named_and_the_rules_are_still_served(project, config, cause):
    project.write(".afore/config.toml", config)
    write_record(project, "rule", kind="constraint")

    result = project.run("context")

    assert cause in result.stderr
    assert "[rule]" in result.stdout
    assert cause in project.run("context", "--strict", status=1).stderr
