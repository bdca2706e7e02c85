"""Shows each step to the gates, and words what they decide.

A gate keeps its own copy of its lesson's rule and triggers, in the store, so that no edit or pull can alter it.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from hardwon.core.gate import Gate
from hardwon.core.settings import known_programs
from hardwon.core.step import QUESTION_OPENING, Ability, Step
from hardwon.gates.audience import Audience
from hardwon.gates.kinds import GateKind, kind_of, shown
from hardwon.matching.situation import Situation
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

if TYPE_CHECKING:
    from hardwon.recall.finder import Match

_ASKED = (
    "This call needs the user's approval. If it does not run, they said no or could not be asked: "
    "do not repeat it or look for another way, and ask them."
)


class Ruling:
    """What the gates have to say of a step. With neither a question nor a rewrite, it turns the step back."""

    def __init__(self, text: str, lessons: list[str], question: str = "", rewritten: str = "") -> None:
        self.text = text
        self.lessons = lessons
        """The ids of the gates' lessons. One that rewrites comes first."""
        self.question = question
        self.rewritten = rewritten
        self.denies = not question and not rewritten


def check(
    workspace: Workspace,
    gates: Sequence[Gate],
    state: RunState,
    step: Step,
    record: CallRecord | None,
    situation: Situation,
    abilities: tuple[Ability, ...],
    host: str,
) -> Ruling | None:
    """Return the gates' ruling on an action or a stop, and have them take note of any other step."""
    audience = Audience(state, situation, host)

    def enforcers(abilities: tuple[Ability, ...]) -> list[GateKind]:
        return [kind_of(gate)(gate, workspace, state.run, abilities, audience) for gate in gates]

    if step.kind == "action":
        if step.approved:
            return _denial(enforcers(("ask",)), situation)
        return _on_action(enforcers, situation, abilities)
    if step.kind == "stop":
        reasons = [(each, each.on_stop(situation, can_hold=step.ran)) for each in enforcers(())]
        held = [(each, reason) for each, reason in reasons if reason]
        return _ruling(held) if held else None
    for each in enforcers(()):
        if step.kind == "turn":
            each.on_turn(situation)
        elif step.kind == "skill":
            each.on_skill(situation)
        elif record:
            each.on_result(situation, step, record)
    return None


def as_it_ran(gates: Sequence[Gate], lesson: str, step: Step) -> Step:
    """Rewrite a result's command as this lesson's gate rewrote its call. A host may report the one that was typed."""
    from hardwon.gates.rewriting import rewritten

    for gate in (gate for gate in gates if gate.lesson == lesson):
        for trigger in gate.triggers:
            if line := rewritten(step.command, trigger.value, gate.command):
                return step.with_command(line)
    return step


def left_to_pause(gates: Sequence[Gate], matches: "list[Match]") -> "list[Match]":
    """Drop the hits on which a lesson's gate has had its say. What the lesson has gained since then still pauses."""
    by_lesson = {gate.lesson: gate for gate in gates}
    left = []
    for match in matches:
        lesson = match.lesson
        gate = by_lesson.get(lesson.id)
        if not gate or set(gate.only) != set(lesson.only) or not set(gate.unless) <= set(lesson.unless):
            left.append(match)
            continue
        spared = [trigger for trigger in gate.triggers if kind_of(gate).spares_pause(trigger)]
        hits = [hit for hit in match.hits if hit.trigger not in spared]
        if hits or not (match.hits or kind_of(gate).replaces_pause):
            left.append(match._replace(hits=hits))
    return left


def _on_action(
    enforcers: Callable[[tuple[Ability, ...]], list[GateKind]], situation: Situation, abilities: tuple[Ability, ...]
) -> Ruling | None:
    """Deny the call if any gate does. Otherwise rewrite it, once, and then ask about what would run."""
    able = enforcers(abilities)
    if denial := _denial(able, situation):
        return denial
    rewriter, line = _first(able, situation, lambda each, seen: each.rewritten(seen))
    asking = _asking(able, situation)
    said = []
    if rewriter:
        result = situation.with_command(line)
        if denial := _denial(enforcers(tuple(each for each in abilities if each != "rewrite")), result):
            lead = _worded(rewriter, f"A gate replaces this command with {shown(line)}, which cannot run either.")
            return Ruling(f"{lead}\n{denial.text}", [rewriter.gate.lesson, *denial.lessons])
        said.append((rewriter, f"A gate replaces this command with {shown(line)}. Write it that way from now on."))
        asking |= _asking([each for each in able if each not in asking], result)
    said += [(asker, _ASKED) for asker in asking][:1]
    # One answer passes them all, so the person is shown each rule.
    parts = [f"{QUESTION_OPENING} {about}\nRule: {clip(asker.gate.rule, 500)}" for asker, about in asking.items()]
    return _ruling(said, "\n".join(parts), line) if said else None


def _asking(enforcers: list[GateKind], situation: Situation) -> dict[GateKind, str]:
    """Find the gates that ask about the call, each with what it has fired for."""
    asker, about = _first(enforcers, situation, lambda each, seen: each.question(seen))
    return {asker: about} | _asking([each for each in enforcers if each is not asker], situation) if asker else {}


def _denial(enforcers: list[GateKind], situation: Situation) -> Ruling | None:
    if "hardwon" in situation.command:
        from hardwon.gates import tampering

        if tampering.changes_a_gate(situation.commands, [each.gate for each in enforcers]):
            return Ruling(tampering.ONLY_A_PERSON, [])
    denier, reason = _first(enforcers, situation, lambda each, seen: each.on_action(seen))
    return _ruling([(denier, reason + denier.audience.way_round(denier.gate))]) if denier else None


def _first(
    enforcers: list[GateKind], situation: Situation, answer: Callable[[GateKind, Situation], str]
) -> tuple[GateKind | None, str]:
    """Find the first gate with an answer for the call, and that answer."""
    for each in enforcers:
        if text := answer(each, situation):
            return each, text
    if not known_programs.rows or not situation.command:
        return None, ""
    # The settings come with a pull, so what they say of programs may make a gate see more, and never less.
    added, known_programs.rows = known_programs.rows, ()
    try:
        return _first(enforcers, situation.with_command(situation.command), answer)
    finally:
        known_programs.rows = added


def _ruling(said: list[tuple[GateKind, str]], question: str = "", rewritten: str = "") -> Ruling:
    text = "\n".join(_worded(*each) for each in said)
    return Ruling(text, [each.gate.lesson for each, _ in said], question, rewritten)


def _worded(enforcer: GateKind, reason: str) -> str:
    return enforcer.audience.worded(enforcer.gate, reason)
