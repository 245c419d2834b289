import tomllib

import pytest

CONFIG, GRACE = ".codex/config.toml", "mcp_optional_startup_grace_ms"


@pytest.mark.parametrize(
    ("theirs", "grace"),
    [
        ("", 8000),
        ("[tui]\r\ntheme = 'dark'", 8000),
        ("#:schema ./codex.json\nmodel = 'm'\n", 8000),
        (f"{GRACE} = 200\n", 200),
        (f"{GRACE} = 8000\n", 8000),
    ],
)
def test_codex_is_told_to_wait_for_the_server_unless_the_user_has_decided(machine, theirs, grace):
    file = machine.write(CONFIG, theirs)
    machine.run("setup", "codex", "--apply")
    settings = tomllib.loads(machine.read(CONFIG))
    assert settings[GRACE] == grace
    assert "required" not in settings["mcp_servers"]["afore"]
    assert machine.read(CONFIG).startswith("#:") == theirs.startswith("#:")
    machine.run("setup", "--undo", "--apply")
    assert file.read_bytes() == theirs.encode()


def test_a_wait_that_the_user_has_changed_survives_setup_and_undo(machine):
    machine.run("setup", "codex", "--apply")
    machine.write(CONFIG, machine.read(CONFIG).replace("8000", "3000"))
    machine.run("setup", "codex", "--apply")
    machine.run("setup", "--undo", "--apply")
    assert tomllib.loads(machine.read(CONFIG)) == {GRACE: 3000}
