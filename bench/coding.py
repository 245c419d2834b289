"""The coding-history set in `data/coding`, as the agents would have written it."""

import json
import random
import tomllib
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sample.transcripts import Claude, Clock, Codex

DATA = Path(__file__).parent / "data" / "coding"
ASKED_AT = datetime(2026, 7, 15, 12, tzinfo=UTC)

_NOISE = (
    "INFO  request completed method=GET path=/v1/{noun}s/{n} status=200 duration={m}ms",
    "DEBUG pool checkout connection={m} size=10 overflow=0",
    "tests/{noun}/test_{noun}.py::test_{verb}_{noun}_{m} PASSED",
    "Downloading {noun}-{verb}-1.{m}.0.tar.gz ({n} kB)",
    "INFO  worker {verb} {noun} id={n} queue=default attempt=1",
    "WARN  slow {verb} of {noun} took {n}ms, retrying",
)
_NOUNS = (
    "parcel",
    "label",
    "merchant",
    "driver",
    "route",
    "invoice",
    "webhook",
    "address",
    "cache",
)
_VERBS = ("create", "update", "load", "send", "render", "validate", "sync", "delete")


def write_sessions(home: Path) -> dict[str, str]:
    """Write every session into `home`, and return the agent's id for each of the set's."""
    ids = {}
    for file in sorted((DATA / "sessions").glob("*.toml")):
        for session in tomllib.loads(file.read_text("utf-8"))["session"]:
            ids[session["id"]] = name = str(uuid.uuid5(uuid.NAMESPACE_OID, session["id"]))
            clock = Clock(datetime.fromisoformat(session["date"]))
            agent = (Claude if session["agent"] == "claude" else Codex)(name, home / "app", clock)
            noise = random.Random(name)
            for step in session["step"]:
                _play(agent, step, home / "app", noise)
            agent.save(home)
    return ids


def questions(half: str | None) -> list[dict[str, Any]]:
    lines = (DATA / "questions.jsonl").read_text("utf-8").splitlines()
    return [question for question in map(json.loads, lines) if half in (None, question["half"])]


def _play(agent: Claude | Codex, step: dict[str, Any], root: Path, noise: random.Random) -> None:
    padding = [_noise_line(noise) for _ in range(step.get("noise", 0))]
    output = "\n".join([*padding, step.get("output", "")])
    if step["kind"] == "command":
        agent.command(step["text"], output, step.get("exit_code", 0))
    elif step["kind"] == "read":
        agent.read(step["path"], output)
    elif step["kind"] == "edit":
        old = step["old"] + "\n" if step["old"] else None
        agent.edit(root / step["path"], old, step["new"] + "\n", old, step["new"] + "\n")
    else:
        getattr(agent, step["kind"])(step["text"])


def _noise_line(noise: random.Random) -> str:
    words = {"noun": noise.choice(_NOUNS), "verb": noise.choice(_VERBS)}
    return noise.choice(_NOISE).format(n=noise.randrange(9999), m=noise.randrange(99), **words)
