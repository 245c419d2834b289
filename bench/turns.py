"""How well `suggest` tells a standing instruction from a near miss, on labelled turns.

python -m bench.turns FILE...   each line of FILE has `text` and `rule`

Each turn is typed in a session and a project of its own, so none is helped by repetition or hidden
by grouping. It counts as found if a suggestion quotes it. Only figures are printed, except that
--errors lists the mistakes on a file that is not held out.
"""

import argparse
import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from afore import suggest, sync
from afore.base.environment import Environment
from bench.recall import scratch_home


@dataclass(frozen=True)
class Turn:
    """One labelled message."""

    text: str
    is_rule: bool


def read_turns(file: Path) -> list[Turn]:
    lines = filter(str.strip, file.read_text("utf-8-sig").split("\n"))
    return [Turn(entry["text"], entry["rule"]) for entry in map(json.loads, lines)]


def suggested(turns: Sequence[Turn]) -> list[bool]:
    with scratch_home() as env:
        for number, turn in enumerate(turns):
            _write_session(env, f"turn-{number}", turn.text)
        sync(env)
        quoted = {ref.partition("@")[0] for item in suggest(env).items for ref in item.evidence}
    return [f"session:turn-{number}" in quoted for number in range(len(turns))]


def figures(turns: Sequence[Turn], found: Sequence[bool]) -> str:
    right = sum(turn.is_rule and is_found for turn, is_found in zip(turns, found, strict=True))
    totals = {"precision": sum(found), "recall": sum(turn.is_rule for turn in turns)}
    return ", ".join(f"{name} {right / (n or 1):.2f} ({right}/{n})" for name, n in totals.items())


def _write_session(env: Environment, name: str, text: str) -> None:
    project = env.home / name
    subprocess.run(["git", "init", "-q", str(project)], env=env.variables, check=True)
    shared = {"sessionId": name, "cwd": str(project), "timestamp": "2026-03-02T09:00:00Z"}
    said = [("user", "Let's carry on."), ("assistant", "Done."), ("user", text)]
    entries = (
        {"type": role, "uuid": f"{name}-{place}", **shared}
        | {"message": {"role": role, "content": [{"type": "text", "text": words}]}}
        for place, (role, words) in enumerate(said)
    )
    transcript = env.home / ".claude" / "projects" / name / f"{name}.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text("".join(json.dumps(entry) + "\n" for entry in entries), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.turns", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--errors", action="store_true", help="list the turns that it got wrong")
    options = parser.parse_args()
    for file in options.files:
        turns = read_turns(file)
        found = suggested(turns)
        print(f"{file.name}: {figures(turns, found)}")
        if options.errors and "held-out" not in file.name:
            for turn, is_found in zip(turns, found, strict=True):
                if turn.is_rule != is_found:
                    print(f"  {'false' if is_found else 'missed'}: {turn.text!r}")


if __name__ == "__main__":
    main()
