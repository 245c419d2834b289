"""The seal of a finished run: a digest of what each file says, whatever its line ends or layout."""

import hashlib
import json
from collections.abc import Iterator

from afore.runs.documents import Document, document_of, run_document
from afore.runs.faults import FINISHED_FILE, RUN_FILE, Fault, Flaw, attempt_file
from afore.runs.folder import Stored
from afore.runs.model import Run

_RESTORE = "Restore it from git. To try more, start another run."
_LATE = f"Delete it; or, to keep it, delete {FINISHED_FILE} and finish the run again."


def documents_of(run: Run) -> dict[str, Document]:
    """Each file of a run. The seal comes last."""
    documents = {RUN_FILE: run_document(run)}
    documents |= {attempt_file(attempt.id): document_of(attempt) for attempt in run.attempts}
    if run.finished_at:
        ending: Document = {"finished_at": run.finished_at.isoformat()}
        sealed = {**documents, FINISHED_FILE: ending}
        seal = {name: _digest(document) for name, document in sealed.items()}
        documents[FINISHED_FILE] = {**ending, "seal": seal}
    return documents


def edits_in(stored: Stored) -> Iterator[Fault]:
    """How a finished run differs from what was sealed. A file that is unreadable is passed over."""
    if stored.run is None or stored.seal is None:
        return
    now = documents_of(stored.run)[FINISHED_FILE]["seal"]
    now = now if isinstance(now, dict) else {}
    unread = {fault.file for fault in stored.faults} - now.keys()
    for name in sorted({*now, *stored.seal} - unread):
        if name not in now:
            message = f"It seals {name}, which is gone."
            yield Fault(Flaw.EDITED, FINISHED_FILE, message, "Restore that file from git.")
        elif name not in stored.seal:
            yield Fault(Flaw.EDITED, name, "It was not in the run when that was finished.", _LATE)
        elif now[name] != stored.seal[name]:
            yield Fault(Flaw.EDITED, name, "It has changed since the run was finished.", _RESTORE)


def _digest(document: Document) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:16]
