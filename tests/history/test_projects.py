"""Projects are joined only on strong evidence, and can be parted and joined."""

import json
import shutil

import pytest

from support.projects import as_released, joined_clients, personal, sessions
from support.transcripts import ClaudeSession, CodexSession

KIT = "https://example.com/acme/kit.git"


def url(owner, name="site"):
    return f"https://example.com/{owner}/{name}.git"


def copy(folder, name):
    shutil.copytree(folder.root, folder.machine.home / name)
    return folder.machine.at(name)


def clone(folder, name, origin=None):
    folder.machine.git("clone", "-q", folder.root, name)
    cloned = folder.machine.at(name)
    if origin:
        cloned.git("remote", "set-url", "origin", origin)
    return cloned


def groups(*folders):
    """Which of the folders see each other's sessions, as a list of strings of their initials."""
    names = {ClaudeSession(folder).prompt("work").ref: folder.root.name[0] for folder in folders}
    seen = [sessions(folder) & names.keys() for folder in folders]
    return sorted({"".join(sorted(names[ref] for ref in refs)) for refs in seen})


@pytest.mark.parametrize("remote", ["kit", "upstream"])
@pytest.mark.parametrize("has_origin", [True, False])
def test_a_second_remote_joins_nothing(machine, remote, has_origin):
    kit = machine.repository("kit", remote=KIT)
    pair = [machine.repository(n, remote=has_origin and url(n)) for n in ("north", "south")]
    for each in pair:
        each.git("remote", "add", remote, KIT)

    assert groups(*pair, kit) == ["k", "n", "s"]


@pytest.mark.parametrize("with_origin", [("north", "south"), ("north",), ()])
@pytest.mark.parametrize("order", [1, -1])
def test_copies_of_a_starter_are_projects_of_their_own(machine, with_origin, order):
    base = machine.repository("base")
    pair = [copy(base, name) for name in ("north", "south")]
    for name in with_origin:
        machine.at(name).git("remote", "add", "origin", url(name))

    assert groups(*[base, *pair][::order]) == ["b", "n", "s"]


def test_a_copy_of_a_starter_does_not_inherit_from_a_deleted_one(machine):
    base = machine.repository("base")
    north, south = copy(base, "north"), copy(base, "south")
    north.git("remote", "add", "origin", url("north"))
    ClaudeSession(north).prompt("merger terms")
    north.run("sync")

    shutil.rmtree(north.root)

    assert sessions(south) == set()


@pytest.mark.parametrize("starter", [None, KIT])
def test_clones_of_a_starter_part_when_each_gets_its_own_origin(machine, starter):
    base = machine.repository("base", remote=starter)
    pair = [clone(base, name, starter) for name in ("north", "south")]
    early = [ClaudeSession(each).prompt("begin").ref for each in pair]
    assert groups(base, *pair) == ["bns"]

    for each in pair:
        each.git("remote", "set-url", "origin", url(each.root.name))
        each.run("sync")

    assert groups(base, *pair) == ["b", "n", "s"]
    assert [sessions(each) & set(early) for each in pair] == [{ref} for ref in early]


def test_a_renamed_remote_keeps_its_clones_together(machine):
    first = machine.repository("first", remote=url("acme", "old"))
    stale = clone(first, "stale", url("acme", "old"))
    assert groups(first, stale) == ["fs"]

    first.git("remote", "set-url", "origin", url("acme", "new"))
    other = clone(first, "other", "git@example.com:acme/new")
    other.git("remote", "rename", "origin", "hub")

    assert groups(first, stale, other) == ["fos"]


def test_a_fork_joins_its_upstream_but_not_another_fork(machine):
    main = machine.repository("main", remote=url("acme"))
    forks = [clone(main, name, url(name)) for name in ("north", "south")]
    for fork in forks:
        fork.git("remote", "add", "upstream", url("acme"))

    assert groups(main, *forks) == ["mn", "s"]


def test_a_folder_moved_to_another_disk_keeps_its_project(machine, project):
    session = ClaudeSession(project).prompt("work")
    project.run("sync")

    moved = copy(project, "disk/store")
    shutil.rmtree(project.root)

    assert sessions(moved) == {session.ref}


# Homes of the first format, which joined on any remote.


@pytest.mark.parametrize("how", ["second remote", "starter"])
def test_what_format_1_joined_wrongly_is_parted(machine, how):
    north, south, own = joined_clients(machine, how)
    shown = [machine.json("show", session.ref)["events"] for session in own]
    as_released(machine)
    payload = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(south.root)}

    started = south.spawn("hook", "claude", stdin=json.dumps(payload | {"session_id": "s"}))

    assert "merger" not in started.stdout.lower()
    assert [sessions(north), sessions(south)] == [{session.ref} for session in own]
    assert [machine.json("show", session.ref)["events"] for session in own] == shown
    assert personal(north) == personal(south) == set()
    assert "1 personal record that went to no side" in machine.run("sync").stderr
    assert (personal(north), personal(south)) == ({"cited", "quoted"}, {"added"})
    assert "1 personal record" in south.run("list", "records").stderr
    assert "The records are: bare" in " ".join(south.run("doctor").stdout.split())


def test_format_1_is_parted_from_a_stranger_that_is_gone(machine):
    north, south, own = joined_clients(machine)
    as_released(machine)
    shutil.rmtree(north.root)

    south.run("sync")

    assert (sessions(south), personal(south)) == ({own[1].ref}, {"added"})
    assert sessions(machine) == {session.ref for session in own}


def test_format_1_is_parted_where_the_home_is_read_only(machine):
    _, south, own = joined_clients(machine)
    as_released(machine)

    with machine.read_only_home() as prefix:
        result = south.spawn("search", "merger", "--json", prefix=prefix)

    assert result.json["hits"] == []
    assert sessions(south) == {own[1].ref}


def test_format_1_keeps_a_clone_that_has_the_old_name_of_its_remote(machine):
    first = machine.repository("first", remote=url("acme", "old"))
    stale = clone(first, "stale", url("acme", "old"))
    groups(first, stale)
    first.git("remote", "set-url", "origin", url("acme", "new"))
    first.run("add", "Mine", "--store", "personal")
    before = machine.json("list", "projects")["items"]
    as_released(machine)

    assert machine.json("list", "projects")["items"] == before
    assert (groups(first, stale), personal(stale)) == (["fs"], {"mine"})
    assert groups(first, stale, clone(first, "third", url("acme", "new"))) == ["fst"]


# By choice.


def test_a_parting_sticks_although_the_origin_is_the_same(machine):
    main = machine.repository("main", remote=url("acme"))
    north = clone(main, "north", url("acme"))
    north.git("worktree", "add", "-q", "../gone")
    gone = ClaudeSession(machine.at("gone")).prompt("in a worktree")
    assert groups(main, north) == ["mn"]
    shutil.rmtree(machine.home / "gone")

    report = machine.json("doctor", "--part", "north")
    machine.run("sync", "--rebuild")

    assert [(p["name"], p["sessions"]) for p in report["projects"]][:2] == [
        ("main", 1),
        ("north", 2),
    ]
    assert gone.ref in sessions(north) - sessions(main)
    later = clone(main, "later", url("acme")), clone(north, "own")
    assert groups(main, north, *later) == ["lm", "no"]


def test_a_join_sticks_and_can_be_undone(machine):
    north, south = (machine.repository(name, remote=url(name)) for name in ("north", "south"))
    south.run("add", "Logo", "--store", "personal")

    north.run("doctor", "--join", "../south")
    machine.run("sync", "--rebuild")
    assert groups(north, south, clone(south, "third", url("south"))) == ["nst"]
    assert personal(north) == {"logo"}

    north.run("doctor", "--part", "../south")
    assert groups(north, south, machine.at("third")) == ["n", "st"]
    assert (personal(north), personal(south)) == (set(), {"logo"})

    south.run("doctor", "--join", "north")
    assert groups(north, south) == ["ns"]


def test_a_person_decides_what_no_evidence_tells(machine):
    north, south, _ = joined_clients(machine)
    north.run("add", "Other", "--store", "personal")
    unknown = CodexSession(machine, cwd="/no/such/tree").prompt("somewhere")
    settings = machine.write(".afore/config.toml", '[projects]\n"/no/such/tree" = "~/north"\n')
    machine.run("sync")
    settings.unlink()
    left = south.json("doctor", "--part", ".")["projects"][-1]
    assert (left["sessions"], left["personal_records"]) == (1, ["bare", "other"])

    south.run("doctor", "--claim", "personal:bare")
    north.run("doctor", "--join", left["id"])

    assert personal(south) == {"added", "bare"}
    assert personal(north) == {"cited", "quoted", "other"}
    assert unknown.ref in sessions(north) - sessions(south)
    assert north.json("sync")["warnings"] == []


def test_guards_and_exclusions_bind_every_side(machine):
    north, south, _ = joined_clients(machine)
    north.run("add", "The takeover is in May", "--store", "personal", "--id", "takeover")
    north.run("forget", "takeover", "--yes")
    old = south.json("doctor", "--part", ".")["projects"][-1]["id"]
    machine.write(".afore/config.toml", f'[history]\nexclude = ["{old}"]\n')

    for side in (north, south):
        assert "--relearn" in side.run("add", "The takeover is in May", status=1).stderr
        assert ClaudeSession(side).prompt("more").ref not in sessions(side)


@pytest.mark.parametrize("option", [("--part", "."), ("--join", "till")])
def test_a_dry_run_and_an_agent_change_nothing(machine, option):
    _, south, _ = joined_clients(machine)
    machine.repository("till").run("sync")
    before = machine.read(".afore/projects.json")

    preview = south.json("doctor", *option, "--dry-run", CLAUDECODE="1")
    refusal = south.run("doctor", *option, CLAUDECODE="1", status=1)

    assert "a person's call" in refusal.stderr
    assert machine.read(".afore/projects.json") == before
    done = south.json("doctor", *option, "--user-approved", CLAUDECODE="1")
    assert [p["folders"] for p in done["projects"]] == [p["folders"] for p in preview["projects"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--part", "."), "nothing to part it from"),
        (("--part", "~"), "is in no project"),
        (("--join", "nothing"), "No project is called"),
        (("--claim", "nothing"), "No undecided records"),
        (("--join", "a", "--fix"), "only one of"),
    ],
)
def test_what_cannot_be_done_is_said(project, arguments, message):
    result = project.run("doctor", *arguments, status=None)

    assert result.status
    assert message in result.stderr


def worked_on(machine, *names):
    first = machine.repository("first", remote=url("ann"))
    session = ClaudeSession(first).prompt("Build the till")
    for name in names:
        first.write(name, "n = 1\n")
        session.write(first.root / name, "n = 1\n")
    return session


@pytest.mark.parametrize("command", ["recap", "suggest", "doctor", "setup claude --apply"])
def test_a_copy_without_sessions_is_told_how_to_join_the_project_that_has_them(machine, command):
    names = ["src/till.py", "src/vat.py", "tests/till.py"]
    session = worked_on(machine, *names)
    copy, stranger = (machine.repository(name, remote=url(name)) for name in ("copy", "stranger"))
    for name in names:
        copy.write(name, "n = 1\n")
    stranger.write(names[0], "n = 2\n")
    machine.run("sync")

    said, unrelated = (each.run(*command.split(), status=None) for each in (copy, stranger))

    assert "afore doctor --join first" in " ".join((said.stdout + said.stderr).split())
    assert "--join" not in unrelated.stdout + unrelated.stderr
    copy.run("doctor", "--join", "first")
    recap = copy.json("recap")
    assert ([item["ref"] for item in recap["items"]], recap["warnings"]) == ([session.ref], [])


def test_a_mapped_folder_that_is_still_there_leads_into_the_checkout(machine):
    session = worked_on(machine, "src/till.py")
    copy = machine.repository("copy", remote=url("bob"))
    copy.write("src/till.py", "n = 1\n")
    machine.write(".afore/config.toml", '[projects]\n"~/first" = "~/copy"\n')
    machine.run("sync")

    assert session.ref in copy.run("why", "src/till.py").stdout
    assert copy.json("recap")["items"][0]["files"] == ["src/till.py"]
