"""The doctor's findings and the scores of `eval`, as text."""

from collections.abc import Iterator, Sequence

from afore.base.strings import clip, counted
from afore.health.doctor import DoctorReport
from afore.health.evaluation import (
    CUTS,
    DEPTH,
    Answer,
    Comparison,
    EvalReport,
    GatheredQuestions,
    Outcome,
    Scores,
)
from afore.health.findings import Finding, Level
from afore.history.checkup import AgentHealth
from afore.regrouping import Regrouping
from afore.render.style import Style

_LOOKS = {Level.OK: "green", Level.NOTE: "yellow", Level.PROBLEM: "red"}
_SHOWN_SKIPS = 3
_REGROUPED = {
    "part": ("Parted into:", "Would part into:"),
    "join": ("Joined as:", "Would join as:"),
    "claim": ("The record is now in:", "The record would be in:"),
}


def render_doctor(health: DoctorReport, style: Style) -> str:
    problems = sum(finding.level is Level.PROBLEM for finding in health.findings)
    blocks = [
        [style.paint(repair) for repair in health.repairs],
        list(_agents(health.agents, style)),
        [line for finding in health.findings for line in _finding(finding, style)],
        [f"{counted(problems, 'problem')}." if problems else "No problems."],
    ]
    return style.fold("\n\n".join("\n".join(block) for block in blocks if block))


def render_regrouping(result: Regrouping, style: Style) -> str:
    done, planned = _REGROUPED[result.action]
    lines = [planned if result.dry_run else done]
    is_unshared = result.dry_run and result.action == "part"
    for each in result.projects:
        records = counted(len(each.personal_records), "personal record")
        held = f"{counted(each.sessions, 'session')} and {records}"
        name = f"{style.paint(each.name, 'bold')} ({each.id})"
        if not each.undecided:
            lines.append(f"  {name}" if is_unshared else f"  {name}: {held}")
            lines += [f"    {style.paint(folder, 'dim')}" for folder in each.folders]
        elif is_unshared:
            lines.append(f"Of {held}, each would go to the side that it is shown to belong to.")
        elif each.sessions or each.personal_records:
            lines.append(f"Undecided: {held}. `afore doctor` says how to decide.")
    return "\n".join(lines)


def _agents(agents: Sequence[AgentHealth], style: Style) -> Iterator[str]:
    """Where it looked in vain matters when it found nothing at all."""
    found = list(filter(has_history, agents))
    for agent in found or agents:
        yield from _agent(agent, style)
    if found and (others := [agent.title for agent in agents if not has_history(agent)]):
        yield style.paint(f"No history of {', '.join(others)}. --json says where it looked.", "dim")


def _agent(agent: AgentHealth, style: Style) -> Iterator[str]:
    title = style.paint(agent.title, "bold")
    places = ", ".join(map(str, agent.looked_in)) or "no folder"
    if not has_history(agent):
        yield f"{title}: {style.paint(f'nothing in {places}', 'dim')}"
        return
    yield f"{title}: {counted(agent.sessions, 'session')}"
    yield from (f"  {style.paint(line)}" for line in agent_lines(agent))


def has_history(agent: AgentHealth) -> bool:
    return bool(agent.files_found or agent.files_read or agent.sessions)


def agent_lines(agent: AgentHealth) -> list[str]:
    """What was found, read and skipped. Each skipped line is indented under their count."""
    places = ", ".join(map(str, agent.looked_in)) or "no folder"
    unknown = ", ".join(f"{kind} ({count:,})" for kind, count in agent.unrecognised.items())
    lines = [
        f"looked in {places}: {counted(agent.files_found, 'file')}, {agent.files_unread:,} unread",
        # A database or a JSON document is not read by lines.
        f"read {counted(agent.files_read, 'file')}"
        + (f" and {counted(agent.lines_read, 'line')}" if agent.lines_read else ""),
        f"skipped {counted(agent.files_skipped, 'file')}, {counted(agent.lines_skipped, 'line')}",
        *(
            f"  {skip.path}{f':{skip.line}' if skip.line else ''}: {skip.reason}"
            for skip in agent.skipped[:_SHOWN_SKIPS]
        ),
        unknown and f"unrecognised, kept but not searched: {unknown}",
        agent.retention and f"retention: {agent.retention}",
    ]
    return [line for line in lines if line]


def _finding(finding: Finding, style: Style) -> Iterator[str]:
    level = style.paint(f"{finding.level:8}", _LOOKS[finding.level])
    yield f"{level}{finding.area}: {style.paint(finding.message)}"
    if finding.remedy:
        yield style.wrap(style.paint(finding.remedy), 8)


def render_evaluation(result: EvalReport, style: Style) -> str:
    where = "with history" if result.personal else "in the repository"
    questions = counted(len(result.questions), "question")
    lines = [style.details(questions, f"{counted(result.records, 'record')} {where}")]
    lines += _scores(result.scores, style)
    lines += [line for each in result.questions for line in _trouble(each, style)]
    lines += _comparison(result.comparison, style) if result.comparison else []
    if result.saved:
        verb = "Would save" if result.dry_run else "Saved"
        lines.append(f"{verb} {style.paint(str(result.saved), 'cyan')}, to be committed.")
    return "\n".join([*lines, *(style.paint(f"Failed: {each}", "red") for each in result.failures)])


def render_gathered(result: GatheredQuestions, style: Style) -> str:
    left_out = style.details(
        result.known and f"{result.known:,} already in the file",
        result.masked and f"{result.masked:,} left out for a masked word",
    )
    if not result.added:
        return f"No missed query to add. {left_out}".rstrip()
    added = counted(len(result.added), "missed query", "missed queries")
    path = style.paint(str(result.file), "cyan")
    advice = (
        "They will go into git with the file, so read them first. None is scored until its"
        ' "expect" lists the records that answer it, or is [] for "nothing should".'
    )
    lines = [f"{'Would add' if result.dry_run else 'Added'} {added} to {path}"]
    lines += [f"  {style.paint(query)}" for query in result.added]
    return "\n".join(filter(None, [*lines, left_out, style.wrap(advice)]))


def _scores(scores: Scores, style: Style) -> list[str]:
    rows, among = [], scores.answerable
    for k, rate in scores.recall.items():
        if rate is not None:
            rows.append([f"recall@{k}", f"{rate:.2f}", f"{round(rate * among):,} of {among:,}"])
    if scores.mrr is not None:
        rows.append(["MRR", f"{scores.mrr:.2f}", f"over {counted(among, 'question')}"])
    if none := scores.unanswerable:
        facts = f"{scores.false_hits:,} of {none:,} that should find nothing"
        rows.append(["false hits", f"{scores.false_hits / none:.2f}", facts])
    unscored = [f'{scores.unlabelled:,} with no "expect"'] if scores.unlabelled else []
    if scores.skipped:
        unscored.append(f"{scores.skipped:,} that only --personal can answer")
    lines = [style.table(rows)] if rows else []
    if unscored:
        lines.append(f"Not scored: {', '.join(unscored)}.")
    return lines


def _trouble(answer: Answer, style: Style) -> Iterator[str]:
    is_low = (answer.rank or 0) > CUTS[-1]
    if is_low or answer.unknown or answer.outcome in (Outcome.MISSED, Outcome.FALSE_HIT):
        label = style.paint(_result(answer.rank or answer.outcome).capitalize(), "yellow")
        yield f"{label}, line {answer.line}: {style.paint(clip(answer.q, 200))}"
        facts = style.details(
            answer.expect and f"expects {', '.join(answer.expect)}",
            answer.unknown and f"no record is called {', '.join(answer.unknown)}",
            f"first hit {answer.top}" if answer.top else "no hit",
        )
        yield style.wrap(facts, 2)


def _comparison(comparison: Comparison, style: Style) -> Iterator[str]:
    moved = f"{len(comparison.fell):,} fell and {len(comparison.rose):,} rose"
    others = f", {comparison.new:,} new" if comparison.new else ""
    if comparison.gone:
        others += f", {comparison.gone:,} no longer scored"
    yield f"Against {comparison.name}: of {comparison.compared:,}, {moved}{others}."
    for move in comparison.fell:
        change = style.paint(f"{_result(move.before)}, now {_result(move.now)}:", "red")
        yield f"  {change} {style.paint(clip(move.q, 200))}"


def _result(result: int | str) -> str:
    names: dict[object, str] = {
        Outcome.MISSED: f"not in the first {DEPTH}",
        Outcome.SILENT: "no good hit",
        Outcome.FALSE_HIT: "false hit",
    }
    return names.get(result, f"rank {result}")
