"""Gates: deny an action, require another first, or hold a stop until a check has passed.

A gate keeps its own copy of its lesson's rule and triggers, in the store, so that no edit or pull can alter it.
"""

from hardwon.core.lesson import Trigger
from hardwon.core.step import Step
from hardwon.gates import checks
from hardwon.matching.old_shell import Command
from hardwon.matching.triggers import ACTION_KINDS, Situation
from hardwon.recall.showing import is_harmless
from hardwon.state.call import CallRecord
from hardwon.store.gates import Gate, Progress
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip, code_span

_MAX_HOLDS = 2  # of a stop, in one turn: an agent that cannot make the check pass must be able to say so
_HOW_TO_RUN = "It counts only in the foreground, and with no `||` or `;` after it."
_ONLY_A_PERSON = "Only a person turns a gate on or off, in their own terminal. Ask them, if you think it should change."


def check(
    workspace: Workspace, gates: list[Gate], run: str, step: Step, record: CallRecord | None, situation: Situation
) -> tuple[Gate | None, str]:
    """The reason for turning the step back, which is empty if it may go on, and the gate that gave it."""
    if step.kind == "action" and "hardwon" in step.command and _tampers(situation.commands, gates):
        return None, _ONLY_A_PERSON
    for gate in gates:
        if step.kind == "action" and (reason := _refusal(workspace, gate, run, step, situation)):
            return gate, reason
    for gate in (gate for gate in gates if gate.kind != "deny"):
        before = workspace.gates.progress(run, gate.lesson)
        after = _advanced(gate, before, step, record, situation)
        if step.kind == "stop" and gate.kind == "verify" and after.armed and not after.passed:
            if step.ran and after.holds < _MAX_HOLDS:
                workspace.gates.set_progress(run, gate.lesson, after._replace(holds=after.holds + 1))
                need = f"Do not stop yet: {code_span(gate.command)} must pass after your last edit."
                return gate, _worded(gate, f"{need} {_HOW_TO_RUN} If it cannot pass, tell the user why.")
            workspace.runs.add_notice(run, f"hardwon: the agent stopped although `{gate.command}` has not passed.")
        after = after._replace(armed=False) if step.kind == "stop" else after
        if after != before:
            workspace.gates.set_progress(run, gate.lesson, after)
    return None, ""


def blocks(gate: Gate, step: Step, situation: Situation) -> Trigger | None:
    """The gate's trigger that this action meets."""
    fired = _fired(gate, situation, ACTION_KINDS) or _fired(gate, _seen_through(gate, situation), ("command",))
    return None if fired and is_harmless(step, gate.rule, fired, situation) else fired


def _seen_through(gate: Gate, situation: Situation) -> Situation:
    """With `python -m pip` as `pip`, unless that way of running it is the very thing that the rule asks for."""
    plain = Situation(command=situation.command, skill=situation.skill, root=situation.root, folder=situation.folder)
    if any(trigger.kind == "command" and plain.may_fire(trigger) for trigger in gate.triggers):
        plain.commands = [checks.unlaunched(each) for each in situation.commands if not _is_asked_for(each, gate.rule)]
    return plain


def _is_asked_for(command: Command, rule: str) -> bool:
    return command.words[0].rstrip("3") in rule or "venv" in rule.lower()


def _refusal(workspace: Workspace, gate: Gate, run: str, step: Step, situation: Situation) -> str:
    if gate.kind == "verify" or not (trigger := blocks(gate, step, situation)):
        return ""
    what = f"{trigger.kind} {code_span(trigger.value)}"
    if gate.kind == "deny":
        return _worded(gate, f"Denied: {what} is gated, and repeating the call will not help.")
    gated = situation.matching(trigger.value) if trigger.kind == "command" else []
    chained = gated and all(checks.guards(gate.command, step.command, situation.commands, each) for each in gated)
    if chained or workspace.gates.progress(run, gate.lesson).passed:
        return ""
    return _worded(gate, f"Denied for now: {code_span(gate.command)} must succeed before {what}. {_HOW_TO_RUN}")


def _worded(gate: Gate, lead: str) -> str:
    return f"{lead}\nRule: {clip(gate.rule, 1_500)}\n[A person can lift this gate: hardwon demote {gate.lesson}]"


def _fired(gate: Gate, situation: Situation, kinds: tuple[str, ...]) -> Trigger | None:
    for trigger in (trigger for trigger in gate.triggers if trigger.kind in kinds):
        if situation.may_fire(trigger) and situation.fires(trigger, gate.unless):
            return trigger
    return None


def _advanced(gate: Gate, progress: Progress, step: Step, record: CallRecord | None, situation: Situation) -> Progress:
    if step.kind == "turn":
        progress = progress._replace(holds=0, armed=False, passed=progress.passed and gate.kind == "require")
    if record and (passed := checks.result(gate.command, step, record, situation.commands)) is not None:
        progress = progress._replace(passed=passed)
    if record and gate.kind == "verify" and checks.edits_after(gate.command, step, record, situation.commands):
        progress = progress._replace(passed=False)
    met = {"turn": ("prompt", "skill"), "skill": ("skill",), "result": ("error",)}.get(step.kind, ())
    meets = _fired(gate, situation, met) or (record and blocks(gate, step, situation))
    return progress._replace(armed=True) if meets and gate.kind == "verify" else progress


def _tampers(commands: list[Command], gates: list[Gate]) -> bool:
    """The CLI refuses an agent too, but it knows one only by a variable that the agent can unset."""
    for command in commands:
        names = [word.rpartition("/")[2].partition("@")[0] for word in command.words]
        if "hardwon" not in names or command.program in ("echo", "printf", "grep", "rg", "cat"):
            continue
        verb, *rest = [*command.words[names.index("hardwon") + 1 :], ""]
        names_a_gate = any(len(word) >= 4 and gate.lesson.startswith(word.lower()) for gate in gates for word in rest)
        if verb == "promote" and any(word.startswith(("gate", "--to=gate", "--require", "--verify")) for word in rest):
            return True
        if verb in ("demote", "retire", "review", "forget") and gates and (names_a_gate or "$" in "".join(rest)):
            return True
        if verb in ("uninstall", "load") and gates:
            return True
    return False
