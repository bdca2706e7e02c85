"""The other ways to help an agent, reimplemented."""

from collections import defaultdict

from .episode import Advisor
from .teacher import Note


class Monitor(Advisor):
    """Takes a command off the menu once it has been used in this room, holding these things."""

    def __init__(self) -> None:
        self._room, self._held, self._used = "", frozenset(), set()

    def opening(self, task: str, view: str) -> str:
        self._room = view.partition(".")[0]
        return ""

    def allowed(self, actions: list[str]) -> list[str]:
        return [action for action in actions if (self._room, self._held, action) not in self._used]

    def after(self, action: str, view: str) -> str:
        self._used.add((self._room, self._held, action))
        if view.startswith("You are in"):
            self._room = view.partition(".")[0]
        elif action.startswith("take "):
            self._held |= {action.removeprefix("take ")}
        elif action.startswith("put "):
            self._held -= {action.removeprefix("put ").rpartition(" in ")[0]}
        return ""


class Playbook(Advisor):
    """ACE-style: every lesson, once, under its section."""

    def __init__(self, notes: list[Note]) -> None:
        self._sections = defaultdict(list)
        for note in notes:
            self._sections[note.topic].append(note.rule)

    def opening(self, task: str, view: str) -> str:
        return "\n".join("\n- ".join([f"{topic}:", *dict.fromkeys(rules)]) for topic, rules in self._sections.items())
