"""A hypothesis is borne out only by what it was not made from: a holdout, a replay, or other tasks' recorded runs."""

from collections.abc import Iterable

from hardwon.core.hypothesis import Standing
from hardwon.core.lesson import Lesson
from hardwon.evidence import association, retention, variants
from hardwon.store.hypotheses import Hypothesis, HypothesisTable
from hardwon.store.workspace import Workspace
from hardwon.text.words import counted

_LEADS = {
    "open": "a hypothesis, not yet borne out",
    "borne out": "a hypothesis that is borne out",
    "contradicted": "a hypothesis that is contradicted",
}


def marked(workspace: Workspace, lessons: Iterable[Lesson]) -> list[Lesson]:
    """Give those that are hypotheses their standing, and its summary as `why`."""
    known = HypothesisTable(workspace.database).every()
    found = []
    for lesson in lessons:
        standing = _standing(workspace, lesson, known[lesson.id]) if lesson.id in known else None
        found.append(lesson._replace(hypothesis=standing, why=standing.summary) if standing else lesson)
    return found


def _standing(workspace: Workspace, lesson: Lesson, hypothesis: Hypothesis) -> Standing:
    """A holdout or a replay shows a cause, and so outweighs the backtest."""
    cells = HypothesisTable(workspace.database).cells(lesson)
    verdict, evidence = association.weigh(cells, hypothesis.rivals)
    standing = Standing(
        verdict,
        by="" if verdict == "open" else "backtest",
        tasks=len({cell.task for cell in cells}),
        failed_runs=sum(cell.runs for cell in cells if cell.failed),
        fired_in_failed=sum(cell.runs for cell in cells if cell.failed and cell.fired),
        successful_runs=sum(cell.runs for cell in cells if not cell.failed),
        fired_in_successful=sum(cell.runs for cell in cells if not cell.failed and cell.fired),
        evidence=round(evidence, 2),
        needed=association.DECISIVE * hypothesis.rivals,
        summary="",
    )
    reasons = [_backtest_in_words(standing)]
    quality, reason = retention.finding(workspace, lesson)
    if quality in ("good", "bad"):
        is_by_holdout = variants.verdict(workspace.evidence.tallies(lesson.id, lesson.edition)) in ("helps", "harms")
        standing = standing._replace(
            verdict="borne out" if quality == "good" else "contradicted", by="holdout" if is_by_holdout else "replay"
        )
    return standing._replace(summary=f"{_LEADS[standing.verdict]}: {'; '.join(filter(None, [reason, *reasons]))}")


def _backtest_in_words(standing: Standing) -> str:
    if not standing.tasks:
        return "it has not been backtested on other tasks"
    counts = (
        f"in a backtest on {counted(standing.tasks, 'other task')} it fired in {standing.fired_in_failed:,} of "
        f"{counted(standing.failed_runs, 'failed run')} and {standing.fired_in_successful:,} of "
        f"{counted(standing.successful_runs, 'successful run')}"
    )
    has_fired = standing.fired_in_failed or standing.fired_in_successful
    unsure = ", which does not yet rule out chance" if has_fired else ""
    endings = {"open": unsure, "borne out": ", which is beyond chance"}
    return counts + endings.get(standing.verdict, ", so it does not go with failure")
