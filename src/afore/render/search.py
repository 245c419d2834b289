"""The result of a search, as text."""

from afore.agents.edits import NOT_APPLIED
from afore.agents.events import EventKind
from afore.base.refs import short_ref
from afore.base.strings import clip, counted
from afore.base.values import frozen
from afore.history.model import Conclusion
from afore.recall.hits import CommitHit, HistoryHit, Hit, RecordHit, RunHit
from afore.recall.search import Dates, Searched, SearchResult
from afore.records.model import Importance, Status, Store
from afore.records.stores import store_label
from afore.render.commits import OFF_BRANCH, files_line, reverted_sentence
from afore.render.episodes import episode_lines
from afore.render.states import freshness_flag, work_phrase
from afore.render.style import Style
from afore.text.dates import Period
from afore.text.excerpts import EXCERPT_LENGTH, excerpt, highlights
from afore.text.query import Query

_INDENT = 4


def render_search(result: SearchResult, style: Style) -> str:
    view = _View(result.terms, style, shows_project=result.searched.project is None)
    # Beside a good match, a weak one is worth a line and no more.
    brief = [hit for hit in result.hits if hit.weak and not all(h.weak for h in result.hits)]
    full = [hit for hit in result.hits if not (brief and hit.weak)]
    blocks = [_dates(result.dates, style)] if result.dates else []
    blocks += [view.in_full(number, hit) for number, hit in enumerate(full, 1)]
    if brief:
        blocks.append("\n".join([style.paint("Weak matches:", "dim"), *map(view.in_brief, brief)]))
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


@frozen
class _View:
    terms: Query
    style: Style
    shows_project: bool

    def in_full(self, number: int, hit: Hit) -> str:
        style = self.style
        flags = [style.paint(f"[{flag}]", "yellow") for flag in _flags(hit)]
        if isinstance(hit, HistoryHit) and hit.work:
            flags.append(work_phrase(hit.work, style))
        room = EXCERPT_LENGTH if _is_title(hit) else (style.width or 110) - 8
        title = clip(hit.text if _is_title(hit) else hit.title, room) or "(untitled)"
        title = self._bold(" ".join(title.split()))
        ref, details = style.paint(short_ref(hit.ref), "cyan"), self._details(hit)
        if style.width is None:
            heading = " ".join([ref, *flags, f"({details})", title])
            return "\n".join([heading, *(style.wrap(text, 2) for text in self._texts(hit))])
        heading = style.paint(f"{number:>2}. ", "dim") + style.wrap(title, _INDENT).lstrip()
        texts = [*self._texts(hit), " ".join([ref, details, *flags])]
        return "\n".join([heading, *(style.wrap(text, _INDENT) for text in texts)])

    def in_brief(self, hit: Hit) -> str:
        style = self.style
        flags = [f"[{flag}]" for flag in _flags(hit) if flag != "weak"]
        if isinstance(hit, HistoryHit):
            flags += [f"[see {later.ref}]" for later in hit.later_records[:1]]
        ref, facts = short_ref(hit.ref), " ".join([str(hit.date), *flags])
        room = max((style.width or 150) - len(ref) - len(facts) - 6, 30)
        text = excerpt(hit.text, self.terms, room) if isinstance(hit, HistoryHit) else hit.title
        shown = self._marked(clip(text, room))
        return f"  {style.paint(ref, 'cyan')} {style.details(facts)} {shown}"

    def _details(self, hit: Hit) -> str:
        project = hit.project or (isinstance(hit, HistoryHit) and "no project")
        cost = f"~{counted(hit.tokens, 'token')}"
        return self.style.details(*_origin(hit), self.shows_project and project, hit.date, cost)

    def _texts(self, hit: Hit) -> list[str]:
        style = self.style
        texts = [self._marked(hit.text)] if not _is_title(hit) else []
        if isinstance(hit, RecordHit) and hit.section_text:
            anchor = f"#{hit.section.partition('#')[2]}" if hit.section else ""
            texts.append(f"{style.paint(anchor, 'cyan')} {self._marked(hit.section_text)}")
        if isinstance(hit, RecordHit) and hit.observation:
            texts.append(style.paint(f"{hit.observation}.", "yellow"))
        if isinstance(hit, HistoryHit):
            texts += [
                f"{style.paint(_label(each, hit), 'blue')} {self._marked(each.text)}"
                for each in hit.conclusions
            ]
        if isinstance(hit, HistoryHit) and hit.episode:
            texts = texts[1:] if hit.text == hit.episode.error else texts
            texts += episode_lines(hit.episode, style, with_ref=hit.ref != hit.episode.ref)
        if isinstance(hit, HistoryHit):
            texts += [style.paint(later.describe(), "yellow") for later in hit.later_records]
        if isinstance(hit, HistoryHit) and hit.commit:
            texts += self._commit_under(hit, hit.commit)
        if isinstance(hit, CommitHit):
            texts += (
                [style.paint(files_line(hit.files, hit.file_count), "dim")] if hit.files else []
            )
            texts += self._reverted(hit)
        return texts

    def _commit_under(self, hit: HistoryHit, commit: CommitHit) -> list[str]:
        """Nothing, if the hit's episode has said all that there is to say."""
        named = hit.episode and hit.episode.commit and hit.episode.commit.subject == commit.title
        if named and _is_title(commit) and not commit.reverted:
            return []
        said = commit.title if _is_title(commit) else f"{commit.title}: {commit.text}"
        ref = self.style.paint(short_ref(commit.ref), "cyan")
        return [f"{ref} {self._marked(said)}", *self._reverted(commit)]

    def _reverted(self, hit: CommitHit) -> list[str]:
        return [self.style.paint(reverted_sentence(hit.reverted), "yellow")] if hit.reverted else []

    def _bold(self, title: str) -> str:
        """Painted word by word, so that it can be wrapped. Words that match stand out."""
        spans = list(highlights(title, self.terms)) if self.style.colour else []
        painted, at = [], 0
        for word in title.split(" "):
            is_match = any(start < at + len(word) and at < end for start, end in spans)
            painted.append(self.style.paint(word, "match" if is_match else "bold"))
            at += len(word) + 1
        return " ".join(painted)

    def _marked(self, text: str) -> str:
        return self.style.highlight(text, highlights(text, self.terms) if self.style.colour else ())


def _is_title(hit: Hit) -> bool:
    """Whether the hit's text is its title, or the prompt that the title was cut from."""
    text = " ".join(hit.text.split())
    return text == hit.title or (hit.title.endswith("…") and text.startswith(hit.title[:-1]))


def conclusion_label(conclusion: Conclusion, hit: HistoryHit) -> str:
    if conclusion.turns_later:
        return "Later" if conclusion.turns_later > 0 else "Earlier"
    return "Answer" if hit.kind is EventKind.PROMPT else "The turn ended"


def _label(conclusion: Conclusion, hit: HistoryHit) -> str:
    """With the reply's number, unless all of it is shown under its own prompt."""
    label = conclusion_label(conclusion, hit)
    if label == "Answer" and "…" not in conclusion.text:
        return f"{label}:"
    return f"{label} (@{conclusion.ref.rpartition('@')[2]}):"


def event_phrase(hit: HistoryHit) -> str:
    output = "failed output" if hit.failed else "tool output"
    return f"{hit.agent} {output if hit.kind is EventKind.OUTPUT else hit.kind}"


def _origin(hit: Hit) -> list[object]:
    if isinstance(hit, RecordHit):
        store = hit.store is not Store.PROJECT and store_label(hit.store, hit.shared)
        return [f"{hit.kind} record", store]
    if isinstance(hit, HistoryHit):
        return [event_phrase(hit), not hit.transcript_exists and "only in the archive"]
    return [hit.source]


def _flags(hit: Hit) -> list[str]:
    flags = ["weak"] if hit.weak else []
    if not hit.in_period:
        flags.append("other dates")
    if isinstance(hit, RunHit) and hit.failed:
        flags.append("failed")
    if isinstance(hit, CommitHit) and hit.reverted:
        flags.append("reverted, applied again" if hit.reverted.applied_again else "reverted")
    if isinstance(hit, CommitHit) and not hit.on_branch:
        flags.append(OFF_BRANCH)
    if isinstance(hit, HistoryHit) and hit.applied is False:
        flags.append(NOT_APPLIED)
    if isinstance(hit, RecordHit):
        if hit.importance is Importance.CRITICAL:
            flags.append("critical")
        flags += filter(None, [freshness_flag(hit.freshness)])
        if hit.status is not Status.ACTIVE:
            flags.append(f"superseded by {hit.superseded_by}" if hit.superseded_by else hit.status)
    return flags


def searched_phrase(searched: Searched) -> str:
    counts = (searched.records, searched.sessions, searched.runs, searched.commits)
    named = zip(counts, ("record", "session", "run", "commit"), strict=True)
    parts = [counted(count, noun) for count, noun in named if count is not None]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _miss(result: SearchResult) -> str:
    searched = result.searched
    among = searched_phrase(searched)
    where = f"of {searched.project}" if searched.project else "of all projects"
    if result.narrowed_by:
        where += f", with the given {', '.join(result.narrowed_by)}"
    if not result.limit:
        return f"--limit is 0, so none of {among} {where} is listed."
    sentences = [f"{'Only weak matches' if result.hits else 'No match'} in {among} {where}."]
    if result.not_indexed:
        sentences.append(f"Not indexed yet: {result.not_indexed.describe()}.")
    if result.unread_commits:
        sentences.append(f"Not read yet: {counted(result.unread_commits, 'older commit')}.")
    if result.other_projects:
        sentences.append(f"There are matches in {_elsewhere(result)}. Add --all-projects.")
    elif searched.project and not (result.not_indexed or result.unread_elsewhere):
        sentences.append("Other projects have no good match either.")
    is_narrowed = result.narrowed_by or (result.dates and not result.dates.phrase)
    if searched.sessions == 0 and not (is_narrowed or result.not_indexed or result.other_projects):
        sentences.append("`afore doctor` shows where afore looks for history.")
    return " ".join(sentences)


def _elsewhere(result: SearchResult) -> str:
    names = [name for name in result.other_projects if name]
    places = ["sessions without a project"] if None in result.other_projects else []
    if names:
        places.append(f"other projects: {', '.join(names[:5] + (['…'] if len(names) > 5 else []))}")
    return " and in ".join(places)
