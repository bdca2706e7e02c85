"""Recoveries become lessons: an error that recurs across runs, with a change that was seen to fix it."""

from hardwon.core.lesson import Lesson, Trigger
from hardwon.matching.actions import effect_of_line
from hardwon.matching.mistakes import identify, title
from hardwon.matching.output import head_and_tail
from hardwon.matching.signatures import contains, signature
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.mistakes import Recovery
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip, code_span, fingerprint

_MAX_FIXES = 5  # lessons for one mistake
_MAX_WORDINGS = 4
_LONGEST_STEP = 100  # some providers put kilobytes of signature in a call's id, and PostgreSQL cannot index that


def observe(workspace: Workspace, state: RunState, record: CallRecord, output: str) -> list[str]:
    """Note a failure, or the recovery from earlier ones. Returns the mistakes of which more is now known."""
    oldest = record.number - workspace.settings.horizon
    state.mining.unresolved = {name: at for name, at in state.mining.unresolved.items() if at[-1] >= oldest}
    if not record.failed:
        return [mistake for mistake in list(state.mining.unresolved) if _recovered(workspace, state, mistake, output)]
    if not (found := identify(record.error)):
        return []
    step = record.call or f"{state.agent}#{record.number}"
    if len(step) > _LONGEST_STEP:
        step = f"{step[:_LONGEST_STEP]}{fingerprint(step):x}"
    workspace.mistakes.add_failure(found.key, state.run, step, found.error)
    state.mining.unresolved.setdefault(found.key, []).append(record.number)
    return [found.key]


def admit(workspace: Workspace, mistake: str) -> list[Lesson]:
    """File each fix that has earned it, once, and keep the occurrences up to date. Returns the new lessons.

    A fix has earned it when it worked in two runs or, if no other has, when the error itself points at it. So a
    recovery from one run is offered at the very moment that a second run hits the same error.
    """
    table = workspace.mistakes
    worked = table.fixes(mistake)
    if not worked or not table.has_recurred(mistake):
        return []
    filed = table.lessons(mistake)
    earned = [fix for fix, runs in worked.items() if runs > 1][:_MAX_FIXES]
    if not earned and not filed:
        earned = [fix for fix, recoveries in table.recoveries(mistake).items() if recoveries[0].direct][:1]
    due = [] if workspace.settings.frozen else [fix for fix in earned if fix not in filed]
    fixes = table.recoveries(mistake) if due else {}
    results = [file(workspace, mistake, fix, draft(mistake, fixes[fix], table.errors(mistake))) for fix in due]
    for id in table.lessons(mistake).values():
        for run in table.uncounted_runs(mistake, id):
            workspace.lessons.add_occurrence(id, run)
    return [lesson for lesson, is_new in results if is_new]


def file(workspace: Workspace, mistake: str, fix: str, proposed: Lesson, *also: Trigger) -> tuple[Lesson, bool]:
    """File the one lesson for this fix, adding the triggers in `also`. Returns it, and whether it is new."""
    from hardwon.lessonfile.drafts import sanitize_lesson

    lessons = workspace.lessons
    proposed = sanitize_lesson(proposed)
    lessons.lock()
    known = lessons.get(workspace.mistakes.lessons(mistake).get(fix, "")) or lessons.by_rule(proposed.rule)
    lesson = known or proposed._replace(id=lessons.new_id(proposed.rule))
    if not lesson.reviewed:  # once accepted it is the file's, which hooks never write
        lesson = sanitize_lesson(lesson._replace(when=(*lesson.when, *also), tags=(*lesson.tags, *proposed.tags)))
        lessons.save(lesson, "verified after a repair" if also else "mined from recoveries")
    workspace.mistakes.link(mistake, fix, lesson.id)
    return lesson, not known


def announce(workspace: Workspace, run: str, lesson: Lesson) -> None:
    """Tell the person of a lesson learned in a live run, and have the model word it if there is one."""
    notice = f'hardwon learned lesson {lesson.id} from a recovery: "{clip(lesson.rule, 140)}"'
    workspace.runs.add_notice(run, f"{notice} Undo: hardwon retire {lesson.id}")
    if workspace.model:
        from hardwon.capture.rewording import request

        request(workspace, run, lesson)


def _recovered(workspace: Workspace, state: RunState, mistake: str, output: str) -> bool:
    """Note the last call as the recovery from this mistake, if it is one. Returns whether a fix was found."""
    failures = state.mining.unresolved[mistake]
    success = state.records[-1]
    failure, *between = (record for record in state.records[:-1] if record.number >= failures[-1])
    if not success.worked or (_looks_around(success) and not _looks_around(failure)):
        return False  # neither a result that proves nothing nor looking around is a recovery
    from hardwon.recovery.explain import explain

    reached, fix = explain(failure, between, success)
    if reached and contains(signature(head_and_tail(output)), signature(failure.error)):
        return False  # the error is still there, whatever the exit status says
    if reached:
        del state.mining.unresolved[mistake]
    if not fix or not (found := identify(failure.error)):
        return False
    recovery = Recovery(fix.key, fix.advice, fix.direct, found.error, clip(fix.failed, 300), clip(fix.worked, 300))
    detour = success.number - failures[0] - len(failures)  # the calls in between that were not the failure again
    workspace.mistakes.add_recovery(mistake, state.run, recovery, detour)
    return True


def _looks_around(record: CallRecord) -> bool:
    return bool(record.command) and effect_of_line(record.command) == "look"


def draft(mistake: str, recoveries: list[Recovery], errors: list[str]) -> Lesson:
    """The lesson for one fix of a mistake, from the recoveries that used it."""
    from hardwon.lessonfile.drafts import sanitize_lesson
    from hardwon.recovery import sentences

    example = min(recoveries, key=lambda recovery: (len(recovery.worked), recovery.worked))
    seen = [error for error in errors if any(recovery.error == error for recovery in recoveries)][:_MAX_WORDINGS]
    named = seen[:2] if sum(map(len, seen[:2])) <= 80 else seen[:1]
    worked = "" if example.worked == example.failed else example.worked
    rule = sentences.for_error(named, example.advice, worked)
    return sanitize_lesson(
        Lesson(
            rule,
            category="pattern",
            topic=clip(title(mistake, seen[0]), 60),
            mistake=f"{code_span(clip(example.failed, 120))} failed with {code_span(example.error)}.",
            when=tuple(Trigger("error", error) for error in seen),
            origin="recovery",
            reviewed=False,
        )
    )
