"""What hooks have injected, and why or why not."""

import sqlite3
from datetime import datetime

from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.projects import Projects
from afore.base.values import frozen
from afore.delivery.hook_call import hook_settings
from afore.usage.deliveries import Considered, Delivery, Moment, log_path
from afore.usage.delivery_reports import DeliveryFilter, count_deliveries, deliveries


@frozen(kw_only=True)
class DeliverySummary:
    """One decision of a hook."""

    time: datetime
    agent: str
    session: str
    subagent: str | None
    moment: Moment
    refs: tuple[str, ...]
    """What reached the model."""
    tokens: int
    reason: str
    considered: tuple[Considered, ...]


@frozen
class DeliveryList:
    """Latest first."""

    items: tuple[DeliverySummary, ...]
    total: int
    off: tuple[Moment, ...]
    """The moments that are switched off here, and so log nothing."""
    warnings: tuple[str, ...]


def list_deliveries(
    env: Environment,
    *,
    session: str | None = None,
    record: str | None = None,
    project: str | None = None,
    all_projects: bool = False,
    limit: int | None = None,
) -> DeliveryList:
    """Those of the current or the named project; or of one session, wherever it ran."""
    scope = Projects(env).chosen(project, all_projects=all_projects or bool(session))
    wanted = DeliveryFilter(
        projects=scope.ids if scope else None,
        session=session and session.removeprefix("session:").partition("@")[0],
        ref=record,
    )
    try:
        found = deliveries(env.afore_home, wanted, limit)
        total = count_deliveries(env.afore_home, wanted)
    except sqlite3.DatabaseError as error:
        raise AforeError(f"{log_path(env.afore_home)} could not be read: {error}.") from error
    settings = hook_settings(env)
    items = tuple(_summary(env, delivery) for delivery in found)
    return DeliveryList(items, total, tuple(sorted(settings.off)), settings.faults)


def _summary(env: Environment, delivery: Delivery) -> DeliverySummary:
    return DeliverySummary(
        time=env.local_time(delivery.time),
        agent=delivery.agent,
        session=f"session:{delivery.session}",
        subagent=delivery.subagent or None,
        moment=delivery.moment,
        refs=tuple(each.ref for each in delivery.considered if each.fate.is_delivered),
        tokens=delivery.tokens,
        reason=delivery.reason,
        considered=delivery.considered,
    )
