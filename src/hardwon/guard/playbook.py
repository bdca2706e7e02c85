"""Lessons for a diagnosis: finding the ones that fit, and admitting a verified recovery as one."""

from typing import TYPE_CHECKING, Any

from hardwon.core.diagnosis import LABELS, Diagnosis
from hardwon.core.lesson import Lesson, Trigger
from hardwon.guard.watch import Watch, since, stuck_call, what_worked
from hardwon.matching.actions import commands_in, main_command
from hardwon.matching.kinds import Event
from hardwon.matching.signatures import GAP, masked, signature
from hardwon.matching.situation import Situation
from hardwon.recall.finder import find
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.mistakes import Recovery
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip, code_span, is_common, terms

if TYPE_CHECKING:
    from hardwon.capture.witness import Witness

_NO_STEPS = "finishing with what was already found"


def retrieve(
    workspace: Workspace, diagnosis: Diagnosis, last: CallRecord | None, skill: str, witness: "Witness | None"
) -> list[Lesson]:
    """The lessons for a diagnosis, the best first, by label and by fit.

    With nothing that fits there are none: another failure's lesson would mislead.
    """
    parts: dict[str, Any] = (
        {"command": last.command, "path": last.path, "tool": last.tool, "error": last.error} if last else {}
    )
    subjects = [diagnosis.subject, *([witness.in_plain_words(last)] if witness and last else [])]
    scores: dict[str, float] = {}
    lessons: dict[str, Lesson] = {}
    searches: list[tuple[Event, str, float]] = [
        ("diagnosis", diagnosis.label, 1),
        ("diagnosis", diagnosis.type, 0.5),
        ("error", "", 1),
        ("action", "", 0.75),
    ]
    for on, name, points in searches:
        situation = Situation(
            diagnosis=name, skill=skill, root=workspace.project.root, context=diagnosis.subject, **parts
        )
        for lesson, trigger, _ in find(workspace, situation, on):
            fit = _fit(diagnosis.subject, lesson)
            # A person's lesson for a label is meant for all of it. A mined one is about its own situation.
            is_mined_for_a_label = on == "diagnosis" and lesson.origin == "recovery"
            if trigger and (not is_mined_for_a_label or any(_is_same_situation(each, lesson) for each in subjects)):
                scores[lesson.id] = scores.get(lesson.id, fit) + points
                lessons.setdefault(lesson.id, lesson)
    return sorted(lessons.values(), key=lambda lesson: (-scores[lesson.id], -lesson.occurrences, lesson.id))


def admit(workspace: Workspace, state: RunState, watch: Watch, witness: "Witness | None") -> Lesson | None:
    """File a verified recovery, or count it for the lesson that it repeats. Returns the lesson if it is new.

    A run that serves a customer has a `witness`.
    """
    from hardwon.capture import mining, withdrawal
    from hardwon.capture.vouching import Vouched
    from hardwon.recovery import sentences
    from hardwon.recovery.safeguards import bypasses

    stuck = stuck_call(state, watch)
    after = since(state, watch)
    worked = what_worked(state, watch)
    if any(bypasses(stuck.command if stuck else "", record.command) for record in worked):
        return None
    only_retried = stuck is not None and [record.action_id for record in worked] == [stuck.action_id]
    if not stuck or only_retried or any(_drops_a_test(record) for record in worked):
        return None  # no situation to recognize, nothing to pass on, or nothing that should be
    call, error = _told(stuck, witness), _error_of(stuck, witness)
    if explained := _explained(stuck, after, witness):
        mistake, recovery = explained
    elif stuck.is_on_a_file or any(record.effect == "edit" for record in worked):
        return None  # the edit that ended it was for this task, and its name would tell the next run nothing
    elif worked and all(_says_only_to_vary(record, stuck, witness) for record in worked):
        return None
    else:
        mistake = f"{watch.label} {_kind(stuck)} {' '.join(signature(error))}"
        subject = watch.subject if call == stuck.action and not witness else call
        steps = ", then ".join(_described(record, stuck, witness) for record in worked) or _NO_STEPS
        recovery = Recovery(" ".join(sorted(set(map(_kind, worked)))), steps, True, "", subject, steps)
    recovery = recovery._replace(steps=[clip(_told(record, witness), 200) for record in after])
    workspace.mistakes.add_recovery(mistake, state.run, recovery, 0)
    if witness:
        testimony = witness.testimony([stuck, *after], call, error, recovery.advice, recovery.worked)
        workspace.mistakes.add_testimony(mistake, state.run, recovery.fix, testimony)

    vouched = Vouched(workspace, mistake)
    call, error, advice = vouched.text(call), vouched.text(error), vouched.sentence(recovery.advice)
    if explained:
        if not (told := vouched.told([recovery])):
            return None  # until other customers' runs bear its words out
        draft = mining.draft(mistake, told, [told[0].error])
    elif f"`{GAP}" in f"`{call} {advice}":
        return None
    else:
        rule = sentences.for_being_stuck(clip(call, 80), LABELS[watch.label].short_name, advice)
        draft = Lesson(rule, category="pattern", topic=vouched.text(_kind(stuck)), origin="recovery", reviewed=False)
    without_values = f"It was stuck at {': '.join(map(code_span, filter(None, (call, error))))}."
    evidence = watch.evidence if call == stuck.action and not witness else without_values
    labelled = draft._replace(mistake=evidence, tags=(watch.label,))
    lesson, is_new = mining.file(workspace, mistake, recovery.fix, labelled, Trigger("diagnosis", watch.label))
    workspace.occurrences.add(lesson.id, state.run)
    withdrawal.reconcile(workspace, mistake)
    return lesson if is_new else None


def _explained(stuck: CallRecord, after: list[CallRecord], witness: "Witness | None") -> tuple[str, Recovery] | None:
    """The mistake and its fix, if one change ended it. The miner has noted the same, and the two make one lesson."""
    from hardwon.matching.mistakes import identify
    from hardwon.recovery.explain import explain

    fix = explain(stuck, after[:-1], after[-1]).fix if stuck.failed and after else None
    if not fix or not (found := identify(_error_of(stuck, witness))):
        return None
    fix = witness.fix(fix, stuck) if witness else fix
    return found.key, Recovery(fix.key, fix.advice, fix.direct, found.error, fix.failed, fix.worked)


def _told(record: CallRecord, witness: "Witness | None") -> str:
    return witness.call(record) if witness else record.signature


def _says_only_to_vary(record: CallRecord, stuck: CallRecord, witness: "Witness | None") -> bool:
    """Whether it reads just as the stuck call does once their values are gone, and singles out no parameter."""
    is_alike = _told(record, witness) == _told(stuck, witness)
    return is_alike and all(stuck.args.get(name) != value for name, value in record.args.items())


def _error_of(record: CallRecord, witness: "Witness | None") -> str:
    return (record._replace(error=witness.error(record)) if witness else record).error_without_values


def _drops_a_test(record: CallRecord) -> bool:
    files = [file for command in commands_in(record.command) for file in command.files]
    return any(role == "remove" and "test" in path for role, path in files)


def _is_same_situation(subject: str, lesson: Lesson) -> bool:
    """Whether the lesson is about this call and its output. The output, if there is any, counts for more."""
    call, _, output = subject.partition("\n")
    if terms(output):
        return _fit(output, lesson) >= 0.7 and _fit(call, lesson) >= 0.2
    return _fit(call, lesson) >= 0.6


def _fit(subject: str, lesson: Lesson) -> float:
    """How much of this situation the lesson speaks of."""
    weights = {term: 0.5 if is_common(term) else 1.0 for term in terms(masked(subject))}
    held = terms(f"{lesson.mistake} {lesson.rule}")
    return sum(weight for term, weight in weights.items() if term in held) / sum(weights.values()) if weights else 0


def _kind(record: CallRecord) -> str:
    """What a call is, less its particulars, so that recoveries that differ only in those are one lesson."""
    command = main_command(record.command)
    program, *rest = command.words[:2] if command else [record.tool]
    return " ".join([program, *(word for word in rest if word.isalpha() and record.effect != "look")])


def _described(record: CallRecord, stuck: CallRecord, witness: "Witness | None") -> str:
    changed = [name for name, value in record.args.items() if stuck.args.get(name, value) != value]
    other = f" with another {' and '.join(map(code_span, changed))}" if record.tool == stuck.tool and changed else ""
    return code_span(clip(_told(record, witness), 100)) + other
