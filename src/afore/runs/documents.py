"""The format of a run's files: from JSON documents to the model, and back."""

import json
from collections.abc import Mapping
from datetime import datetime

from afore.base.text import decode_saved
from afore.base.values import shown_fields
from afore.runs.fields import Fields, RunFormatError
from afore.runs.model import MANUAL, RUN_ROOT, Attempt, AttemptOutcome, Evaluation, Goal, Run

FORMAT = 1

Document = dict[str, object]

# The id is the file's name, and the others have files of their own.
_STORED_ELSEWHERE = ("id", "attempts", "finished_at")


def decode(data: bytes) -> object:
    try:
        return json.loads(decode_saved(data).text)
    except (ValueError, RecursionError) as error:
        raise RunFormatError(f"It is not JSON: {error}.") from error


def encode(document: Mapping[str, object]) -> bytes:
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace") + b"\n"


def run_document(run: Run) -> Document:
    return {"version": FORMAT, **document_of(run)}


def document_of(value: Run | Attempt | Evaluation) -> Document:
    document: Document = {}
    for name, item in (shown_fields(value) or {}).items():
        if name not in _STORED_ELSEWHERE and item is not None:
            document[name] = _written(item)
    return document | {key: item for key, item in value.extra.items() if key not in document}


def _written(item: object) -> object:
    if isinstance(item, Evaluation):
        document = document_of(item)
        # A line for each line, so that a diff can be read.
        return document | (
            {"diagnostics": item.diagnostics.split("\n")} if item.diagnostics else {}
        )
    if isinstance(item, float) and item.is_integer() and abs(item) < 2**53:
        return int(item)
    return item.isoformat() if isinstance(item, datetime) else item


def parse_run(run_id: str, document: object) -> Run:
    """The run of a `run.json`, as yet without attempts."""
    fields = Fields(document)
    if (version := fields.whole("version", least=1)) > FORMAT:
        raise RunFormatError(
            f"It has version {version}; this afore reads up to version {FORMAT}.",
            hint="Upgrade afore.",
        )
    return Run(
        id=run_id,
        task=fields.text("task"),
        evaluator=fields.text("evaluator"),
        goal=fields.member("goal", Goal),
        max_workers=fields.whole("max_workers", 1, least=1),
        policy=fields.text("policy", MANUAL),
        workspace=fields.optional_text("workspace"),
        created_at=fields.instant("created_at"),
        extra=fields.rest,
    )


def parse_attempt(attempt_id: str, document: object) -> Attempt:
    fields = Fields(document)
    evaluation = fields.rest.pop("evaluation", None)
    return Attempt(
        id=attempt_id,
        parent=fields.text("parent", RUN_ROOT),
        order=fields.whole("order", least=1),
        proposal=fields.text("proposal"),
        created_at=fields.instant("created_at"),
        artifact=fields.optional_text("artifact"),
        policy=fields.optional_text("policy"),
        evaluation=None if evaluation is None else _parse_evaluation(evaluation),
        extra=fields.rest,
    )


def _parse_evaluation(document: object) -> Evaluation:
    fields = Fields(document)
    correct = fields.flag("correct")
    lines = fields.take("diagnostics", [])
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise RunFormatError("`diagnostics` is not a list of lines.")
    fields.rest["diagnostics"] = "\n".join(lines)
    return Evaluation(
        score=fields.number("score") if correct or "score" in fields.rest else None,
        correct=correct,
        outcome=fields.member("outcome", AttemptOutcome),
        cost=fields.number("cost", 1, least=0),
        duration_ms=fields.whole("duration_ms", 0),
        evaluated_at=fields.instant("evaluated_at"),
        command=fields.optional_text("command"),
        ending=fields.optional_text("ending"),
        diagnostics=fields.optional_text("diagnostics"),
        diagnostics_ref=fields.optional_text("diagnostics_ref"),
        extra=fields.rest,
    )
