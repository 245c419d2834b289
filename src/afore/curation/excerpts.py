"""What `add --from REF` takes from a session, an episode or an attempt, and how it is quoted."""

import re
from collections.abc import Iterable
from datetime import date
from functools import partial

from afore.agents.events import EventKind, Relation
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.refs import RunRef, SessionRef, parse_ref
from afore.base.strings import clip, counted
from afore.base.values import frozen, replace
from afore.curation.suggestions.prose import own_sentences
from afore.curation.suggestions.rule_terms import kind_to_record, rule_terms
from afore.curation.suggestions.statements import headline, statements_in
from afore.history.failures.episodes import Ending, Episode
from afore.history.failures.reports import EpisodeBrief, EpisodeReader, Fix
from afore.history.model import Session, StoredEvent
from afore.history.opening import History, open_history
from afore.records.model import Kind
from afore.runs.model import Attempt, AttemptOutcome, Evaluation, Run, best_of, figure
from afore.runs.viewing import Runs, attempt_in, sound
from afore.text.escapes import without_controls
from afore.text.recalled import without_recalled
from afore.text.secrets import mask
from afore.text.sentences import sentence_spans
from afore.text.words import terms

_LONGEST_ATTEMPT_TITLE = 100

_HEADING = "## Evidence"

_ANY_HOME = re.compile(r"(?<![\w.~])(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+)[^\s/\\'\"`:]+")
_DIFF_LINES, _DIFF_WIDTH = 12, 160

_LONGEST_QUOTE, _LONGEST_TITLE = 400, 160


@frozen(kw_only=True)
class Excerpt:
    """What a new record starts from. Each text is fit to be committed."""

    ref: str
    title: str
    """For when none is given."""
    body: str
    kind: Kind | None = None
    evidence: tuple[str, ...]
    users_words: str | None = None
    """The quotation, if the user typed it and did not paste it."""


@frozen
class Quote:
    """Words from one event."""

    ref: str
    text: str
    agent: str
    date: date


def excerpt_from(env: Environment, written: str, about: str = "") -> Excerpt:
    """Of a long text, the part that has the most words of `about` is quoted."""
    match parse_ref(written):
        case SessionRef(number=int(number)) as ref:
            with open_history(env) as history:
                return _from_history(history, history.session(ref), number, about)
        case RunRef() as ref:
            return _from_attempt(env, ref)
        case _:
            raise UsageError(
                f"--from takes session:ID@N or run:ID/ATTEMPT, and {written} is neither.",
                hint="`afore search` and `afore show session:ID` print the refs of events.",
            )


def shareable(history: History, session: Session, text: str) -> str:
    """`text` masked, with paths from the project's root or from `~`."""
    project = history.projects.by_id(session.project) if session.project else None
    for folder in sorted(project.roots if project else (), key=len, reverse=True):
        text = _shortened(text, folder).replace("\0/", "").replace("\0\\", "")
        text = text.replace("\0", ".")
    text = _shortened(text, str(history.env.home)).replace("\0", "~")
    return mask(without_controls(_ANY_HOME.sub("~", text)))


def evidence_section(quotes: Iterable[Quote], speaker: str) -> str:
    """Quotations as a record holds them, for a reviewer who lacks that history."""
    blocks = (f"{_block_quote(quote.text)}\n\n{_source(speaker, quote)}" for quote in quotes)
    return "\n\n".join([_HEADING, *blocks])


def lesson(
    history: History, session: Session, episode: EpisodeBrief, quotes: Iterable[Quote]
) -> tuple[str, str]:
    """A record's title and text: the error, the fix and the verification."""
    # Before anything is cut to length, as half a path could no longer be recognised.
    shared = partial(shareable, history, session)
    fixes = tuple(
        replace(
            fix, command=fix.command and shared(fix.command), diff=fix.diff and shared(fix.diff)
        )
        for fix in episode.fixes
    )
    episode = replace(
        episode, command=shared(episode.command), error=shared(episode.error), fixes=fixes
    )
    return _lesson_title(episode), shared(_lesson_text(episode, quotes))


def _from_attempt(env: Environment, ref: RunRef) -> Excerpt:
    run = sound(Runs(env).named(ref.id))
    if ref.attempt is None:
        raise UsageError(
            f"{ref} is a whole run, and a record is made from one attempt.",
            hint=f"`afore show run:{run.id}` lists them. Write run:{run.id}/ATTEMPT.",
        )
    attempt = attempt_in(run, ref.attempt)
    if run.finished_at is None or (result := attempt.evaluation) is None:
        raise AforeError(
            f"run:{run.id} is not finished, so what a record cites could still change.",
            hint=f"afore run finish {run.id}",
        )
    # The bare proposal would read as advice to do what failed.
    title = clip(("" if result.correct else "Failed: ") + attempt.proposal, _LONGEST_ATTEMPT_TITLE)
    kind = Kind.REJECTED if result.outcome is AttemptOutcome.FAILURE else Kind.LESSON
    cited, body = str(RunRef(run.id, attempt.id)), _attempt_text(run, attempt, result)
    return Excerpt(ref=cited, title=title, body=body, kind=kind, evidence=(cited,))


def _attempt_text(run: Run, attempt: Attempt, result: Evaluation) -> str:
    score = "" if result.score is None else f", with a score of {figure(result.score)}"
    is_best = best_of(run.attempts, run.goal) == attempt and len(run.attempts) > 1
    rank = f", the best of {len(run.attempts)} attempts" if is_best else ""
    verdict = "It was correct" if result.correct else "It failed"
    facts = {
        "Outcome": ", ".join(filter(None, (result.outcome, result.ending))),
        "Evaluator": f"{run.evaluator} ({run.goal})",
        "Cost": figure(result.cost),
        "Duration": f"{figure(result.duration_ms / 1000)} s",
        "Artifact": attempt.artifact,
        "Diagnostics": result.diagnostics_ref,
    }
    output = (f"    {line}" for line in (result.diagnostics or "").splitlines())
    proposal = " ".join(attempt.proposal.split()).rstrip(".")
    blocks = (
        f'Tried for "{clip(run.task, 200)}": {proposal}. {verdict}{score}{rank}.',
        "\n".join(f"- {name}: {clip(fact, 300)}" for name, fact in facts.items() if fact),
        "The evaluator's output ended:" if result.diagnostics else "",
        "\n".join(output),
    )
    return "\n\n".join(filter(None, blocks))


def _shortened(text: str, folder: str) -> str:
    """With a NUL, which no stored text holds, in place of the folder."""
    if len(folder) < 2 or folder not in text:
        return text
    return re.sub(rf"(?<![\w.]){re.escape(folder)}(?![\w-]|\.\w)", "\0", text)


def _lesson_text(episode: EpisodeBrief, quotes: Iterable[Quote]) -> str:
    command = _code(clip(episode.command, 100))
    changes = [_change(fix) for fix in episode.fixes]
    if episode.more_fixes:
        changes.append(counted(episode.more_fixes, "more change"))
    done = ", ".join(dict.fromkeys(changes))
    if episode.ending is Ending.CORRECTED:
        outcome = f"It worked as {done}."
    elif not episode.command:
        outcome = f"It was answered with {done}."
    elif episode.verified:
        outcome = f"It passed after {done}." if done else "It passed again, and no fix was seen."
    else:
        outcome = f"It was not seen to pass after {done}." if done else "No fix was seen."
    opening = f"{command} failed with" if episode.command else "The user reported"
    blocks = [f"{opening} {_code(clip(episode.error, 160))}. {outcome}"]
    if diffs := [_diff(fix.diff) for fix in episode.fixes if fix.diff]:
        blocks += ["## Fix" if episode.verified else "## Tried", *diffs]
    blocks.append(evidence_section(quotes, "failed output" if episode.command else "the user"))
    if episode.ending:
        blocks.append(f"**Verified:** {episode.ending.words}, `{episode.verification}`")
    return "\n\n".join(blocks)


def _lesson_title(episode: EpisodeBrief) -> str:
    return clip(episode.error, 120) or f"{clip(episode.command, 100)} fails"


def _source(speaker: str, quote: Quote) -> str:
    return f"**Source:** {speaker}, {quote.agent}, {quote.date}, `{quote.ref}`"


def _block_quote(text: str) -> str:
    # An HTML comment would hide part of the proof from the reviewer.
    return "\n".join(f"> {line}".rstrip() for line in text.replace("<!--", "<\\!--").split("\n"))


def _change(fix: Fix) -> str:
    if fix.command:
        return _code(clip(fix.command, 100))
    return f"a change to {', '.join(map(_code, fix.paths))}"


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def _diff(diff: str) -> str:
    lines = [line[:_DIFF_WIDTH] for line in diff.split("\n")]
    if len(lines) > _DIFF_LINES:
        lines[_DIFF_LINES:] = ["…"]
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}diff\n{text}\n{fence}"


def _from_history(history: History, session: Session, number: int, about: str) -> Excerpt:
    event = history.event(session, number)
    episode = history.episode_around(session, number)
    if episode and any(number in (part.call, part.failure) for part in episode.rounds):
        return _from_episode(history, session, episode)
    return _from_event(history, session, event, about)


def _from_episode(history: History, session: Session, episode: Episode) -> Excerpt:
    brief = EpisodeReader(history, session).brief(episode)
    quote = Quote(brief.ref, brief.error or "(no output)", brief.agent, brief.date)
    title, body = lesson(history, session, brief, [quote])
    return Excerpt(
        ref=brief.ref,
        title=title,
        body=body,
        kind=Kind.LESSON,
        evidence=tuple(filter(None, (brief.ref, brief.verification))),
    )


def _from_event(history: History, session: Session, event: StoredEvent, about: str) -> Excerpt:
    ref = session.ref(event.number)
    text = shareable(history, session, without_recalled(history.text(event))).strip()
    if not text:
        raise AforeError(f"{ref} holds no text, or only what afore itself recalled.")
    is_users_rule = event.kind is EventKind.PROMPT and session.relation is not Relation.SUBAGENT
    rules = [said for said in statements_in(text) if said.is_plain] if is_users_rule else []
    rule = max(rules, key=lambda said: len(terms(said.text) & terms(about)), default=None)
    if (
        rule
        and about
        and len(terms(rule.text) & terms(about)) * 2 < len(terms(text) & terms(about))
    ):
        rule = None
    words = rule.text if rule else _passage(text, about)
    is_own = is_users_rule and (rule is not None or _is_typed(words, text))
    quote = Quote(ref, words, session.agent, history.env.local_time(event.time).date())
    speaker = "the user" if is_own else "pasted text" if is_users_rule else _speaker(event)
    return Excerpt(
        ref=ref,
        title=clip(headline(words), _LONGEST_TITLE),
        body=evidence_section([quote], speaker),
        kind=kind_to_record(rule.kind, [rule_terms(rule.text)]) if rule else None,
        evidence=(ref,),
        users_words=words if is_own else None,
    )


def _passage(text: str, about: str) -> str:
    """A short text whole; of a longer one, some whole sentences or lines."""
    if len(text) <= _LONGEST_QUOTE:
        return text
    spans = [
        (line.start() + start, line.start() + len(line[0][:end].rstrip()))
        for line in re.finditer(r"\S.*", text)
        for start, end in sentence_spans(line[0])
    ]
    wanted = terms(about)
    first, _ = max(spans, key=lambda span: len(terms(text[slice(*span)]) & wanted))
    ends = [end for _, end in spans if first < end <= first + _LONGEST_QUOTE]
    return text[first : ends[-1]] if ends else clip(text[first:], _LONGEST_QUOTE)


def _is_typed(words: str, prompt: str) -> bool:
    return terms(words) <= terms(" ".join(sentence.own for sentence in own_sentences(prompt)))


def _speaker(event: StoredEvent) -> str:
    names = {EventKind.PROMPT: "a subagent's task", EventKind.OUTPUT: "tool output"}
    return names.get(event.kind, f"the agent's {event.kind}")
