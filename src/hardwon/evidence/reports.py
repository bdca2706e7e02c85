"""Outcomes that come from outside a run's own calls: its result, a test report, a person's correction or verdict."""

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.evidence import retention
from hardwon.evidence.attribution import bears_on, breaks
from hardwon.evidence.strength import context_of, sketch_of
from hardwon.state.call import CallRecord
from hardwon.store.evidence import Outcome, Trial
from hardwon.store.workspace import Workspace
from hardwon.text.words import fingerprint


def explicit(workspace: Workspace, lesson: Lesson, verdict: str, context: str, run: str, source: str) -> list[Outcome]:
    """Record a verdict that somebody gives on a lesson. Returns the outcome, if it changed anything.

    With no run, and no context other than that showing's, it is about the last time that the lesson was shown.
    """
    if run:
        trial = next((trial for trial in workspace.evidence.trials(run) if trial.lesson == lesson.id), None)
    else:
        trial = workspace.evidence.last_shown(lesson.id)
        if trial and context and set(context_of(context)) != {each for each in trial.context if each >= 0}:
            trial = None
    where = context_of(context) if context or not trial else trial.context
    key = run or (trial.run if trial else f"context {fingerprint(str(sorted(where)))}")
    outcome = Outcome(lesson.id, key, verdict, source, where + sketch_of(workspace, lesson, context))
    return [outcome] if workspace.evidence.add_outcome(outcome) else []


def run_result(workspace: Workspace, run: str, success: bool, about: str = "") -> list[Outcome]:
    """Record how a run ended, for the lessons that it was shown. Returns the outcomes that changed.

    Where anything says what a failure was, only the lessons that bear on it are blamed.
    """
    state = workspace.runs.load(run, "", workspace.settings.calls_kept)
    failure = None if success else _unresolved_failure(state.records)
    about = about or (f"{failure.action} {failure.error}" if failure else "")
    harmless = failure is not None and state.wants_failure and bool(failure.tests)
    workspace.evidence.set_result(run, success)
    changed = []
    for trial, lesson, standing in _shown(workspace, run):
        involved = bears_on(lesson, about) if about else trial.kind == "task" or trial.followed
        if involved and standing != "ignored" and not harmless:
            changed += _record(workspace, trial, "helped" if success else _fault(lesson, about), "result")
    retention.review_run(workspace, run)
    return changed


def late_result(workspace: Workspace, run: str, success: bool, about: str) -> list[Outcome]:
    """Record the result of a run that is over, after checking that there was such a run."""
    _require_run(workspace, run)
    return run_result(workspace, run, success, about)


def test_report(workspace: Workspace, path: str, run: str) -> list[Outcome]:
    """Record a JUnit report as a run's result: by default, that of the latest run that was shown a lesson."""
    from hardwon.evidence import junit

    report = junit.read(path)
    if run:
        _require_run(workspace, run)
    else:
        latest = workspace.evidence.last_shown()
        run = workspace.evidence.run_of_report(report.digest, latest.run) if latest else ""
    if report.failed and workspace.runs.load(run, "").wants_failure:
        return []
    workspace.evidence.set_result(run, not report.failed)
    changed = []
    for trial, lesson, standing in _shown(workspace, run):
        if standing == "ignored":
            continue
        if failed := next((case for case in report.failed if bears_on(lesson, case)), ""):
            changed += _record(workspace, trial, _fault(lesson, failed), "result")
        elif any(bears_on(lesson, case) for case in report.passed) or (trial.followed and not report.failed):
            changed += _record(workspace, trial, "helped", "result")
    retention.review_run(workspace, run)
    return changed


def note_correction(workspace: Workspace, run: str, words: str) -> None:
    """Record what a person's correction says about the lessons that the run was shown.

    One who says the lesson again has seen it ignored. One who says the opposite has seen it mislead.
    """
    from hardwon.text.stance import opposed, stance, supports

    for trial, lesson, _ in _shown(workspace, run):
        if bears_on(lesson, words):
            said, rule = stance(words[:2_000]), stance(lesson.rule)
            if opposed(said, rule):
                _record(workspace, trial, "misled", "correction")
            elif supports(said, rule):
                _record(workspace, trial, "ignored", "correction")


def _require_run(workspace: Workspace, run: str) -> None:
    if not workspace.evidence.trials(run) and not workspace.runs.exists(run):
        raise InvalidInputError(f"No run has the id {run[:60]!r}. `hardwon show ID --json` lists a lesson's runs.")


def _unresolved_failure(records: list[CallRecord]) -> CallRecord | None:
    """Return the last call that failed and, for all that is known, still would."""
    worked: set[int | str] = set()
    for record in reversed(records):
        goals = {record.action_id, "tests" if record.tests else record.action_id}
        if not record.failed:
            worked |= goals
        elif record.effect != "look" and not record.patient and not goals & worked:
            return record
    return None


def _fault(lesson: Lesson, failure: str) -> str:
    return "ignored" if breaks(lesson, failure) else "misled"


def _shown(workspace: Workspace, run: str) -> list[tuple[Trial, Lesson, str]]:
    """Each trial whose lesson the run was shown, with that lesson and its verdict so far."""
    verdicts = workspace.evidence.verdicts(run)
    trials = [trial for trial in workspace.evidence.trials(run) if not trial.withheld]
    # Another worker may have erased a lesson while it was being shown.
    lessons = {lesson.id: lesson for lesson in workspace.lessons.by_ids([trial.lesson for trial in trials])}
    return [(each, lessons[each.lesson], verdicts.get(each.lesson, "")) for each in trials if each.lesson in lessons]


def _record(workspace: Workspace, trial: Trial, verdict: str, source: str) -> list[Outcome]:
    outcome = Outcome(trial.lesson, trial.run, verdict, source, trial.context)
    return [outcome] if workspace.evidence.add_outcome(outcome) else []
