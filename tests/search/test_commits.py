"""Commit messages as a source: what is found, and how the index follows git."""

import shutil
import subprocess
import sys

import pytest

import afore
from afore.recall.commit_sources import open_commits
from support.mcp_clients import connected
from support.transcripts import ClaudeSession
from support.viewer import Viewer

POOL = """Cap the connection pool at eight

The hosted database refuses a ninth connection, so
the nightly export died halfway.

Refs: PAY-4417
Signed-off-by: Quentin Example <quentin@example.com>
Co-authored-by: Quentin Example <quentin@example.com>
Change-Id: I0123456789abcdef0123456789abcdef01234567
"""


def change(folder, path, message, day=None):
    folder.write(path, message)
    folder.git("add", "-A")
    folder.git("commit", "-qm", message, *([f"--date={day}T12:00:00Z"] if day else []))
    return f"commit:{folder.git('rev-parse', 'HEAD')}"


def hits(folder, query, *options):
    return folder.json("search", query, "--in", "commits", *options)["hits"]


def refs(folder, query, *options):
    return [hit["ref"] for hit in hits(folder, query, *options)]


def indexes(machine):
    return list((machine.home / ".afore/index/commits").glob("*.db"))


def test_a_plain_search_answers_why_from_a_commit_and_show_opens_it(project):
    ref = change(project, "src/db.py", POOL, "2026-03-04")

    text = project.run("search", "why is the connection pool capped?").stdout
    shown = project.run("show", text.split()[0]).stdout

    assert text.startswith(ref[:19])
    for part in ("2026-03-04", "refuses a ninth connection", "src/db.py"):
        assert part in text
        assert part in shown
    assert "Quentin" not in text + shown


def test_a_program_meets_commits_only_when_it_asks_for_them(project):
    ref = change(project, "src/db.py", POOL)
    env = project.environment()

    assert project.json("search", "connection pool")["hits"] == []
    assert project.json("search", "connection pool", "--since", "9d")["hits"] == []
    assert afore.search(env, "connection pool").hits == ()
    assert indexes(project.machine) == []
    [hit] = afore.search(env, "connection pool", afore.SearchFilter(with_commits=True)).hits
    assert (hit.ref, hit.source, hit.files, hit.weak) == (ref, "commit", ("src/db.py",), False)


def test_a_record_that_matches_as_well_comes_first(project):
    change(project, "src/db.py", POOL)
    project.run("add", "Cap the connection pool at eight")

    found = project.json("search", "connection pool", "--in", "records", "--in", "commits")

    assert [hit["source"] for hit in found["hits"]] == ["record", "commit"]


def test_an_agent_finds_and_opens_a_commit(project):
    ref = change(project, "src/db.py", POOL)

    with connected(project) as agent:
        assert ref[:19] in agent.call("search", query="connection pool")
        assert ref[:19] not in agent.call("search", query="connection pool", source="records")
        assert "ninth connection" in agent.call("show", ref=ref[:19])


def test_the_viewer_finds_and_opens_a_commit_and_shows_its_markup_as_text(project):
    ref = change(project, "src/db.py", f"{POOL}\n<script>alert(1)</script>")
    project.git("revert", "--no-edit", "HEAD")
    viewer, page = Viewer(project), f"/{ref.replace(':', '/')}"

    for html in (viewer.html("/search?q=connection+pool"), viewer.html(page)):
        assert "Reverted on" in html
        assert "src/db.py" in html
        assert "<script>alert" not in html
    assert page in viewer.html("/search?q=connection+pool&in=commit")


def test_a_commit_that_a_session_made_takes_no_second_place(project):
    ref = change(project, "src/db.py", POOL)
    other = change(project, "docs/db.md", "Describe the connection pool")
    session = ClaudeSession(project).prompt("Cap the connection pool").reply("It is capped.")
    session.prompt("commit").command(
        "git commit -F msg", f"[main {ref[7:14]}] Cap\n 1 file changed"
    )

    found = project.json("search", "connection pool", "--in", "history", "--in", "commits")["hits"]
    text = project.run("search", "connection pool").stdout

    assert {hit["ref"].partition("@")[0] for hit in found} == {session.ref, other}
    assert f"\n  {ref[:19]} Cap the connection pool at eight: The hosted database" in text
    assert "ninth" in Viewer(project).read("/search?q=connection+pool")


def test_a_partial_match_is_weak_and_a_miss_counts_the_commits(project):
    change(project, "src/db.py", POOL)

    text = project.run("search", "kubernetes ingress certificate pool").stdout

    assert "[weak]" in text
    assert "Only weak matches in 0 records, 0 sessions and 2 commits of shop." in text


def test_the_excerpt_of_a_long_message_holds_the_reason(project):
    filler = "\n\n".join(f"Tidy part {n} of the module. " * 9 for n in range(9))
    reason = "Invoices are rounded once, because rounding each line lost a cent."
    change(project, "a.py", f"Rework billing\n\n{filler}\n\n{reason}\n\n{filler}")

    [hit] = hits(project, "why are invoices rounded once")

    assert reason in hit["text"]
    assert len(hit["text"]) < 900


def test_quoted_words_have_to_appear_as_written(project):
    ref = change(project, "src/db.py", POOL)

    assert refs(project, '"so the nightly export"') == [ref]
    assert refs(project, '"export nightly"') == []


def test_trailers_bumps_and_empty_merges_are_not_found(project):
    ref = change(project, "src/db.py", POOL)
    bump = ("commit", "--allow-empty", "-qm", "Bump leftpad from 1.0 to 1.1")
    project.git(*bump, "--author=dependabot[bot] <bot@example.com>")
    for branch, message in (
        ("walrus", []),
        ("otter", ["-m", "Merge pull request #2\n\nRetry uploads"]),
    ):
        project.git("switch", "-qc", branch)
        change(project, f"{len(message)}.txt", "Work")
        project.git("switch", "-q", "main")
        project.git("merge", "--no-ff", "--no-edit", *message, branch)

    assert refs(project, "Quentin leftpad walrus merge signed") == []
    assert refs(project, "PAY-4417") == [ref]
    assert [hit["title"] for hit in hits(project, "uploads")] == ["Retry uploads"]


def test_dates_paths_and_projects_narrow_it(project, machine):
    old = change(project, "src/db/pool.py", "Shrink the pool", "2025-01-10")
    new = change(project, "docs/pool_%.md", "Describe the pool", "2026-02-20")
    blog = machine.repository("blog")
    other = change(blog, "a.md", "Drain the pool for winter")
    blog.run("sync")

    assert refs(project, "pool", "--until", "2025-01-10") == [old]
    assert refs(project, "pool", "--since", "2025-01-11") == [new]
    assert refs(project, "pool", "--file", "src") == [old]
    assert refs(project.at("docs"), "pool", "--file", "pool_%.md") == [new]
    assert refs(project, "pool", "--file", "src/d") == []
    assert set(refs(project, "pool", "--all-projects")) == {old, new, other}
    assert "other projects: blog" in project.run("search", "winter").stdout
    assert project.json("show", other)["project"] == "blog"


def test_a_question_with_only_a_time_lists_the_commits_of_those_days(project):
    change(project, "a", "Long ago", "2020-01-01")
    ref = change(project, "b", "Just now")

    assert refs(project, "what did we do today?")[0] == ref
    assert len(refs(project, "what did we do today?")) == 2


def test_a_reverted_commit_says_so_until_it_is_applied_again(project):
    ref = change(project, "src/db.py", POOL)
    project.git("revert", "--no-edit", "HEAD")
    revert = f"commit:{project.git('rev-parse', 'HEAD')}"

    assert f"{ref[:19]} [reverted]" in project.run("search", "connection pool").stdout
    assert f"by {revert[:19]}." in project.run("show", ref).stdout

    project.git("revert", "--no-edit", "HEAD")
    again = f"commit:{project.git('rev-parse', 'HEAD')}"
    assert project.json("show", ref)["reverted"]["applied_again"] == again


def test_a_squashed_revert_is_known_by_the_subject_that_it_quotes(project):
    ref = change(project, "a", "Cache the tax table (#12)")
    revert = change(project, "a", 'Revert "Cache the tax table" (#13)')

    assert project.json("show", ref)["reverted"]["ref"] == revert


def test_a_squashed_branch_that_made_and_reverted_a_change_reverts_nothing(project):
    ref = change(project, "a", "Cache the tax table")
    steps = (
        f'* Cache the tax table\n\n* Revert "Cache the tax table"\n\nThis reverts commit {ref[7:]}.'
    )
    change(project, "b", f"Add coupons (#14)\n\n{steps}")

    assert project.json("show", ref)["reverted"] is None


def test_a_revert_on_another_branch_does_not_count_on_this_one(project):
    ref = change(project, "src/db.py", POOL)
    project.git("switch", "-qc", "trial")
    project.git("revert", "--no-edit", "HEAD")
    project.git("switch", "-q", "main")

    assert project.json("show", ref)["reverted"] is None


@pytest.mark.parametrize("is_collected", [False, True])
def test_an_amended_commit_takes_the_place_of_the_old_one(project, is_collected):
    change(project, "a", "Use the walrus cache")
    assert refs(project, "walrus")

    project.git("commit", "--amend", "-qm", "Use the otter cache")
    if is_collected:
        project.git("reflog", "expire", "--expire=now", "--all")
        project.git("gc", "-q", "--prune=now")

    assert [hit["title"] for hit in hits(project, "cache")] == ["Use the otter cache"]


def test_another_branch_is_marked_and_goes_when_it_is_deleted(project):
    project.git("switch", "-qc", "trial")
    ref = change(project, "a", "Try the walrus cache")
    assert [hit["on_branch"] for hit in hits(project, "walrus")] == [True]

    project.git("switch", "-q", "main")
    assert f"{ref[:19]} [not on this branch]" in project.run("search", "walrus").stdout

    project.git("branch", "-qD", "trial")
    assert refs(project, "walrus") == []


def test_commits_are_followed_in_a_detached_work_tree_and_with_packed_refs(project, machine):
    project.git("worktree", "add", "-q", "--detach", "../tree")
    for folder in (machine.at("tree"), project):
        for word in ("walrus", "otter"):
            refs(folder, word)
            ref = change(folder, "a", f"The {word} of {folder.root.name}")
            folder.git("pack-refs", "--all")

            assert refs(folder, word) == [ref]


def test_a_commit_that_was_picked_from_another_branch_is_one_hit(project):
    project.git("switch", "-qc", "trial")
    change(project, "a", "Try the walrus cache")
    project.git("switch", "-q", "main")
    change(project, "b", "Other work")
    project.git("cherry-pick", "-x", "trial")

    assert refs(project, "walrus") == [f"commit:{project.git('rev-parse', 'HEAD')}"]


def test_a_branch_that_shares_no_history_is_not_read(project):
    project.git("switch", "-q", "--orphan", "tool/checkpoints")
    for number in range(2):
        change(project, "log.jsonl", f"Checkpoint {number}")
    project.git("switch", "-q", "main")

    assert refs(project, "checkpoint") == []


def test_work_trees_and_clones_share_one_index_and_each_sees_its_own_commits(project, machine):
    project.git("worktree", "add", "-qb", "trial", "../tree")
    machine.git("clone", "-q", "shop", "copy")
    in_tree = change(machine.at("tree"), "a", "Walrus in the tree")
    in_copy = change(machine.at("copy"), "a", "Walrus in the copy")

    assert refs(machine.at("tree"), "walrus") == [in_tree]
    assert refs(machine.at("copy"), "walrus") == [in_copy]
    assert refs(project, "walrus") == [in_tree]
    assert len(indexes(machine)) == 1


def test_a_shallow_clone_names_no_files_that_it_cannot_know_and_follows_deepening(project, machine):
    first, last = change(project, "a", "Walrus one"), change(project, "b", "Walrus two")
    machine.git("clone", "-q", "--depth=1", project.root.as_uri(), "thin")
    thin = machine.at("thin")
    assert [(hit["ref"], hit["files"]) for hit in hits(thin, "walrus")] == [(last, [])]

    thin.git("fetch", "-q", "--unshallow")

    assert {hit["ref"]: hit["files"] for hit in hits(thin, "walrus")} == {first: ["a"], last: ["b"]}


def test_an_empty_repository_and_a_folder_outside_git_have_no_commits(machine):
    for folder in (machine.repository("new", empty=True), machine.at("plain")):
        result = folder.run("search", "walrus", "--in", "commits")

        assert result.stdout.startswith("No match in 0 commits")
        assert result.stderr == ""


def test_a_repository_that_git_cannot_read_is_not_called_a_miss(project):
    shutil.rmtree(project.root / ".git/objects")

    failed = project.run("search", "walrus", "--in", "commits", status=1)

    assert "The commits of shop were not read" in failed.stderr
    assert "The commits of shop were not read" in project.run("search", "walrus").stderr


def test_what_there_was_no_time_to_read_is_counted_and_a_sync_reads_it(project):
    change(project, "src/db.py", POOL)
    project.run("list", "records")

    with open_commits(project.environment(), None, seconds=0) as sources:
        assert sources.warnings() == ("Not read yet: 2 older commits. Run `afore sync`.",)
    assert project.json("sync")["commits"] == 2
    with open_commits(project.environment(), None, seconds=0) as sources:
        assert sources.warnings() == ()


@pytest.mark.parametrize("start", [0, 4096, 30_000])
def test_a_damaged_index_is_made_anew(project, machine, start):
    ref = change(project, "src/db.py", POOL)
    project.run("sync")
    [path] = indexes(machine)
    data = path.read_bytes()
    path.write_bytes(data[:start].ljust(len(data), b"x"))

    assert refs(project, "connection pool") == [ref]


@pytest.mark.parametrize("has_index", [False, True])
def test_new_commits_are_found_with_a_home_that_is_read_only(project, machine, has_index):
    if has_index:
        project.run("sync")
    ref = change(project, "src/db.py", POOL)

    with machine.read_only_home() as prefix:
        result = project.spawn("search", "connection pool", prefix=prefix)

    assert result.stdout.startswith(ref[:19])
    assert result.stderr == ""


def test_a_secret_is_masked_before_it_is_stored(project, machine):
    secret = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1A2"
    ref = change(project, "a", f"Rotate the deploy token\n\nThe old one was {secret}.")

    assert "[masked:" in hits(project, "deploy token")[0]["text"]
    assert secret not in project.run("show", ref).stdout
    assert secret[4:].lower().encode() not in machine.stored_bytes().lower()


def test_a_forgotten_phrase_is_gone_even_where_the_message_wraps_it(project, machine):
    machine.variables["AFORE_USAGE_LOG"] = "0"  # It would keep the one word that is searched for.
    ref = change(
        project, "a", "Rename the Zebulon Quarry client\n\nIt was for zebulon\nquarry alone."
    )
    change(project, "zebulon quarry.txt", "Add notes")
    assert len(refs(project, "zebulon")) == 2

    project.run("forget", "--phrase", "Zebulon Quarry", "--yes")

    assert b"zebulon" not in machine.stored_bytes().lower()
    assert refs(project, "zebulon") == []
    shown = project.json("show", ref)
    assert shown["title"] == "Rename the [forgotten] client"
    assert shown["text"] == "It was for [forgotten] alone."
    assert b"zebulon" not in machine.stored_bytes().lower()


def test_excluded_files_and_projects_are_left_out_even_if_read_before(project, machine):
    hidden = change(project, "secrets/plan.txt", "Walrus takeover")
    project.write("secrets/other.txt", "x")
    mixed = change(project, "app.py", "Walrus cache")
    project.run("sync")

    machine.write(".afore/config.toml", '[history]\nexclude = ["secrets/**"]\n')
    assert [(hit["ref"], hit["files"]) for hit in hits(project, "walrus")] == [(mixed, ["app.py"])]
    assert "excluded" in project.run("show", hidden, status=1).stderr
    assert b"takeover" not in machine.stored_bytes()

    machine.write(".afore/config.toml", '[history]\nexclude = ["shop"]\n')
    assert "shop is excluded" in project.run("search", "cache", "--in", "commits").stderr
    project.run("show", mixed, status=1)
    assert indexes(machine) == []


@pytest.mark.skipif(sys.platform == "win32", reason="the planted program is a shell script")
def test_nothing_in_the_git_config_is_run(project, machine):
    change(project, "src/db.py", POOL)
    signed = project.git("cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1
    )
    sha = project.git("hash-object", "-wt", "commit", machine.write("signed", signed))
    project.git("reset", "-q", sha)
    project.git("config", "uploadpack.allowFilter", "true")
    machine.git("clone", "-qn", "--filter=tree:0", project.root.as_uri(), "partial")
    program = machine.write("planted", f"#!/bin/sh\ntouch {machine.home}/ran\n")
    program.chmod(0o755)
    keys = "gpg.program core.pager core.fsmonitor diff.external remote.origin.uploadpack"

    for folder in (machine.at("partial"), project):
        folder.git("config", "log.showSignature", "true")
        for key in keys.split():
            folder.git("config", key, program)
        assert refs(folder, "connection pool") == [f"commit:{sha}"]
        assert "ninth" in folder.run("show", f"commit:{sha}").stdout

    assert not (machine.home / "ran").exists()


def test_odd_messages_and_names_are_read(project, machine):
    project.write("naïve file.txt", "x")
    project.git("add", "-A")
    text = machine.write("message", "Café walrus\r\n\r\n\x1b[31mRed\x01 text\r\n".encode("latin-1"))
    project.git("-c", "i18n.commitEncoding=latin1", "commit", "--cleanup=verbatim", "-qF", text)
    project.git("commit", "--allow-empty", "--allow-empty-message", "-qm", "")
    project.git("config", "i18n.logOutputEncoding", "UTF-16")

    [hit] = hits(project, "cafe")

    assert (hit["title"], hit["text"]) == ("Café walrus", "Red text")
    assert hit["files"] == ["naïve file.txt"]


@pytest.mark.parametrize(
    ("ref", "status"), [("commit:", 2), ("commit:--all", 2), ("commit:abcdef1", 1)]
)
def test_show_refuses_what_is_no_commit(project, ref, status):
    assert "commit" in project.run("show", ref, status=status).stderr


def test_a_long_first_reading_of_commits_reports_its_progress(project):
    commit = "commit refs/heads/many\ncommitter A <a@example.com> {0} +0000\ndata 9\nStep {0:04}\n"
    stream = "".join(commit.format(number) for number in range(1000))
    importing = ["git", "fast-import", "--quiet"]
    variables = project.machine.variables
    subprocess.run(importing, input=stream.encode(), cwd=project.root, env=variables, check=True)
    project.git("checkout", "-q", "many")

    assert "Reading commits, newest first: 0 of 1,0" in project.run("sync").stderr
    assert project.run("sync").stderr == ""
