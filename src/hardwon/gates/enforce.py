"""Shows each step to the gates, and words their refusals.

A gate keeps its own copy of its lesson's rule and triggers, in the store, so that no edit or pull can alter it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hardwon.core.gate import Gate
from hardwon.core.settings import known_programs
from hardwon.core.step import Step
from hardwon.gates.kinds import GateKind, kind_of
from hardwon.matching.situation import Situation
from hardwon.state.call import CallRecord
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip


class Refusal(NamedTuple):
    text: str
    lesson: str = ""


def check(
    workspace: Workspace, gates: Sequence[Gate], run: str, step: Step, record: CallRecord | None, situation: Situation
) -> list[Refusal]:
    """Return the reasons for turning the step back: one for an action, and all of them for a stop."""
    enforcers = [kind_of(gate)(gate, workspace, run) for gate in gates]
    if step.kind == "action":
        return _on_action(enforcers, step, situation)
    if step.kind == "stop":
        reasons = [(each.gate, each.on_stop(can_hold=step.ran)) for each in enforcers]
        return [_refusal(gate, reason) for gate, reason in reasons if reason]
    for each in enforcers:
        if step.kind == "turn":
            each.on_turn(situation)
        elif step.kind == "skill":
            each.on_skill(situation)
        elif record:
            each.on_result(situation, step, record)
    return []


def lessons_spared_a_pause(gates: Sequence[Gate]) -> set[str]:
    return {gate.lesson for gate in gates if kind_of(gate).replaces_pause}


def _on_action(enforcers: list[GateKind], step: Step, situation: Situation) -> list[Refusal]:
    if "hardwon" in step.command:
        from hardwon.gates import tampering

        if tampering.changes_a_gate(situation.commands, [each.gate for each in enforcers]):
            return [Refusal(tampering.ONLY_A_PERSON)]
    refusals = _first_refusal(enforcers, situation)
    if refusals or not known_programs.rows or not step.command:
        return refusals
    # The settings come with a pull, so what they say of programs may make a gate see more, and never less.
    added, known_programs.rows = known_programs.rows, ()
    try:
        return _first_refusal(
            enforcers, Situation.of(step, root=situation.root, folder=situation.folder, skill=situation.skill)
        )
    finally:
        known_programs.rows = added


def _first_refusal(enforcers: list[GateKind], situation: Situation) -> list[Refusal]:
    for each in enforcers:
        if reason := each.on_action(situation):
            return [_refusal(each.gate, reason)]
    return []


def _refusal(gate: Gate, reason: str) -> Refusal:
    footer = f"[A person can lift this gate: hardwon demote {gate.lesson}]"
    return Refusal(f"{reason}\nRule: {clip(gate.rule, 1_500)}\n{footer}", gate.lesson)
