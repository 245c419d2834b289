"""`doctor` on the places of an exchange. It does not use the network."""

from collections.abc import Iterator

from afore.base.environment import Environment
from afore.base.strings import counted
from afore.exchange.exchanging import open_rivals, place_states
from afore.health.findings import Finding, Level


def examine_exchange(env: Environment) -> Iterator[Finding]:
    for state in place_states(env):
        when = f"was last reached {state.reached:%Y-%m-%d %H:%M}" if state.reached else None
        message = f"{state.place} {when or 'has never been reached'}."
        if state.failed:
            message += f" The try of {state.failed:%Y-%m-%d %H:%M} failed."
        if state.failed or not state.reached:
            remedy = "`afore sync` says why, and `afore sync --without PLACE` stops using it."
            yield Finding("exchange", Level.NOTE, message, remedy)
        elif state.files_waiting:
            message += f" It passed over {counted(state.files_waiting, 'file')}."
            remedy = "If a file stays so, run `afore sync --rebuild` on the machine that wrote it."
            yield Finding("exchange", Level.NOTE, message, remedy)
        else:
            yield Finding("exchange", Level.OK, message)
    for rival in open_rivals(env):
        yield Finding("exchange", Level.NOTE, rival)
