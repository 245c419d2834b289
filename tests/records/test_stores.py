import pytest

from afore.base.checkouts import find_checkout
from afore.base.projects import Projects
from afore.records.stores import record_files, shelves
from support.records import write_record


def found(folder, warnings=None):
    env = folder.environment()
    return [
        (shelf.store, shelf.collection, name)
        for shelf in shelves(env, find_checkout(env), Projects(env).current(), warnings)
        for name in sorted(file.id for file in record_files(shelf, warnings))
    ]


def test_shelves_come_in_order_of_precedence(machine, project):
    write_record(machine, "everywhere")
    project.run("add", "Mine", "--store", "personal")
    write_record(project.at("apps/web"), "nested")
    write_record(project, "deep/er/shared")
    project.write(".afore/records/LOUD.MD", "# Loud")
    project.write(".afore/records/.#draft.md", "")
    write_record(project.at("node_modules/left-pad"), "vendored")
    write_record(machine.repository("shop/other"), "foreign")

    assert found(project) == [
        ("project", "", "LOUD"),
        ("project", "", "shared"),
        ("project", "apps/web", "nested"),
        ("personal", "", "mine"),
        ("global", "", "everywhere"),
    ]


def test_a_huge_repository_has_its_tracked_and_enclosing_collections_found(project):
    for number in range(400):
        project.at(f"bulk/{number}")
    write_record(project.at("z/y/tracked"), "one")
    project.commit()
    fresh = project.at("z/y/fresh")
    write_record(fresh, "two")

    assert [name for *_, name in found(project)] == ["one"]
    assert [name for *_, name in found(fresh)] == ["two", "one"]
    project.commit()
    assert [name for *_, name in found(project)] == ["two", "one"]


def test_the_records_folder_can_be_another_one(project):
    project.write(".afore/config.toml", '[Records]\r\nfolder = "docs/adr"\r\n'.encode("utf-16"))

    project.run("add", "Use cents")

    assert (project.root / "docs/adr/use-cents.md").exists()
    assert found(project) == [("project", "", "use-cents")]


@pytest.mark.parametrize(
    ("config", "cause", "served"),
    [
        ('records.folder = "../outside"', "leads outside", 0),
        ('records.folder = ".git/hooks"', "leads outside", 0),
        ("version = 2", "version 2", 0),
        ("version = = 1", "not valid TOML", 1),
    ],
)
def test_wrong_settings_are_named_by_reads_and_stop_writes(machine, project, config, cause, served):
    machine.write("outside/private.md", "# Private")
    write_record(project, "inside")
    project.write(".afore/config.toml", config)
    warnings = []

    assert found(project, warnings) == [("project", "", "inside")] * served
    assert cause in warnings[0]
    assert cause in project.run("add", "New", status=1).stderr


@pytest.mark.parametrize("link", [".afore", ".afore/records", ".afore/records/private.md"])
def test_a_symlink_never_leads_outside_the_repository(machine, project, link):
    outside = machine.at("outside")
    write_record(outside, "private")
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(outside.root / link)
    warnings = []

    assert found(project, warnings) == []
    assert "leads outside" in warnings[0]
    project.run("add", "Other", "--id", "private", status=1)
    assert [path.read_text() for path in outside.root.rglob("*.md")] == ["# private\n"]


def test_symlinks_within_the_repository_are_followed_once(project):
    folder = write_record(project, "own").parent
    (folder / "linked.md").symlink_to(project.write("docs/note.md", "# Note"))
    (folder / "loop").symlink_to(folder)

    assert [name for *_, name in found(project)] == ["linked", "own"]
