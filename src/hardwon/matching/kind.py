"""What a kind of trigger is, and what it is tried on. The kinds themselves are in `kinds.py` and `conditions.py`."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from hardwon.core.lesson import GLOB_KINDS, Trigger
from hardwon.matching.globs import glob_fits, removes
from hardwon.matching.situation import Situation
from hardwon.text.words import words

if TYPE_CHECKING:
    from typing import Protocol

    from hardwon.matching.edits.edit import Edit, Line
    from hardwon.matching.shell.command import Command

    class Conditional(Protocol):
        """A lesson, or a gate."""

        @property
        def id(self) -> str: ...
        @property
        def triggers(self) -> tuple[Trigger, ...]: ...
        @property
        def only(self) -> tuple[Trigger, ...]: ...
        @property
        def unless(self) -> tuple[Trigger, ...]: ...
        @property
        def implied(self) -> tuple[str, ...] | None: ...


Event = Literal["action", "prompt", "error", "skill", "diagnosis", "start", "stop"]
# What follows if a trigger fires. The more that is, the more the call must really do.
Stakes = Literal["show", "pause", "gate"]
Value = Literal["command", "glob", "tool", "skill", "text", "pattern", "branch", "none"]
CHEAP, PATTERN, HISTORY, GIT = range(4)
Place = Literal["when", "only", "unless"]


class Term:
    """One trigger, in its place in a lesson."""

    def __init__(self, trigger: Trigger, place: Place, owner: "Conditional", stakes: Stakes, root: str) -> None:
        self.trigger = trigger
        self.value = trigger.value
        self.place = place
        self.owner = owner
        self.stakes = stakes
        self.root = root
        self.taken_out: list[str] = []
        """The `!` globs of its kind that come after it."""

    def fits(self, path: str) -> bool:
        """Whether the path fits its glob, and is not taken back out."""
        return glob_fits(path, self.value, self.root) and not self.takes_out(path)

    def goes_with(self, path: str) -> bool:
        """Whether removing the path removes something that fits."""
        return removes(path, self.value, self.root) and not self.takes_out(path)

    def takes_out(self, path: str) -> bool:
        return any(glob_fits(path, glob, self.root) for glob in self.taken_out)


def terms_of(situation: Situation, owner: "Conditional", place: Place, stakes: Stakes) -> list[Term]:
    """Read one of the three lists. A `!glob` is no term itself, and takes files out of those before it."""
    terms: list[Term] = []
    for trigger in {"when": owner.triggers, "only": owner.only, "unless": owner.unless}[place]:
        if trigger.value.startswith("!") and trigger.kind in GLOB_KINDS:
            for earlier in terms:
                if earlier.trigger.kind == trigger.kind:
                    earlier.taken_out.append(trigger.value[1:])
        else:
            terms.append(Term(trigger, place, owner, stakes, situation.root))
    return terms


class Hit:
    """The one thing that a trigger fired for, on which `only` and `unless` are tried. Empty for the whole event."""

    trigger: Trigger
    """The `when` that it is a hit of. `triggers.hits` fills it in."""

    def __init__(
        self,
        command: "Command | None" = None,
        path: str = "",
        edit: "Edit | None" = None,
        line: "Line" = (0, ""),
        operand: str = "",
        holds_up: bool = True,
        is_removed: bool = False,
    ) -> None:
        self.command = command
        self.path = path
        """The file, from the project's root."""
        self.edit = edit
        self.line, self.text = line
        """The offending line's number and text, if it is about a line. The text is not redacted."""
        self.is_removed = is_removed
        """Whether that line is one that the edit takes out."""
        self.operand = operand
        """The file that a command removes, as it was typed."""
        self.reasons: list[str] = []
        """How its conditions stood, for the agent to act on."""
        self.holds_up = holds_up
        """False for a call that only draws the advice, as reading a file does."""

    def edits_in(self, situation: Situation) -> "list[Edit]":
        """Pick the edits that it is about: its file's, else its command's, else all. Those too large are noted."""
        edits = self._concerned(situation)
        situation.unchecked.update(f"{edit.path} is over 1 MB" for edit in edits if edit.is_too_large)
        return [edit for edit in edits if not edit.is_too_large]

    def has_known_text(self, situation: Situation) -> bool:
        """Whether it is known what its file will hold. After `sed -i` that is not, until git's diff shows it."""
        edits = self._concerned(situation)
        return bool(edits or not self.path) and not any(edit.is_too_large for edit in edits)

    def _concerned(self, situation: Situation) -> "list[Edit]":
        if self.edit:
            return [self.edit]
        if self.path:
            return [edit for edit in situation.edits if edit.path == self.path]
        return [edit for edit in situation.edits if self.command in (None, edit.command)]


class Kind:
    """A kind of trigger. This class itself stands for one from a later release, which never fires."""

    name = ""
    event: Event | None = None
    """What must have just happened for it to fire. None for a condition, which goes only in `only` and `unless`."""
    value: Value = "text"
    """What its value is."""
    cost = CHEAP
    """Conditions are tried in this order, and the cheap ones before a trigger's `parts`."""
    tests_lines = False
    """Whether, after a trigger of its own kind, it is tried on the same line."""

    def __init_subclass__(cls) -> None:
        if cls.name:
            KINDS[cls.name] = cls()

    def applies(self, situation: Situation) -> bool:
        """Whether the situation has the part that this kind looks at."""
        return False

    def required_words(self, value: str) -> list[str]:
        """List the words without which it cannot fire. The store's index holds them, so they never change."""

        # Options have other spellings, and a word that touches a wildcard is only part of one.
        pieces = re.split(r"[\s/.]", re.sub(r"\[.*\]|\{.*\}", "*", value) if "[" in value or "{" in value else value)
        return words(" ".join(p for p in pieces if not p.startswith("-") and "*" not in p and "?" not in p))

    def keys(self, situation: Situation) -> set[str]:
        """List the words that the situation has, for `required_words` to be among."""
        return set()

    def may_fire(self, situation: Situation, keys: set[str], indexed: list[str]) -> bool:
        """Whether a trigger with these words in the index is worth loading its lesson for."""
        return keys.issuperset(indexed)

    def is_vague(self, situation: Situation) -> bool:
        """Whether a trigger may fire although only some of its words are among the keys."""
        return False

    def subjects(self, situation: Situation, term: Term) -> Sequence[Hit]:
        """List what it fires for. A kind that looks at the situation as a whole need only say whether it `holds`."""
        return [Hit()] if self.holds(situation, term.value) else []

    def parts(self, situation: Situation, term: Term, subject: Hit) -> Sequence[Hit]:
        """Narrow a subject down. This is for costly work, and is done once the cheap conditions have held."""
        return [subject]

    def holds(self, situation: Situation, value: str) -> bool:
        return False

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        """Whether, under `only` or `unless`, it holds for this hit. None if that cannot be known."""
        return self.holds(situation, term.value)

    def reason(self, situation: Situation, terms: list[Term], hit: Hit) -> str:
        """Say how these conditions stood when the lesson fired, if the call itself does not show that."""
        return ""

    def problem(self, value: str) -> str:
        """Say why a value can never fire, if it cannot."""
        return ""


KINDS: dict[str, Kind] = {}
