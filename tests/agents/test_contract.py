"""Every recorded home gives what its `expected.json` says, through the command line."""

import json
import shutil

import pytest

from support.machine import FIXTURES

HOMES = sorted(path.parent for path in (FIXTURES / "homes").glob("*/expected.json"))


class Home:
    """A recorded home, copied onto a machine and synced."""

    def __init__(self, machine, recorded):
        self.machine = machine
        self.expected = json.loads((recorded / "expected.json").read_text("utf-8"))
        self.folders = [path.name for path in recorded.iterdir() if path.is_dir()]
        for name in self.folders:
            shutil.copytree(recorded / name, machine.home / name)
        if config := self.expected.get("config"):
            machine.write(".afore/config.toml", config)
        machine.run("sync")

    def paths(self, edits):
        """The files of these edits. One under the home is written `~/…`."""
        paths = (path.replace(str(self.machine.home), "~") for e in edits for path in e["paths"])
        return [path.replace("\\", "/") for path in paths]

    def sessions(self):
        listed = self.machine.json("list", "sessions", "--all-projects", "--limit", 100)
        return {item["ref"]: item for item in listed["items"]}

    def events(self, ref):
        return self.machine.json("show", ref)["events"]

    def hits(self, phrase):
        found = self.machine.json("search", f'"{phrase}"', "--all-projects", "--limit", 50)
        return [hit["ref"] for hit in found["hits"]]

    def everything(self):
        sessions = self.sessions()
        phrases = {phrase for session in self.expected["sessions"] for phrase in _phrases(session)}
        return (
            {ref: (item["parent"], item["counts"]) for ref, item in sessions.items()},
            {ref: self.events(ref) for ref in sessions},
            {phrase: sorted(self.hits(phrase)) for phrase in phrases},
        )


def _ref(session):
    return f"session:{session}"


def _phrases(session):
    others = (session.get(name) for name in ("only_in_side_file", "compaction_summary"))
    return [*session["findable"], *filter(None, others)]


@pytest.fixture(params=HOMES, ids=lambda path: path.name)
def home(request, machine):
    return Home(machine, request.param)


def test_the_sessions_have_their_parents_and_their_own_counts(home):
    sessions = home.sessions()

    assert set(sessions) == {_ref(expected["id"]) for expected in home.expected["sessions"]}
    for expected in home.expected["sessions"]:
        session = sessions[_ref(expected["id"])]
        assert session["agent"] == home.expected["client"]
        assert session["parent"] == (expected["parent"] and _ref(expected["parent"]))
        assert session["relation"] == expected["relation"]
        assert session["counts"].items() >= expected["counts"].items()
        assert session["counts"]["unknown"] == 0


def test_failed_commands_and_edits_are_told_from_the_rest(home):
    for expected in home.expected["sessions"]:
        events = home.events(_ref(expected["id"]))
        calls = {event["ref"]: event for event in events}
        failures = [(calls[e["call"]], e) for e in events if e["kind"] == "output" and e["failed"]]
        failed_edits = [call for call, _ in failures if call["kind"] == "edit"]
        edits = [e for e in events if e["kind"] == "edit" and e not in failed_edits]

        assert expected["failed_commands"] == [
            {"command": call["text"], "exit_code": output["exit_code"]}
            for call, output in failures
            if call["kind"] == "command"
        ]
        assert home.paths(edits) == expected["edits"]
        assert home.paths(failed_edits) == expected["failed_edits"]


def test_each_phrase_finds_its_session(home):
    for expected in home.expected["sessions"]:
        for phrase in _phrases(expected):
            assert any(ref.startswith(_ref(expected["id"])) for ref in home.hits(phrase)), phrase


def test_no_secret_is_kept_and_no_hook_speaks_for_the_user_or_the_model(home):
    for expected in home.expected["sessions"]:
        events = home.events(_ref(expected["id"]))
        spoken = [event["text"] for event in events if event["kind"] in ("prompt", "reply")]

        assert spoken
        assert not any("PROBE-" in text for text in spoken)
        if secret := expected.get("secret"):
            assert any("DEPLOY_TOKEN" in event["text"] for event in events)
            assert secret not in json.dumps(events)
            assert secret.encode() not in home.machine.stored_bytes()


def test_nothing_changes_on_a_second_sync_a_rebuild_or_the_loss_of_the_transcripts(home):
    first = home.everything()

    home.machine.run("sync")
    assert home.everything() == first

    home.machine.run("sync", "--rebuild")
    assert home.everything() == first

    for name in home.folders:
        shutil.rmtree(home.machine.home / name)
    home.machine.run("sync", "--rebuild")
    assert home.everything() == first
