"""Puts a comparison's checks in `review`, and backtests every hypothesis on the runs that are new to it."""

from hardwon.adoption.contrast.attempts import Attempt, Blind
from hardwon.adoption.contrast.comparison import Comparison
from hardwon.core.lesson import Lesson
from hardwon.recordings.backtest import backtest
from hardwon.store.giving_way import in_turns
from hardwon.store.hypotheses import Cell, Hypothesis, HypothesisTable
from hardwon.store.workspace import Workspace
from hardwon.transcripts.reading import Reading

_PROPOSED = "proposed by the model, from a failed and a successful attempt"


def keep(work: Comparison) -> list[str]:
    """File the checks that are new, and return their ids. Call inside a transaction, and then save the work."""
    lessons = work.workspace.lessons
    lessons.lock()
    known = set(map(_terms, lessons.every()))
    filed = []
    for proposal in (each for each in work.proposals() if not each.decision):
        proposal.decision = "skipped"
        lesson = work.lesson_of(proposal)
        if not lesson.is_check or _terms(lesson) in known or lessons.by_rule(lesson.rule):
            continue
        known.add(_terms(lesson))
        proposal.lesson = lessons.new_id(lesson.rule)
        lesson = lesson._replace(id=proposal.lesson, origin="agent", mistake=proposal.terms.reason)
        lessons.save(lesson._replace(status="candidate", reviewed=False), _PROPOSED)
        work.workspace.occurrences.add(lesson.id, work.pair_of(proposal).failed.run)
        filed.append(proposal)
    for proposal in filed:
        HypothesisTable(work.workspace.database).add(Hypothesis(proposal.lesson, len(filed), frozenset(proposal.seen)))
    return [proposal.lesson for proposal in filed]


def _terms(lesson: Lesson) -> tuple[object, ...]:
    return frozenset(lesson.when), frozenset(lesson.only), frozenset(lesson.unless)


def in_play(workspace: Workspace) -> list[Lesson]:
    """List the hypotheses that wait in `review`, or that a person has accepted."""
    lessons = workspace.lessons.by_ids(list(HypothesisTable(workspace.database).every()))
    return [each for each in lessons if each.status in ("candidate", "active")]


def test(workspace: Workspace, attempts: list[Attempt], reading: Reading) -> None:
    """The store is open only to read what is due and to write the results."""
    table = HypothesisTable(workspace.database)
    due: dict[Lesson, list[Attempt]] = {}
    with workspace.database.session():
        hypotheses = table.every()
        for lesson in in_play(workspace):
            seen, counted = hypotheses[lesson.id].seen, table.results(lesson)
            if new := [each for each in attempts if each.task not in seen and counted.get(each.run) != each.failed]:
                due[lesson] = new
    if not due:
        return
    keys = {attempt.run for new in due.values() for attempt in new}
    tested = backtest(workspace, list(due), Blind(reading, keys))
    fired = {(each.id, hit.run) for each in tested for hit in each.hits}
    rows = (
        (lesson, each.run, Cell(each.task, each.failed, (lesson.id, each.run) in fired))
        for lesson, new in due.items()
        for each in new
    )
    in_turns(workspace.database, rows, lambda row: table.add_run(*row))
