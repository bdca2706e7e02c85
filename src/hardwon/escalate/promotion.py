"""A person's promotions and demotions."""

from hardwon.core.errors import InvalidInputError
from hardwon.core.gate import Gate
from hardwon.core.lesson import Lesson
from hardwon.escalate import tiers
from hardwon.escalate.gate_making import gate_for, warnings
from hardwon.lessonfile.publishing import publish
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import hits
from hardwon.store.gate_format import with_implied
from hardwon.store.workspace import Workspace
from hardwon.text.words import code_span


def chosen_kind(require: str | None, verify: str | None, ask: bool, rewrite: str | None) -> tuple[str, str]:
    """Read `promote`'s options as a kind of gate, and its command."""
    commands = {"require": require, "verify": verify, "rewrite": rewrite}
    chosen = [(name, command) for name, command in commands.items() if command]
    if ask:
        chosen.append(("ask", ""))
    if len(chosen) > 1:
        raise InvalidInputError(f"A gate does one thing. Give {chosen[0][0]} or {chosen[1][0]}, not both.")
    if chosen and not ask and not chosen[0][1].strip():
        raise InvalidInputError(f"Give {chosen[0][0]} a command.")
    return chosen[0] if chosen else ("deny", "")


def new_gate(workspace: Workspace, lesson: Lesson, kind: str, command: str, on_error: str = "deny") -> Gate:
    """Make a gate that can work beside those that are on."""
    gate = gate_for(lesson, kind, command, on_error)
    if kind == "rewrite":
        result = Situation(command=gate.command, tool="Bash", root=workspace.project.root, is_past=True)
        for other in map(with_implied, workspace.gates.in_force()):
            if (
                other.lesson != lesson.id
                and other.kind in ("deny", "rewrite")
                and hits(result, other, "action", "gate")
            ):
                raise InvalidInputError(f"{code_span(gate.command)} would be denied by the gate of {other.lesson}.")
    return gate


def promote(
    workspace: Workspace, lesson: Lesson, to: str, kind: str = "deny", command: str = "", on_error: str = "deny"
) -> str:
    """Move a lesson up, and say what was done. The last three are for a gate. Call inside a transaction."""
    if lesson.status != "active":
        raise InvalidInputError(f"Lesson {lesson.id} is {lesson.status}. Accept or restore it first.")
    if to == "gate":
        gate = new_gate(workspace, lesson, kind, command, on_error)
        workspace.gates.turn_on(gate)
        exceptions = f", unless {' or '.join(map(str, gate.unless))}" if gate.unless else ""
        done = f"It is now a gate ({gate.summary}){exceptions}. Undo: {lesson.program} demote {lesson.id}"
        return "\n".join([done, *warnings(lesson, gate, workspace.project.root)])
    if to not in ("skill", "instructions", "self-review") or (kind, on_error) != ("deny", "deny"):
        raise InvalidInputError(
            "Promote to skill, instructions, self-review or gate. "
            "Only a gate takes require, verify, ask, rewrite or on-error."
        )
    if to == "self-review":
        if not lesson.remind:
            raise InvalidInputError(
                f"Only a reminder becomes a self-review. To make this one: {lesson.program} edit {lesson.id} --remind"
            )
        _set_self_review(workspace, lesson, True)
        return (
            f"The agent will now check its work against it before it stops. Undo: {lesson.program} demote {lesson.id}"
        )
    return tiers.move(workspace, lesson, "skill" if to == "skill" else "instructions")


def demote(workspace: Workspace, lesson: Lesson) -> str:
    """Undo a lesson's gate, or else its self-review, or else its tier. What is undone is not done again unasked."""
    if lesson.gate:
        workspace.gates.turn_off(lesson.id)
        workspace.gates.decline(lesson.id, "gate")
        return "Its gate is off." + (f" It is still at the {lesson.tier} tier." if lesson.tier != "advice" else "")
    if lesson.status != "active":
        tiers.rewrite(workspace, lesson)
        return f"It is {lesson.status}, and in no instruction or skill file."
    if lesson.self_review:
        workspace.gates.decline(lesson.id, "self-review")
        _set_self_review(workspace, lesson, False)
        return "Its self-review is off. It is still a reminder."
    if lesson.tier == "advice":
        return "It is only advice, and has no gate."
    workspace.gates.decline(lesson.id, lesson.tier)
    return tiers.move(workspace, lesson, "advice")


def _set_self_review(workspace: Workspace, lesson: Lesson, is_on: bool) -> None:
    changed = lesson._replace(self_review=is_on, reviewed=lesson.reviewed or is_on)
    workspace.lessons.save(changed, "made a self-review" if is_on else "no longer a self-review")
    publish(workspace, [changed])
