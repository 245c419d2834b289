"""Runs: that their files can be read, are in causal order, and stay as they were when finished."""

from collections.abc import Iterator

from afore.actions.checks.filed import line_at
from afore.actions.checks.findings import Finding, Rule, Severity
from afore.actions.checks.safety import secret_at
from afore.actions.checks.survey import Survey
from afore.base.secrets import find_secrets
from afore.records.stores import RefusedStoreError, confined
from afore.runs.documents import encode
from afore.runs.faults import FINISHED_FILE, Flaw
from afore.runs.folder import RUNS_FOLDER, Stored, read_run, run_ids
from afore.runs.seals import documents_of, edits_in

_BY_FLAW = {
    Flaw.STRUCTURE: Rule("run-structure", Severity.ERROR),
    Flaw.ORDER: Rule("run-order", Severity.ERROR),
    Flaw.EDITED: Rule("run-edited", Severity.ERROR),
}
RULES = tuple(_BY_FLAW.values())


def find(survey: Survey) -> Iterator[Finding]:
    try:
        folder = confined(survey.root / RUNS_FOLDER, survey.root)
    except RefusedStoreError as error:
        yield _BY_FLAW[Flaw.STRUCTURE].at(RUNS_FOLDER, 1, error.message)
        return
    for run_id in run_ids(folder):
        stored = read_run(folder, run_id)
        for fault in (*stored.faults, *edits_in(stored)):
            yield _BY_FLAW[fault.flaw].at(
                stored.name_of(fault.file), 1, fault.message, fault.remedy
            )
        yield from _secrets(stored)


def _secrets(stored: Stored) -> Iterator[Finding]:
    for name, document in (documents_of(stored.run) if stored.run else {}).items():
        text = "" if name == FINISHED_FILE else encode(document).decode()
        for secret in find_secrets(text):
            yield secret_at(stored.name_of(name), line_at(text, secret.start), secret.kind)
