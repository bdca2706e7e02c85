"""The other ways to help an agent, reimplemented. Each gets the lessons oldest first, repeats included."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable

from .episode import Advisor
from .games import LOOKS
from .teacher import Note

_WINDOW, _RETRIEVED = 5, 5  # Sentry's
_SYMPTOMS = {
    "repetition_or_looping": "You are repeating yourself. Try a different command.",
    "over_exploration": "You have seen enough. Act on it.",
}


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
        return "\n".join(_listed(f"{topic}:", rules) for topic, rules in self._sections.items())


class Reflections(Advisor):
    """Reflexion-style: the last three. Reflexion keeps them for each task, so it is given this game's only."""

    def __init__(self, notes: list[Note]) -> None:
        self._rules = _newest(notes, 3)[::-1]

    def opening(self, task: str, view: str) -> str:
        return _listed("Lessons from earlier attempts:", self._rules)


class Similar(Advisor):
    """At every step, the three best by BM25. One that is already in the prompt is not added again."""

    def __init__(self, notes: list[Note], task_of: Callable[[Note], str]) -> None:
        self._index, self._task, self._shown = sqlite3.connect(":memory:"), "", set()
        self._index.execute("CREATE VIRTUAL TABLE lessons USING fts5(rule, context, tokenize=porter)")
        contexts = {note.rule: f"{note.topic} {task_of(note)}" for note in notes}
        self._index.executemany("INSERT INTO lessons VALUES (?, ?)", contexts.items())

    def opening(self, task: str, view: str) -> str:
        self._task = task
        return self.after("", view)

    def after(self, action: str, view: str) -> str:
        query = " OR ".join(f'"{word}"' for word in sorted(set(re.findall(r"\w+", f"{self._task} {action} {view}"))))
        best = self._index.execute("SELECT rule FROM lessons(?) ORDER BY rank, rowid LIMIT 3", [query])
        new = [rule for (rule,) in best if rule not in self._shown]
        self._shown.update(new)
        return _listed("Lessons:", new)

    def finish(self, won: bool) -> None:
        self._index.close()


class Sentry(Advisor):
    """Sentry-style: on a diagnosis, the five newest lessons with its label. Its ten-step wait outlasts an episode."""

    def __init__(self, notes: list[Note], labels_of: Callable[[Note], set[str]]) -> None:
        self._notes, self._labels_of = notes, labels_of
        self._steps: list[tuple[str, str]] = []
        self._has_spoken = False

    def after(self, action: str, view: str) -> str:
        self._steps.append((action, view))
        if self._has_spoken or not (label := diagnose(self._steps)):
            return ""
        self._has_spoken = True
        rules = _newest([note for note in self._notes if label in self._labels_of(note)] or self._notes, _RETRIEVED)
        return f"{_SYMPTOMS[label]}\n{_listed('Lessons:', rules)}".strip()


def diagnose(steps: list[tuple[str, str]]) -> str:
    """Sentry asks a model. One this small cannot judge, so rules do, and they fire as early as they can."""
    window = steps[-_WINDOW:]
    if window[-1] in window[:-1]:
        return "repetition_or_looping"
    return "over_exploration" if sum(action in LOOKS for action, _ in window) >= 2 else ""


def _newest(notes: list[Note], count: int) -> list[str]:
    return list(dict.fromkeys(note.rule for note in reversed(notes)))[:count]


def _listed(heading: str, rules: list[str]) -> str:
    return "\n- ".join([heading, *dict.fromkeys(rules)]) if rules else ""
