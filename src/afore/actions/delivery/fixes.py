"""The earlier, verified fix of an error that a command has just met again."""

from typing import TYPE_CHECKING

from afore.actions.archived import Archived
from afore.actions.delivery.visit import Visit
from afore.actions.earlier_fixes import earlier_fixes
from afore.actions.episodes import EpisodeBrief
from afore.archive.connection import read_archive
from afore.archive.sessions import SessionFilter
from afore.base.projects import Projects
from afore.base.refs import parse_ref
from afore.deliveries.model import Considered, Fate, Moment

if TYPE_CHECKING:
    from afore.actions.finding.overruling import LaterRecord

_ANY_FIX = frozenset({"use", "run", "no", "not"})


def give(visit: Visit) -> None:
    env, project = visit.env, visit.project
    wanted = SessionFilter(project.ids) if project else SessionFilter(folder=str(env.cwd))
    with read_archive(env.afore_home) as archive:
        history = Archived(env, archive, Projects(env))
        found = earlier_fixes(history, wanted, visit.request.failure, limit=1)
    later = _later_records(visit, found[0]) if found else ()
    with visit.memory() as memory:
        if not found:
            memory.deliver(Moment.FIXES, "the archive has no verified fix of this error here")
        elif (ref := found[0].ref) in memory.sent:
            repeat = [Considered(ref, Fate.REPEAT)]
            memory.deliver(Moment.FIXES, "the context already has this fix", "", repeat)
        else:
            text, sent = visit.word_fix(found[0]), [Considered(ref, Fate.SENT)]
            text = "\n".join([text, *(record.describe() for record in later)])
            memory.deliver(Moment.FIXES, "a command failed with a known error", text, sent)


def _later_records(visit: Visit, fix: EpisodeBrief) -> "tuple[LaterRecord, ...]":
    from afore.actions.finding.later_records import Deed, LaterRecords  # noqa: PLC0415 - a rare hit

    project = visit.project.name if visit.project else None
    deed = Deed(parse_ref(fix.ref).id, fix.date, project).with_fix(fix)
    found = LaterRecords(visit.stock.catalog).of(deed)
    return tuple(later for later in found if later.basis != "evidence" or _is_about(later, fix))


def _is_about(record: "LaterRecord", fix: EpisodeBrief) -> bool:
    """A session is cited for all that was said in it, and most of that is not about its errors."""
    from afore.records.similarity import terms  # noqa: PLC0415 - as above

    changes = (text for one in fix.fixes for text in (one.command, one.diff, *one.paths) if text)
    return not terms(record.title).isdisjoint(terms("\n".join([fix.error, *changes])) - _ANY_FIX)
