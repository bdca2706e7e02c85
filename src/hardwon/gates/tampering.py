"""Notices an agent that is about to turn a gate on or off, or to adopt rules, from its shell.

The CLI refuses an agent too, but it knows one only by a variable that the agent can unset.
"""

from collections.abc import Sequence

from hardwon.core.gate import Gate
from hardwon.matching.shell.command import Command

ONLY_A_PERSON = "Only a person turns a gate on or off, or adopts rules, in their own terminal. Ask them to."
_MAKES_A_GATE = ("gate", "--to=gate", "--require", "--verify", "--ask", "--rewrite")


def changes_a_gate(commands: Sequence[Command], gates: Sequence[Gate]) -> bool:
    for command in (each for typed in commands for each in typed.with_launched()):
        # Wherever the name stands, since this must hold under a launcher that is not known too.
        names = [word.rpartition("/")[2].partition("@")[0] for word in command.words]
        if "hardwon" in names and command.effect != "look":
            verb, *rest = [*command.words[names.index("hardwon") + 1 :], ""]
            if _touches_a_gate(verb, rest, gates):
                return True
    return False


def _touches_a_gate(verb: str, words: list[str], gates: Sequence[Gate]) -> bool:
    if verb == "adopt":
        return not {"--help", "-h"} & set(words)
    if verb == "promote":
        return any(word.startswith(_MAKES_A_GATE) for word in words)
    if verb in ("demote", "retire", "review", "forget") and gates:
        names_one = any(len(word) >= 4 and gate.lesson.startswith(word.lower()) for gate in gates for word in words)
        return names_one or any(mark in word for word in words for mark in "$`…")
    return verb in ("uninstall", "load") and bool(gates)
