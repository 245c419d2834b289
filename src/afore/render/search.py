"""The result of a search, as text."""

from afore.actions.finding.hits import HistoryHit, Hit, RecordHit
from afore.actions.search import Dates, SearchResult
from afore.base.periods import Period
from afore.base.text import clip, counted
from afore.history.events import EventKind
from afore.index.excerpts import highlights
from afore.index.query import Query
from afore.records.model import Importance, Status, Store
from afore.render.episodes import episode_lines
from afore.render.fate import work_phrase
from afore.render.freshness import freshness_flag
from afore.render.style import Style

_INDENT = 4


def render_search(result: SearchResult, style: Style) -> str:
    show_project = result.searched.project is None
    blocks = [_dates(result.dates, style)] if result.dates else []
    blocks += [
        _hit(number, hit, result.terms, style, show_project=show_project)
        for number, hit in enumerate(result.hits, 1)
    ]
    if all(hit.weak for hit in result.hits):
        blocks.append(style.wrap(style.paint(_miss(result))))
    return ("\n\n" if style.width else "\n").join(blocks)


def _dates(dates: Dates, style: Style) -> str:
    days = Period(dates.since, dates.until).describe()
    if dates.fell_back:
        return style.paint(
            f'No good match for "{dates.phrase}" ({days}); searched all dates.', "yellow"
        )
    return style.paint(
        f'Dates: {days} ("{dates.phrase}")' if dates.phrase else f"Dates: {days}", "dim"
    )


def _hit(number: int, hit: Hit, terms: Query, style: Style, *, show_project: bool) -> str:
    def marked(text: str) -> str:
        return style.highlight(text, highlights(text, terms)) if style.colour else style.paint(text)

    flags = [style.paint(f"[{flag}]", "yellow") for flag in _flags(hit)]
    if isinstance(hit, HistoryHit) and hit.work:
        flags.append(work_phrase(hit.work, style))
    title = style.paint(clip(hit.title, (style.width or 110) - 8) or "(untitled)", "bold")
    project = (
        (hit.project or ("no project" if isinstance(hit, HistoryHit) else None))
        if show_project
        else None
    )
    details = style.details(*_origin(hit), project, hit.date, f"~{counted(hit.tokens, 'token')}")
    texts = [marked(hit.text)] if hit.text.strip() != hit.title else []
    if isinstance(hit, RecordHit) and hit.section_text:
        anchor = f"#{hit.section.partition('#')[2]}" if hit.section else ""
        texts.append(f"{style.paint(anchor, 'cyan')} {marked(hit.section_text)}")
    if isinstance(hit, RecordHit) and hit.observation:
        texts.append(style.paint(f"{hit.observation}.", "yellow"))
    if isinstance(hit, HistoryHit) and hit.episode:
        texts = [] if hit.text == hit.episode.error else texts
        texts += episode_lines(hit.episode, style, with_ref=hit.ref != hit.episode.ref)
    ref = style.paint(hit.ref, "cyan")
    if style.width is None:
        return "\n".join(
            [" ".join([ref, *flags, f"({details})", title]), *(style.wrap(t, 2) for t in texts)]
        )
    heading = " ".join([style.paint(f"{number:>2}.", "dim"), title, *flags])
    return "\n".join(
        [heading, *(style.wrap(text, _INDENT) for text in [*texts, f"{ref} {details}"])]
    )


def _origin(hit: Hit) -> list[object]:
    if isinstance(hit, RecordHit):
        return [f"{hit.kind} record", hit.store is not Store.PROJECT and hit.store]
    if isinstance(hit, HistoryHit):
        output = "failed output" if hit.failed else "tool output"
        kind = output if hit.kind is EventKind.OUTPUT else hit.kind
        return [f"{hit.agent} {kind}", not hit.transcript_exists and "only in the archive"]
    return [hit.source]


def _flags(hit: Hit) -> list[str]:
    flags = ["weak"] * hit.weak + ["other dates"] * (not hit.in_period)
    if isinstance(hit, RecordHit):
        flags += ["critical"] * (hit.importance is Importance.CRITICAL)
        flags += filter(None, [freshness_flag(hit.freshness)])
        if hit.status is not Status.ACTIVE:
            flags.append(f"superseded by {hit.superseded_by}" if hit.superseded_by else hit.status)
    return flags


def _miss(result: SearchResult) -> str:
    searched = result.searched
    counts = ((searched.records, "record"), (searched.sessions, "session"))
    among = " and ".join(counted(count, noun) for count, noun in counts if count is not None)
    where = f"of {searched.project}" if searched.project else "of all projects"
    sentences = [f"{'Only weak matches' if result.hits else 'No match'} in {among} {where}."]
    if result.not_indexed:
        sentences.append(f"Not indexed yet: {result.not_indexed.describe()}.")
    if result.other_projects:
        names = ", ".join(
            name or "sessions without a project" for name in result.other_projects[:5]
        )
        sentences.append(f"There are matches in other projects: {names}. Add --all-projects.")
    elif searched.project:
        sentences.append("Other projects have no good match either.")
    return " ".join(sentences)
