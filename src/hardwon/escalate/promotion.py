"""A person's promotions and demotions, and what a gate would do before it is turned on."""

import re
from typing import Any, NamedTuple

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import MAX_TRIGGER_LENGTH, Lesson
from hardwon.core.step import Step
from hardwon.escalate import tiers
from hardwon.gates import enforce
from hardwon.matching.triggers import ACTION_KINDS, Situation
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.gates import Gate
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

_PAST_CALLS = 20_000
_EXAMPLES = 10


class GatePreview(NamedTuple):
    gate: str
    incident: str
    """The call behind the lesson that the gate matches. Empty if there is none on record."""
    incident_on_record: bool
    """Whether any call from the lesson's runs is still on record. If so and none matches, the trigger is wrong."""
    matched: int
    looked_at: int
    examples: list[str]

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def gate_for(lesson: Lesson, require: str, verify: str) -> Gate:
    if require and verify:
        raise InvalidInputError("A gate either requires a command first or verifies one before stopping, not both.")
    if len(command := " ".join((require or verify).split())) > MAX_TRIGGER_LENGTH:
        raise InvalidInputError(f"A gate's command can have at most {MAX_TRIGGER_LENGTH} characters.")
    kinds = (*ACTION_KINDS, "skill", "prompt", "error") if verify else ACTION_KINDS
    if not (triggers := tuple(trigger for trigger in lesson.triggers if trigger.kind in kinds)):
        raise InvalidInputError(
            f"Lesson {lesson.id} has no {' or '.join(kinds)} trigger for a gate to match. "
            f"Add one: hardwon remember RULE --same-as {lesson.id} --when 'command:…'"
        )
    kind = "require" if require else "verify" if verify else "deny"
    return Gate(lesson.id, kind, redact_and_clip(command, MAX_TRIGGER_LENGTH), lesson.rule, triggers, lesson.unless)


def preview(workspace: Workspace, lesson: Lesson, gate: Gate) -> GatePreview:
    its_runs = {occurrence.run for occurrence in workspace.lessons.occurrences(lesson.id)}
    past = workspace.runs.past_calls(_PAST_CALLS)
    verdicts: dict[tuple[str, str, str], bool] = {}
    matched = []
    for run, record in past:
        call = (record.tool, record.command, record.path)
        if call not in verdicts:
            verdicts[call] = _blocks(workspace, gate, *call)
        matched += [(run, clip(record.action, 200))] * verdicts[call]
    quoted = [span for span in re.findall(r"`([^`]+)`", lesson.mistake) if _blocks(workspace, gate, "Bash", span, "")]
    incident = next(iter([action for run, action in matched if run in its_runs] + quoted), "")
    examples = list(dict.fromkeys(action for _, action in matched))[:_EXAMPLES]
    return GatePreview(str(gate), incident, any(run in its_runs for run, _ in past), len(matched), len(past), examples)


def promote(workspace: Workspace, lesson: Lesson, to: str, require: str, verify: str) -> str:
    """Returns what was done. Call inside a transaction."""
    if lesson.status != "active":
        raise InvalidInputError(f"Lesson {lesson.id} is {lesson.status}. Accept or restore it first.")
    if to == "gate":
        gate = gate_for(lesson, require, verify)
        workspace.gates.turn_on(gate)
        return f"It is now a gate ({gate}). Undo: hardwon demote {lesson.id}"
    if to not in ("skill", "instructions") or require or verify:
        raise InvalidInputError("Promote to skill, instructions or gate. Only a gate takes require or verify.")
    return tiers.move(workspace, lesson, "skill" if to == "skill" else "instructions")


def demote(workspace: Workspace, lesson: Lesson) -> str:
    """A gate goes first. What a person has undone is not done again unasked."""
    if lesson.gate:
        workspace.gates.turn_off(lesson.id)
        workspace.gates.decline(lesson.id, "gate")
        return "Its gate is off." + (f" It is still at the {lesson.tier} tier." if lesson.tier != "advice" else "")
    if lesson.status != "active":
        tiers.rewrite(workspace, lesson)
        return f"It is {lesson.status}, and in no instruction or skill file."
    if lesson.tier == "advice":
        return "It is only advice, and has no gate."
    workspace.gates.decline(lesson.id, lesson.tier)
    return tiers.move(workspace, lesson, "advice")


def _blocks(workspace: Workspace, gate: Gate, tool: str, command: str, path: str) -> bool:
    step = Step("action", tool=tool, args={"command": command} if command else {"path": path})
    return bool(
        enforce.blocks(gate, step, Situation(command=command, path=path, tool=tool, root=workspace.project.root))
    )
