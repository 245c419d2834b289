"""Each sample store, against its expected.json."""

import json
from collections import Counter
from pathlib import Path

import pytest

from afore.records.parsing import parse_record
from support.importing import SAMPLES, copied, counts, errors, records, snapshot
from support.records import saved_record

STORES = ("oldhand", "memory-custodian", "cass-memory", "claude-memory", "agents-hub", "adr")
STATES = {"active": "live", "candidate": "candidate", "retired": "retired"}
LINKS = {"amends": "related_to", "promoted_from": "supersedes"}


def expected(store):
    return json.loads((SAMPLES / store / "expected.json").read_text("utf-8"))


def record_of(listed):
    return parse_record(listed["ref"], Path(listed["path"]).read_bytes()).record


def paired(wanted, report):
    """The ref of each expected item, in order."""
    refs = []
    for item in wanted:
        [ref] = [
            found["ref"]
            for found in report["items"]
            if found["title"] == item["title"] and item["file"].endswith(found["file"])
            if found["ref"] not in refs
            if (found["id"] or "").startswith("MC-") == (item["id"] or "").startswith("MC-")
        ][:1]
        refs.append(ref)
    return refs


@pytest.mark.parametrize("store", STORES)
def test_a_sample_store_arrives_as_its_expected_json_says(project, store):
    wanted, before = expected(store), snapshot(SAMPLES / store)

    report = project.json("import", SAMPLES / store)

    listed, refs = records(project), paired(wanted["items"], report)
    assert counts(report) == (wanted["count"], 0, 0, 0)
    assert sorted(refs) == sorted(listed)
    assert Counter(STATES[each["status"]] for each in listed.values()) == wanted["by_state"]
    by_id = {item["id"]: ref for item, ref in zip(wanted["items"], refs, strict=True)}
    for item, ref in zip(wanted["items"], refs, strict=True):
        links = {(LINKS.get(r["type"], r["type"]), by_id[r["target"]]) for r in item["relations"]}
        assert listed[ref]["title"] == item["title"]
        assert STATES[listed[ref]["status"]] == item["state"]
        assert {(link.type, link.target) for link in record_of(listed[ref]).links} == links
        is_personal = item.get("private") or item["file"].startswith(("home/", "projects/"))
        assert (listed[ref]["store"] != "project") == bool(is_personal)
    assert all(any(w in said for said in report["warnings"]) for w in wanted.get("warnings", ()))
    assert errors(project) == []
    assert snapshot(SAMPLES / store) == before


@pytest.mark.parametrize("store", STORES)
def test_a_second_import_changes_nothing(project, store):
    project.run("import", SAMPLES / store)

    again = project.json("import", SAMPLES / store, "--dry-run")

    assert counts(again) == (0, 0, expected(store)["count"], 0)
    assert again["diff"] == ""


SAVED = {
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("saved", SAVED)
def test_a_store_saved_another_way_holds_the_same_items(project, machine, store, saved):
    source = copied(store, machine.at(f"old/{store}"))
    project.run("import", source)
    for path, data in snapshot(source).items():
        path.write_bytes(SAVED[saved](data.decode()))

    again = project.json("import", source, "--dry-run")

    assert counts(again) == (0, 0, expected(store)["count"], 0)
    assert again["diff"] == ""


def test_oldhand_keeps_ids_collections_runs_questions_and_other_fields(project):
    report = project.json("import", SAMPLES / "oldhand")

    listed = records(project)
    assert set(listed) == {item["id"] for item in expected("oldhand")["items"]}
    assert listed["catalog.freeze_2026"]["collection"] == "services/catalog"
    assert "owner: warehouse-team" in Path(listed["catalog.freeze_2026"]["path"]).read_text()
    assert listed["webhook-idempotency"]["importance"] == "critical"
    runs = {path.name for path in (project.root / ".afore/runs").iterdir()}
    assert runs == set(expected("oldhand")["runs"])
    questions = [json.loads(line) for line in project.read(".afore/questions.jsonl").splitlines()]
    assert len(questions) == 16
    assert questions[5] == {"q": "flaky tests", "expect": ["flaky-checkout-test"]}
    [pair] = report["contradictions"]
    assert (pair["one"], pair["other"]) == ("celery-eta-is-fine", "delayed-tasks-resend-email")


def test_custodian_subjects_areas_and_evidence_become_fields(project):
    project.run("import", SAMPLES / "memory-custodian/protocol-0.8")

    carts = saved_record(project, "keep-carts-in-postgres")
    assert carts.subject == "cart-storage/architecture"
    assert carts.evidence == ("file:shop/cart/store.py", "commit:3f2a9c1", "pr:#88")
    assert "basket store" in project.read(".afore/config.toml")
    claim = saved_record(project, "claim-the-event-id-first")
    assert claim.paths == ("shop/payments/**", "tests/**/test_pay*.py")
    assert "Status: timed out" in project.run("show", "MC-CON-20260620-9f00aa04").stdout


def test_custodian_rules_and_profiles_load_only_where_they_did(project):
    project.run("import", SAMPLES / "memory-custodian/protocol-0.5")

    usual = project.run("context").stdout
    assert "British" not in usual
    assert "Rebase" not in usual
    assert "British" in project.run("context", "--task", "artifact").stdout
    assert "Rebase" in project.run("context", "--profile", "git").stdout
    assert "forget" in project.run("add", "Pointsmith", "--store", "personal", status=1).stderr


def test_cass_blocked_rules_are_guarded_and_no_home_path_is_tracked(project):
    project.run("import", SAMPLES / "cass-memory")

    assert "forget" in project.run("add", "Keep carts in Redis", status=1).stderr
    assert b"/home/" not in b"".join(snapshot(project.root).values())


def test_an_adr_is_summed_up_by_its_outcome_and_a_rejected_one_warns(project):
    project.run("import", SAMPLES / "adr")

    listed = records(project)
    assert listed["0003-keep-carts-in-postgres"]["summary"].startswith("Hold each cart as one")
    assert listed["0003-hosted-search-engine"]["kind"] == "rejected"
    assert listed["0003-hosted-search-engine"]["summary"].startswith("This proposal was rejected.")


def test_claudes_index_line_comes_before_the_description(project):
    project.run("import", SAMPLES / "claude-memory")

    shown = project.run("show", "feedback_real_database").stdout
    assert shown.index("no longer counts") < shown.index("Postgres or SQLite")
