"""Gates: deny an action, require another first, or hold a stop until a check has passed.

A gate keeps its own copy of its lesson's rule and triggers, in the store, so that no edit or pull can alter it. Its
command is only ever compared with what the agent ran. hardwon never runs it.
"""

from hardwon.lesson import Trigger
from hardwon.matching.shell import Command
from hardwon.matching.triggers import ACTION_KINDS, Situation, required_words
from hardwon.matching.words import clip, code_span
from hardwon.recall.showing import is_harmless_look
from hardwon.record import Record
from hardwon.step import Step
from hardwon.store.gates import Gate, Progress
from hardwon.workspace import Workspace

_MAX_HOLDS = 2  # of a stop, in one turn: an agent that cannot make the check pass must be able to say so
_ONLY_A_PERSON = "Only a person turns a gate on or off, in their own terminal. Ask them, if you think it should change."


def check(
    workspace: Workspace, gates: list[Gate], run: str, step: Step, record: Record | None, situation: Situation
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
                return gate, _worded(gate, f"{need} Run it now or, if it cannot pass, tell the user why.")
            workspace.runs.add_notice(run, f"hardwon: the agent stopped although `{gate.command}` has not passed.")
        after = after._replace(armed=False) if step.kind == "stop" else after
        if after != before:
            workspace.gates.set_progress(run, gate.lesson, after)
    return None, ""


def blocks(gate: Gate, step: Step, situation: Situation) -> Trigger | None:
    """The gate's trigger that this action meets."""
    fired = _fired(gate, situation, ACTION_KINDS)
    return None if fired and fired.kind == "path" and is_harmless_look(step, gate.rule) else fired


def _refusal(workspace: Workspace, gate: Gate, run: str, step: Step, situation: Situation) -> str:
    if gate.kind == "verify" or not (trigger := blocks(gate, step, situation)):
        return ""
    what = f"{trigger.kind} {code_span(trigger.value)}"
    if gate.kind == "deny":
        return _worded(gate, f"Denied: {what} is gated, and repeating the call will not help.")
    if workspace.gates.progress(run, gate.lesson).passed or _chained_after(gate, situation):
        return ""
    return _worded(gate, f"Denied for now: {code_span(gate.command)} must succeed before {what}.")


def _worded(gate: Gate, lead: str) -> str:
    return f"{lead}\nRule: {clip(gate.rule, 1_500)}\n[A person can lift this gate: hardwon demote {gate.lesson}]"


def _fired(gate: Gate, situation: Situation, kinds: tuple[str, ...]) -> Trigger | None:
    for trigger in (trigger for trigger in gate.triggers if trigger.kind in kinds):
        may_fire = situation.keys(trigger.kind).issuperset(required_words(trigger))
        if may_fire and situation.fires(trigger, gate.unless):
            return trigger
    return None


def _advanced(gate: Gate, progress: Progress, step: Step, record: Record | None, situation: Situation) -> Progress:
    if step.kind == "turn":
        progress = progress._replace(holds=0, armed=False, passed=progress.passed and gate.kind == "require")
    if record and gate.kind == "verify" and record.effect == "edit":
        progress = progress._replace(passed=False)
    if record and _runs_check(gate, situation):
        progress = progress._replace(passed=not record.failed and not record.hollow and _status_shows(gate, step))
    met = {"turn": ("prompt",), "skill": ("skill",), "result": ("error",)}.get(step.kind, ())
    meets = _fired(gate, situation, met) or (record and blocks(gate, step, situation))
    return progress._replace(armed=True) if meets and gate.kind == "verify" else progress


def _runs_check(gate: Gate, situation: Situation) -> bool:
    """The check may also be the name of a tool."""
    check = Trigger("command", gate.command)
    if not situation.command:
        return situation.fires(Trigger("tool", gate.command))
    if not situation.keys("command").issuperset(required_words(check)) or not situation.fires(check):
        return False
    return not any(flag in situation.command.split() and flag not in gate.command for flag in ("--help", "--version"))


def _status_shows(gate: Gate, step: Step) -> bool:
    """In `check || true` and `check; echo done`, the call's success says nothing of the check's."""
    later = step.command.partition(gate.command.split()[0])[2].strip().rstrip(";")
    return not any(mark in later for mark in ("||", ";", "\n", " & ")) and not later.endswith(" &")


def _chained_after(gate: Gate, situation: Situation) -> bool:
    """In `check && action`, the shell itself enforces the order."""
    first, joined, rest = situation.command.partition("&&")
    while joined and not Situation(command=first).fires(Trigger("command", gate.command)):
        more, joined, rest = rest.partition("&&")
        first += "&&" + more
    plain = not any(mark in situation.command.replace("&&", "").replace("2>&1", "") for mark in ";|&\n`(")
    ahead = Situation(command=first, root=situation.root, folder=situation.folder)
    return bool(joined) and plain and not _fired(gate, ahead, ACTION_KINDS)


def _tampers(commands: list[Command], gates: list[Gate]) -> bool:
    """The CLI refuses an agent too, but it knows one only by a variable that the agent can unset."""
    for command in commands:
        names = [word.rpartition("/")[2] for word in command.words]
        if "hardwon" not in names or command.program in ("echo", "printf", "grep", "rg", "cat"):
            continue
        verb, *rest = [*command.words[names.index("hardwon") + 1 :], ""]
        names_a_gate = any(len(word) >= 4 and gate.lesson.startswith(word.lower()) for gate in gates for word in rest)
        if verb == "promote" and any(word.startswith(("gate", "--to=gate", "--require", "--verify")) for word in rest):
            return True
        if verb in ("demote", "retire", "review") and gates and (names_a_gate or "$" in "".join(rest)):
            return True
        if verb == "uninstall" and gates:
            return True
    return False
