"""Sessions belong to the project that git says they worked in."""

import shutil

import pytest

from support.transcripts import ClaudeSession, CodexSession


def here(folder, *options):
    return {item["ref"] for item in folder.json("list", "sessions", *options)["items"]}


def project_of(machine, session):
    items = machine.json("list", "sessions", "--all-projects")["items"]
    return next(item["project"] for item in items if item["ref"] == session.ref)


def test_subfolders_and_a_removed_worktree_are_one_project_also_after_a_rename(machine, project):
    project.git("worktree", "add", "-q", "../shop-fix")
    folders = (project, project.at("web"), machine.at("shop-fix"))
    sessions = {ClaudeSession(folder).prompt("work").ref for folder in folders}
    machine.run("sync")
    project.git("worktree", "remove", "../shop-fix")
    assert here(project) == sessions

    project.root.rename(machine.home / "store")
    store = machine.at("store")
    sessions.add(CodexSession(store).prompt("more").ref)

    for options in ((), ("--rebuild",)):
        machine.run("sync", *options)
        assert here(store) == here(machine, "--project", "store") == sessions


def test_a_worktree_deleted_before_the_first_sync_is_still_known_to_git(machine, project):
    project.git("worktree", "add", "-q", "../shop-fix")
    session = ClaudeSession(machine.at("shop-fix")).prompt("work")
    ClaudeSession(project).prompt("other work")
    shutil.rmtree(machine.home / "shop-fix")

    assert project_of(machine, session) == "shop"


def test_namesakes_never_mix_even_with_one_first_commit(machine):
    north = machine.repository("north/site")
    shutil.copytree(north.root, machine.home / "south/site", copy_function=shutil.copy)
    south = machine.at("south/site")
    first, second = ClaudeSession(north).prompt("north"), ClaudeSession(south).prompt("south")

    assert (here(north), here(south)) == ({first.ref}, {second.ref})
    assert (
        "Several projects" in machine.run("list", "sessions", "--project", "site", status=2).stderr
    )


def test_clones_are_one_project(machine, project):
    machine.git("clone", "-q", "shop", "copy")
    machine.git("clone", "-q", "--depth=1", project.root.as_uri(), "shallow")
    sessions = {ClaudeSession(machine.at(name)).prompt("work").ref for name in ("copy", "shallow")}

    assert here(project) == sessions


def test_every_spelling_of_a_remote_is_one_project_and_its_token_is_not_kept(machine):
    ssh = machine.repository("one", remote="git@example.com:Acme/shop.git")
    https = machine.repository("two", remote="https://dev:s3cr3tvalue@example.com/acme/shop")
    gone = CodexSession(machine, cwd="/no/such/shop", remote="ssh://git@example.com:22/acme/shop")

    sessions = {gone.prompt("far").ref, ClaudeSession(https).prompt("near").ref}

    assert here(ssh) == sessions
    assert b"s3cr3tvalue" not in machine.stored_bytes()


def test_an_empty_repository_is_a_project_and_stays_it_when_moved(machine):
    session = ClaudeSession(machine.repository("new", empty=True)).prompt("begin")
    machine.run("sync")

    (machine.home / "new").rename(machine.home / "newer")

    assert here(machine.at("newer")) == {session.ref}


def test_another_repository_in_the_same_folder_does_not_inherit_history(machine):
    old = ClaudeSession(machine.repository("site")).prompt("old")
    machine.run("sync")
    shutil.rmtree(machine.home / "site")
    site = machine.repository("site", empty=True)
    new = ClaudeSession(site).prompt("new")

    machine.run("sync", "--rebuild")

    assert here(site) == {new.ref}
    assert here(machine) == {old.ref, new.ref}


def test_a_session_begun_at_home_belongs_where_it_worked(machine, project):
    machine.git("init", "-q")
    moved = ClaudeSession(machine).prompt("go").cd(project.root).reply("there")
    edited = CodexSession(machine).prompt("go").write(project.root / "TODO.md", "x")
    entered = CodexSession(machine).prompt("go").command("cd ~/shop && git status")
    stayed = ClaudeSession(machine).prompt("what time is it?")

    assert here(project) == {moved.ref, edited.ref, entered.ref}
    assert project_of(machine, stayed) is None
    assert "1 not placed" in machine.run("sync").stdout


def test_a_session_that_edited_two_projects_is_in_both(machine, project):
    other = machine.repository("till")
    session = ClaudeSession(project).prompt("both").write(project.root / "a", "1")
    session.write(other.root / "b", "2").write(other.root / "c", "3")

    assert here(project) == here(other) == {session.ref}
    assert project_of(machine, session) == "till"


def test_an_unplaced_session_is_found_by_its_folder_and_placed_once_that_is_a_project(machine):
    session = ClaudeSession(machine.at("notes")).prompt("jot")
    assert here(machine, "--project", "notes") == {session.ref}

    machine.repository("notes")
    machine.run("sync")

    assert project_of(machine, session) == "notes"


def test_settings_mend_a_wrong_split(machine, project):
    session = ClaudeSession(machine, cwd="/workspaces/app/src").prompt("in a container")
    machine.run("sync")

    machine.write(".afore/config.toml", '[projects]\n"/workspaces/app" = "~/shop"\n')
    machine.run("sync")

    assert here(project) == {session.ref}


def test_a_remote_added_later_joins_the_sessions_that_named_it(machine, project):
    remote = "https://example.com/acme/shop.git"
    far = CodexSession(machine, cwd="/no/such/shop", remote=remote).prompt("far")
    near = ClaudeSession(project).prompt("near")
    assert here(project) == {near.ref}

    project.git("remote", "add", "origin", remote)

    assert here(project) == {far.ref, near.ref}


@pytest.mark.parametrize("way", ["start", "edit", "cd", "cd up"])
def test_a_session_that_syncs_had_passed_over_is_placed_when_its_folder_appears(machine, way):
    later, gone = machine.home / "work/later", machine.home / "work/gone"
    session = ClaudeSession(machine, cwd=later / "src" if way == "start" else gone).prompt("go")
    session.edit(gone / "a.py", "1", "2").edit(machine.home / "work/later-on/a.py", "1", "2")
    if way == "edit":
        session.edit(later / "src/b.py", "1", "2")
    if way.startswith("cd"):
        session.command(f"cd {'../later' if way == 'cd up' else later} && ls")
    assert [machine.json("sync")["unplaced_sessions"] for _ in range(2)] == [1, 1]

    later.mkdir(parents=True)
    assert machine.json("sync")["unplaced_sessions"] == 1
    machine.at("work/later").git("init", "-q")

    assert machine.json("sync")["unplaced_sessions"] == 0
    assert project_of(machine, session) == "later"
