"""Words what a gate says for the agent that reads it.

A host's agent has a shell, and its user wrote the rules. A Python agent may have neither a shell nor files, and its
user may be a customer, who can do nothing with a trigger's syntax or with hardwon's commands.
"""

from hardwon.core.gate import Gate
from hardwon.matching.kind import Hit
from hardwon.matching.situation import Situation
from hardwon.state.run_state import RunState
from hardwon.text.words import clip, code_span

_HOW_TO_RUN = " It counts only in the foreground, with no `||` or `;` after it, and with its summary left in view."
_INTERNAL = "This note is for you. If the user needs to know, say it in your own words, and do not quote it."


class Audience:
    def __init__(self, state: RunState, situation: Situation, host: str) -> None:
        self.is_hosted = bool(host)
        self._records = state.records
        self._situation = situation

    def described(self, hits: list[Hit]) -> str:
        """Name what a gate has fired for."""
        trigger = hits[0].trigger
        if self.is_hosted or trigger.kind == "command" or hits[0].path:
            return f"{trigger.kind} {code_span(trigger.value)}"
        return f"this call to {code_span(clip(self._situation.tool, 100))}"

    def how_to_run(self, check: str) -> str:
        """Say how a check must be run for it to count, if it is a shell command. One word may also be a tool."""
        has_shell = self.is_hosted or self._situation.command or any(record.is_of_a_shell for record in self._records)
        is_a_tool = "__" in check or any(record.tool == check for record in self._records)
        return _HOW_TO_RUN if " " in check or (has_shell and not is_a_tool) else ""

    def has_edited(self) -> bool:
        return self.is_hosted or any(what == "wrote" for record in self._records for what, *_ in record.trail)

    def way_round(self, gate: Gate) -> str:
        """Say that the user's words can open the gate, if they can."""
        phrases = [code_span(each.value) for each in gate.unless if each.kind == "prompt"]
        if phrases and self.is_hosted:
            return f"\nThe gate does not apply when the user's own message matches {' or '.join(phrases)}."
        return "\nThe gate does not apply when the user's own message says what the rule asks for." if phrases else ""

    def worded(self, gate: Gate, reason: str) -> str:
        footer = f"[A person can lift this gate: hardwon demote {gate.lesson}]" if self.is_hosted else _INTERNAL
        return f"{reason}\nRule: {clip(gate.rule, 1_500)}\n{footer}"
