"""The earlier, verified fix of an error that a command has just met again."""

from afore.actions.archived import Archived
from afore.actions.delivery.visit import Visit
from afore.actions.earlier_fixes import earlier_fixes
from afore.archive.connection import read_archive
from afore.archive.sessions import SessionFilter
from afore.base.projects import Projects
from afore.deliveries.model import Considered, Fate, Moment


def give(visit: Visit) -> None:
    env, project = visit.env, visit.project
    wanted = SessionFilter(project.ids) if project else SessionFilter(folder=str(env.cwd))
    with read_archive(env.afore_home) as archive:
        history = Archived(env, archive, Projects(env))
        found = earlier_fixes(history, wanted, visit.request.failure, limit=1)
    with visit.memory() as memory:
        if not found:
            memory.deliver(Moment.FIXES, "the archive has no verified fix of this error here")
        elif (ref := found[0].ref) in memory.sent:
            repeat = [Considered(ref, Fate.REPEAT)]
            memory.deliver(Moment.FIXES, "the context already has this fix", "", repeat)
        else:
            text, sent = visit.word_fix(found[0]), [Considered(ref, Fate.SENT)]
            memory.deliver(Moment.FIXES, "a command failed with a known error", text, sent)
