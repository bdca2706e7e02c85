"""Recoveries become lessons: an error that recurs across runs, with a change that was seen to fix it."""

import re
from typing import TYPE_CHECKING

from hardwon.capture.vouching import OF_A_TOOL, Vouched
from hardwon.core import paths
from hardwon.core.lesson import Lesson, Trigger
from hardwon.matching.actions import effect_of_line
from hardwon.matching.mistakes import EARLIER_CD, HOOK, PATH, RULE, is_unknown_option, missing_name, title
from hardwon.matching.output import head_and_tail
from hardwon.matching.signatures import GAP, contains, signature
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.mistakes import OF_A_FORM, UNFIXED, Recovery
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip, code_span, fingerprint

if TYPE_CHECKING:
    from hardwon.capture.witness import Witness
    from hardwon.recovery.fix import Fix

_MAX_FIXES = 5  # lessons for one mistake
_MAX_WORDINGS = 4
_LONGEST_STEP = 100  # some providers put kilobytes of signature in a call's id, and PostgreSQL cannot index that


def observe(
    workspace: Workspace, state: RunState, output: str, root: str, keeps_calls: bool, witness: "Witness | None"
) -> list[str]:
    """Note a failure, or the recovery from earlier ones. Returns the mistakes of which more is now known.

    `root` is the project's, as the run knew it. Without `keeps_calls`, the failures can never make a trap.
    A run that serves a customer has a `witness`.
    """
    record = state.records[-1]
    oldest = record.number - workspace.settings.horizon
    unresolved = state.mining.unresolved = {n: at for n, at in state.mining.unresolved.items() if at[-1] >= oldest}
    if not record.failed:
        return [each for each in list(unresolved) if _recovered(workspace, state, each, output, root, witness)]
    from hardwon.capture import sightings

    step = record.call or f"{state.agent}#{record.number}"
    if len(step) > _LONGEST_STEP:
        step = f"{step[:_LONGEST_STEP]}{fingerprint(step):x}"
    found = sightings.of(state, record._replace(error=witness.error(record)) if witness else record, output, root)
    for mistake, error, call in found:
        if witness:
            call = witness.command(call) if record.command else call
            testimony = witness.testimony([record], title(mistake, error), error, witness.call(record))
            workspace.mistakes.add_testimony(mistake, state.run, UNFIXED, testimony)
        call = call if record.command else call + OF_A_TOOL
        workspace.mistakes.add_failure(mistake, state.run, step, error, call if keeps_calls else "")
        if not mistake.startswith((RULE, PATH)):  # what fixes those is another edit, or another path
            unresolved.setdefault(mistake, []).append(record.number)
    return [each.mistake for each in found]


def admit(workspace: Workspace, mistake: str) -> list[Lesson]:
    """File each fix that has earned it, once, and keep the occurrences up to date. Returns the new lessons.

    A fix has earned it when it worked in two runs or, if no other has, when the error itself points at it. So a
    recovery from one run is offered at the very moment that a second run hits the same error.
    """
    table = workspace.mistakes
    worked = table.fixes(mistake)
    if not worked or not table.has_recurred(mistake):
        return []
    filed = table.lessons(mistake).keys() - {UNFIXED}
    vouched = Vouched(workspace, mistake)
    earned = [fix for fix, runs in worked.items() if runs > 1][:_MAX_FIXES]
    if not earned and not filed:
        earned = [fix for fix, recoveries in vouched.recoveries.items() if recoveries[0].direct][:1]
    due = [] if workspace.settings.frozen else [fix for fix in earned if fix not in filed]
    due = [fix for fix in due if fix in vouched.recoveries and vouched.can_be_named]
    results = [file(workspace, mistake, fix, draft(mistake, vouched.recoveries[fix], vouched.errors)) for fix in due]
    for fix in (fix for fix in earned if fix.startswith(OF_A_FORM) and not workspace.settings.frozen):
        from hardwon.capture import form_checks

        form_checks.update(workspace, mistake, fix, table.lessons(mistake).get(fix, ""))
    count_occurrences(workspace, mistake)
    return [lesson for lesson, is_new in results if is_new]


def count_occurrences(workspace: Workspace, mistake: str) -> None:
    for id in workspace.mistakes.lessons(mistake).values():
        for run in workspace.mistakes.uncounted_runs(mistake, id):
            workspace.occurrences.add(id, run)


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
        lessons.save(lesson, "verified after a repair" if also else f"mined from {'recoveries' if fix else 'failures'}")
    workspace.mistakes.link(mistake, fix, lesson.id)
    return lesson, not known


def is_a_fix(lesson: Lesson) -> bool:
    """Whether a mined lesson is of a recovery, and not only of a mistake."""
    return any(trigger.kind in ("error", "diagnosis") for trigger in lesson.when)


def announce(workspace: Workspace, run: str, lesson: Lesson, remedy: str = "") -> None:
    """Tell the person of a lesson learned in a live run, and have the model word it if there is one."""
    is_fix = is_a_fix(lesson)
    source = "a recovery" if is_fix else "a mistake that keeps coming back"
    notice = f'hardwon learned lesson {lesson.id} from {source}: "{clip(lesson.rule, 140)}"'
    workspace.runs.add_notice(run, " ".join(filter(None, [notice, remedy, f"Undo: hardwon retire {lesson.id}"])))
    if workspace.model and is_fix:
        from hardwon.capture.rewording import request

        request(workspace, run, lesson)


def _recovered(
    workspace: Workspace, state: RunState, mistake: str, output: str, root: str, witness: "Witness | None"
) -> bool:
    """Note the last call as the recovery from this mistake, if it is one. Returns whether a fix was found."""
    failures = state.mining.unresolved[mistake]
    success = state.records[-1]
    failure, *between = (record for record in state.records[:-1] if record.number >= failures[-1])
    if not success.worked or (_looks_around(success) and not _looks_around(failure)):
        return False  # neither a result that proves nothing nor looking around is a recovery
    if _looks_around(success) and not output.strip() and not is_unknown_option(failure.error):
        return False  # it may have looked in the wrong place, and only been told so no more
    from hardwon.recovery.explain import explain

    reached, fix = explain(failure, between, success)
    if reached and contains(signature(head_and_tail(output)), signature(failure.error)):
        return False  # the error is still there, whatever the exit status says
    if reached:
        del state.mining.unresolved[mistake]
    if reached and not fix and not mistake.startswith((HOOK, EARLIER_CD)) and not missing_name(failure.error):
        workspace.mistakes.discount(mistake, state.run)  # an edit or a second try ended it, as in any work
    errors = [each.error for each in workspace.mistakes.latest(mistake) if each.run == state.run] if fix else []
    if not fix or not errors:
        return False
    fix = _from_the_root(fix, root)
    if witness:
        fix = witness.fix(fix, failure)
        testimony = witness.testimony([failure, *between, success], fix.advice, fix.failed, fix.worked)
        workspace.mistakes.add_testimony(mistake, state.run, fix.key, testimony)
    calls = clip(fix.failed, 300), clip(fix.worked, 300)
    recovery = Recovery(fix.key, fix.advice, fix.direct, errors[0], *calls, run_first=clip(fix.run_first, 300))
    detour = success.number - failures[0] - len(failures)  # the calls in between that were not the failure again
    workspace.mistakes.add_recovery(mistake, state.run, recovery, detour, fix.form)
    return True


def _from_the_root(fix: "Fix", root: str) -> "Fix":
    """Name a fix's folder from the root, since the next run may be in another worktree."""
    from hardwon.recovery.sentences import FROM_THE_ROOT

    folder = fix.key.removeprefix("in ")
    if folder == fix.key or not root or not paths.is_absolute(folder):
        return fix
    inside = "." if paths.below(root, folder) else paths.below(folder, root)
    if not inside:
        return fix
    where = FROM_THE_ROOT if inside == "." else f"in {code_span(inside)}"
    return fix._replace(key=f"in {inside}", advice=f"run it {where}")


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
    is_a_tools = re.fullmatch(r"[^\s(]+\(.*\)", example.failed)
    rule = sentences.for_error(named, example.advice, worked)
    return sanitize_lesson(
        Lesson(
            rule,
            category="pattern",
            topic=clip(title(mistake, seen[0]), 60),
            mistake=f"{code_span(clip(example.failed, 120))} failed with {code_span(example.error)}.",
            when=tuple(Trigger("error", _unwrapped(error) if is_a_tools else error) for error in seen),
            origin="recovery",
            reviewed=False,
        )
    )


def _unwrapped(error: str) -> str:
    """An application logs a tool's exception as `Error: …` or `{"error": "…"}`. Live, it has only the message."""
    found = re.fullmatch(r'(?i)error: (.+)|\{"error": ?"([^"\\]+)"\}', error)
    message = (found[1] or found[2]).rstrip(f" :.{GAP}") if found else ""
    return message if len(signature(message)) > 2 else error  # a shorter one could be about anything
