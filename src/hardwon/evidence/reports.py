"""Outcomes that come from outside a run's own calls: its result, a test report, or somebody's verdict."""

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.evidence import attribution, retention, scores
from hardwon.evidence.strength import context_of, sketch_of
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import hits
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
    is_kept = source == "report" and workspace.evidence.is_kept(lesson.id, lesson.edition)
    if is_kept and not workspace.evidence.dismissed_at(lesson.id):
        workspace.evidence.dismiss(lesson.id)  # it is not known when it was kept, only that this verdict is later
    outcome = Outcome(lesson.id, key, verdict, source, where + sketch_of(workspace, lesson, context))
    return [outcome] if workspace.evidence.add_outcome(outcome) else []


def run_result(workspace: Workspace, run: str, score: float, about: str = "") -> list[Outcome]:
    """Record how a run ended, for the lessons that fired on what is behind that. Returns the outcomes that changed.

    That is what `about` says, or else the call that was left failing, or else the work that the run did.
    """
    state = workspace.runs.load(run, "", workspace.settings.calls_kept)
    success, root = score >= scores.PASS_MARK, workspace.project.root
    failure = None if success or about else _unresolved_failure(state.records)
    behind = attribution.of_text(about, root) if about else failure and attribution.of_record(failure, root)
    is_meant = failure is not None and state.wants_failure and bool(failure.tests)
    is_outage = not success and attribution.is_an_outage(about)
    workspace.evidence.set_result(run, scores.as_success(score, run))
    shown = _shown(workspace, run)
    changed = []
    for trial, lesson, standing in shown:
        is_seen = standing.source == "recovery" and standing.verdict != "unknown"
        if standing.verdict == "ignored" or is_meant or (is_seen and (success or standing.verdict == "misled")):
            continue  # the run's own calls say more about this lesson than its result does
        if behind:
            was_blamed = bool(failure) and standing.verdict == "misled"
            counts = was_blamed or attribution.fires_on(lesson, behind, state.records)
        else:
            # A run that made no call has only its task behind its result.
            is_only_cause = len(shown) == 1 and trial.kind == "prompt" and state.seen_at and not state.actions
            # What was seen to work is not blamed for a failure that nothing explains.
            has_worked = is_seen or (standing.verdict, standing.source) == ("unknown", "result")
            counts = bool(trial.followed or is_only_cause) and (success or not has_worked)
        if counts and not is_outage:
            changed += _record(workspace, trial, "helped" if success else "misled")
        elif standing.verdict == "helped" and not success:
            changed += _record(workspace, trial, "unknown")  # a run that failed is to no lesson's credit
        elif (standing.verdict, standing.source) == ("misled", "result") and success and not behind:
            changed += _record(workspace, trial, "unknown")  # the failure that it was blamed for is taken back
    retention.review_run(workspace, run)
    return changed


def late_result(workspace: Workspace, run: str, score: float, about: str) -> list[Outcome]:
    """Record the result of a run that is over, after checking that there was such a run."""
    _require_run(workspace, run)
    return run_result(workspace, run, score, about)


def test_report(workspace: Workspace, path: str, run: str) -> list[Outcome]:
    """Record a JUnit report as a run's result: by default, that of the latest run that was shown a lesson."""
    from hardwon.evidence import junit

    report = junit.read(path)
    if run:
        _require_run(workspace, run)
    else:
        latest = workspace.evidence.last_shown()
        run = workspace.evidence.run_of_report(report.digest, latest.run) if latest else ""
    state = workspace.runs.load(run, "", workspace.settings.calls_kept)
    if report.failed and state.wants_failure:
        return []
    workspace.evidence.set_result(run, not report.failed)
    project = attribution.of_text("", workspace.project.root)
    faults = {each for each in report.failed if not attribution.is_an_outage(each.error)}
    errors = [Situation(error=error, root=project.root, is_past=True) for error in {each.error for each in faults}]
    failed, passed = (
        {
            path
            for text in {f"{each.files} {each.error}" for each in cases}
            for path in attribution.files_named(project, text)
        }
        for cases in (faults, report.passed)
    )
    changed = []
    for trial, lesson, standing in _shown(workspace, run):
        if standing.verdict == "ignored":
            continue
        is_its_error = any(hits(error, lesson, "error") for error in errors)
        if is_its_error or attribution.bears_on(lesson, project, failed, state.records):
            changed += _record(workspace, trial, "misled")
        elif attribution.bears_on(lesson, project, passed, state.records):
            changed += _record(workspace, trial, "helped")
    retention.review_run(workspace, run)
    return changed


def note_correction(workspace: Workspace, run: str, words: str) -> None:
    """Flag the run's lessons that a correction seems to oppose. That is a guess from words, and so no verdict."""
    from hardwon.text.stance import opposed, stance

    said = stance(words[:2_000])
    for _, lesson, _ in _shown(workspace, run):
        if opposed(said, stance(lesson.rule)):
            workspace.evidence.add_doubt(lesson.id, run)


def _require_run(workspace: Workspace, run: str) -> None:
    if not workspace.evidence.trials(run) and not workspace.runs.exists(run):
        raise InvalidInputError(f"No run has the id {run[:60]!r}. `hardwon show ID --json` lists a lesson's runs.")


def _unresolved_failure(records: list[CallRecord]) -> CallRecord | None:
    """Return the last call that failed and, for all that is known, still would."""
    from hardwon.recovery.goals import reaches

    for index, record in reversed(list(enumerate(records))):
        if not record.failed or record.effect == "look" or record.patient:
            continue
        later = records[index + 1 :]
        if not any(
            not each.failed and ((each.tests and record.tests) or reaches(record, later[:between], each))
            for between, each in enumerate(later)
        ):
            return record
    return None


def _shown(workspace: Workspace, run: str) -> list[tuple[Trial, Lesson, Outcome]]:
    """Each trial whose lesson the run was shown, with that lesson and its outcome so far."""
    outcomes = workspace.evidence.outcomes_of(run)
    trials = [trial for trial in workspace.evidence.trials(run) if not trial.withheld]
    # Another worker may have erased a lesson while it was being shown.
    lessons = {lesson.id: lesson for lesson in workspace.lessons.by_ids([trial.lesson for trial in trials])}
    return [
        (each, lessons[each.lesson], outcomes.get(each.lesson) or Outcome(each.lesson, run, "unknown", "check", []))
        for each in trials
        if each.lesson in lessons
    ]


def _record(workspace: Workspace, trial: Trial, verdict: str) -> list[Outcome]:
    outcome = Outcome(trial.lesson, trial.run, verdict, "result", trial.context)
    return [outcome] if workspace.evidence.add_outcome(outcome) else []
