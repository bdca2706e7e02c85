"""A lesson, and the triggers that say when it applies."""

import zlib
from typing import Any, Literal, NamedTuple, get_args

from hardwon.core.errors import InvalidInputError

Category = Literal["pattern", "anti-pattern", "convention"]
Origin = Literal["operator", "agent", "recovery", "import"]
Status = Literal["candidate", "active", "superseded", "retired"]
Tier = Literal["advice", "skill", "instructions"]
Scope = Literal["project", "user"]

TRIGGER_KINDS = ("command", "path", "tool", "error", "diagnosis", "skill", "prompt")
MAX_TRIGGER_LENGTH = 500
MAX_LESSON_LENGTH = 20_000


class Trigger(NamedTuple):
    """A condition such as `command:npm install`."""

    kind: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Trigger":
        kind, colon, value = text.partition(":")
        kind, value = kind.strip().lower(), " ".join(value.split())
        if not colon or kind not in TRIGGER_KINDS or not value:
            raise InvalidInputError(
                f"{text[:80]!r} is not a trigger. Write KIND:VALUE, such as 'command:npm install'; "
                f"the kinds are {', '.join(TRIGGER_KINDS)}."
            )
        if len(value) > MAX_TRIGGER_LENGTH:
            raise InvalidInputError(f"A trigger can have at most {MAX_TRIGGER_LENGTH} characters.")
        if kind == "diagnosis":
            from hardwon.core.diagnosis import LABELS, canonical

            if not (value := canonical(value)):
                raise InvalidInputError(
                    f"A diagnosis is progress, grounding, invalid_action, or one of: {', '.join(LABELS)}."
                )
        return cls(kind, value)

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}"


class Lesson(NamedTuple):
    """Something an agent should know, and when. Read it by attribute: the order of fields is not a promise."""

    rule: str
    id: str = ""
    category: Category = "convention"
    topic: str = ""
    mistake: str = ""
    cause: str = ""
    tags: tuple[str, ...] = ()
    skill: str = ""
    when: tuple[Trigger, ...] = ()
    unless: tuple[Trigger, ...] = ()
    origin: Origin = "operator"
    status: Status = "active"
    tier: Tier = "advice"
    replaces: str = ""
    date: str = ""
    """The day it was first filed, as YYYY-MM-DD."""
    reviewed: bool = True
    """Whether a person wrote, said or accepted it. Only then is it in the lessons file, and may it pause."""
    scope: Scope = "project"
    """`user` for one that is kept in the user's own lessons file, and holds in all of their projects."""

    # The rest is worked out when the lesson is read, and is no part of a stored version.
    occurrences: int = 0
    """The number of runs in which the mistake happened."""
    filed_at: str = ""
    closed_at: str = ""
    """When it was superseded or retired. Both are UTC times, as this store knows them."""
    gate: str = ""
    """What its gate does, if it has one. Gates are this store's alone, and never travel with the lesson."""
    why: str = ""
    """What matched, on a recalled lesson; the reason, on one up for review or stale; what was done, on one moved."""
    similar: tuple["Lesson", ...] = ()
    """On a lesson just filed: known lessons that may say the same thing, or its opposite."""

    @property
    def triggers(self) -> tuple[Trigger, ...]:
        """`when`, and the skill that the lesson is filed under."""
        return (*self.when, Trigger("skill", self.skill)) if self.skill else self.when

    @property
    def edition(self) -> int:
        """Changes with what the agent is told and when. Evidence about one edition says nothing of the next."""
        told = (
            self.rule,
            self.mistake,
            self.cause,
            self.category,
            *map(str, self.triggers),
            "",
            *map(str, self.unless),
        )
        return zlib.crc32("\n".join(told).encode())

    @property
    def version(self) -> str:
        """The edition, as people see it."""
        return f"{self.edition:08x}"

    def content(self) -> dict[str, Any]:
        """The fields that make a version of the lesson, as JSON types."""
        fields = self._asdict()
        del (
            fields["occurrences"],
            fields["filed_at"],
            fields["closed_at"],
            fields["gate"],
            fields["why"],
            fields["similar"],
        )
        return fields | {
            "tags": list(self.tags),
            "when": [str(trigger) for trigger in self.when],
            "unless": [str(trigger) for trigger in self.unless],
        }

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> "Lesson":
        fields = {name: value for name, value in content.items() if name in cls._fields}
        fields["tags"] = tuple(content["tags"])
        for name in ("when", "unless"):
            fields[name] = tuple(Trigger(*text.split(":", 1)) for text in content[name])
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        """The lesson as `--json` and MCP give it."""
        fields = (
            {"id": self.id}
            | self.content()
            | {"occurrences": self.occurrences, "filed_at": self.filed_at, "closed_at": self.closed_at}
        )
        fields |= {"gate": self.gate or None, "version": self.version}
        if self.why:
            fields["why"] = self.why
        if self.similar:
            fields["similar"] = [lesson.to_json() for lesson in self.similar]
        return fields


def parse_category(text: str) -> Category:
    name = "".join(letter for letter in text.lower() if letter.isalpha())
    categories: tuple[Category, ...] = get_args(Category)
    for category in categories:
        if name == category.replace("-", ""):
            return category
    raise InvalidInputError(f"{text[:80]!r} is not a category. Use one of {', '.join(categories)}.")
