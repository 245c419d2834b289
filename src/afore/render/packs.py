"""A pack, and the log of what hooks sent, as text."""

from typing import TYPE_CHECKING

from afore.base.strings import counted
from afore.delivery.listing import DeliveryList, DeliverySummary
from afore.packs.packing import Pack
from afore.render.style import Style
from afore.usage.deliveries import Considered, Fate

if TYPE_CHECKING:
    from afore.packs.context import ContextPack

FATE_LABELS = {
    Fate.SENT: ("sent", "green"),
    Fate.DENIED: ("denied by", "red"),
    Fate.POINTED: ("pointed at", "green"),
    Fate.REPEAT: ("already had", "dim"),
    Fate.CUT: ("cut", "yellow"),
    Fate.NEAR: ("near miss", "dim"),
}


def _render_pack(pack: Pack, style: Style) -> str:
    """Empty when nothing applies. It is never folded, which would add to its cost."""
    return "\n".join(
        style.paint(line, "bold" if line.startswith("- ") else None)
        for line in pack.text.splitlines()
    )


def render_context(pack: "ContextPack", style: Style) -> str:
    """The pack, and after it the explanation, which is outside the budget."""
    blocks = [_render_pack(pack, style)]
    if pack.explanation is not None:
        about = [f"Task {pack.task}", *(f"profile {name}" for name in pack.profiles), *pack.paths]
        rows = [
            (
                style.paint("in", "green") if each.included else style.paint("out", "dim"),
                style.paint(each.ref, "cyan"),
                style.paint(" ".join(each.reason.split())),
            )
            for each in pack.explanation
        ]
        heading = style.details(*about, f"budget {pack.budget:,}")
        blocks.append(f"{heading}\n{style.table(rows) or 'There are no records.'}")
    return "\n\n".join(filter(None, blocks))


def render_deliveries(listing: DeliveryList, style: Style) -> str:
    lines = [line for item in listing.items for line in _lines(item, style)]
    if not listing.total:
        lines.append("No hook has logged such a delivery.")
    elif more := listing.total - len(listing.items):
        lines.append(f"{counted(more, 'earlier one')}. Raise --limit to see them.")
    if listing.off:
        lines.append(f"Switched off under [hooks]: {', '.join(listing.off)}.")
    return "\n".join(lines)


def _lines(item: DeliverySummary, style: Style) -> list[str]:
    subagent = item.subagent and f"subagent {item.subagent}"
    size = counted(item.tokens, "token") if item.tokens else "nothing"
    facts = style.details(item.agent, item.session, subagent)
    moment = style.paint(item.moment, "bold")
    lines = [f"{item.time:%Y-%m-%d %H:%M:%S} {moment} {facts}", f"  {size}: {item.reason}"]
    for fate, (label, look) in FATE_LABELS.items():
        if refs := [_scored(each) for each in item.considered if each.fate is fate]:
            lines.append(
                style.wrap(f"{style.paint(label, look)}: {style.paint(', '.join(refs))}", 2)
            )
    return lines


def _scored(considered: Considered) -> str:
    return considered.ref + ("" if considered.score is None else f" ({considered.score:.2f})")
