"""The lines on the last session that a context starts with.

Working them out loads most rules on failures. So they are saved until the archive changes, and the
indexer prepares them for the next start.
"""

from functools import partial

from afore.base.database import log_size
from afore.base.environment import Environment
from afore.base.projects import Project
from afore.base.remembering import Watch, saved
from afore.history.archive.connection import archive_path
from afore.history.model import LastSession, horizon_at


def start_recap(env: Environment, project: Project, without: str | None = None) -> list[str]:
    """At most three lines on the latest session but the one whose id is `without`."""
    last = _saved(env, project)
    if last is None or without in last.family:
        last = _last_session(env, project, without)
    if last is None:
        return []
    day = env.local_time(last.ended).date()
    return [f"Last session ({last.agent}, {day}, {last.ref}) was asked: {last.ask}", *last.outcome]


def _saved(env: Environment, project: Project) -> LastSession | None:
    # While its log has anything, the archive's own file does not show every change.
    if log_size(archive_path(env.afore_home)):
        return None
    key = project.ids, str(env.home)
    fields = saved(env.afore_home, "recap", key, partial(_lasting, env, project))
    last = LastSession(*fields) if fields else None
    return last if last and last.latest_time <= horizon_at(env.now) else None


def _lasting(env: Environment, project: Project, watch: Watch) -> LastSession | None:
    home = env.afore_home
    watch(archive_path(home), home / "config.toml", home / "projects.json")
    last = _last_session(env, project, None)
    # What is ahead of the clock counts otherwise once its time has come.
    return last if last and last.latest_time <= horizon_at(env.now) else None


def _last_session(env: Environment, project: Project, without: str | None) -> LastSession | None:
    from afore.history.last_work import last_session  # noqa: PLC0415 - as the module says
    from afore.history.opening import Scope, open_history  # noqa: PLC0415

    with open_history(env, as_is=True) as history:
        return last_session(history.archive, Scope(project).sessions, without)
