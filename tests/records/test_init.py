def test_init_makes_a_store_at_the_root_that_a_clone_gets(machine, project):
    first = project.at("src/deep").json("init")
    project.commit()
    machine.git("clone", "-q", project.root, "copy")

    assert (first["created"], first["path"]) == (True, str(project.root / ".afore"))
    assert (machine.home / "copy/.afore/records").is_dir()
    assert not list(project.root.glob(".afore/**/*.md"))
    assert not project.json("init")["created"]
    assert project.git("status", "--porcelain") == ""


def test_init_points_out_a_missing_brief(project):
    assert "no brief" in project.run("init").stdout

    project.run("add", "A web shop", "--kind", "brief")

    assert "brief" not in project.run("init").stdout


def test_here_makes_a_collection_that_takes_records_added_inside_it(project):
    project.at("apps/web").run("init", "--here")

    nested = project.at("apps/web/src").json("add", "Use tabs")

    assert nested["path"] == str(project.root / "apps/web/.afore/records/use-tabs.md")
    assert project.json("add", "Use tabs")["ref"] != nested["ref"]


def test_here_says_when_a_collection_will_not_be_found_from_outside(project):
    assert "only inside it" in project.at("vendor/lib").run("init", "--here").stderr


def test_init_makes_a_project_of_a_folder_outside_git(machine):
    machine.at("notes").run("init")

    assert machine.at("notes/2026").json("add", "A fact")["store"] == "project"


def test_the_home_folder_is_never_a_project(machine):
    assert "home folder" in machine.run("init", status=1).stderr
    assert not (machine.home / ".afore").exists()


def test_a_dry_run_creates_nothing(machine, project):
    assert "Would create" in project.run("init", "--dry-run").stdout
    assert not list(machine.home.rglob(".afore"))


def test_init_says_when_git_would_ignore_the_records(project):
    project.write(".gitignore", ".*\n")

    assert "Git ignores" in project.run("init").stderr


def test_a_file_in_the_way_is_named_and_kept(project):
    project.write(".afore", "mine")

    assert ".afore is not a folder" in project.run("init", status=1).stderr
    assert project.read(".afore") == "mine"
