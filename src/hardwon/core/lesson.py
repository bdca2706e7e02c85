"""A lesson, and the triggers that say when it applies."""

import zlib
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from hardwon.core.errors import InvalidInputError

if TYPE_CHECKING:
    from hardwon.core.hypothesis import Standing

Category = Literal["pattern", "anti-pattern", "convention"]
Origin = Literal["operator", "agent", "recovery", "import"]
Status = Literal["candidate", "active", "superseded", "retired"]
Tier = Literal["advice", "skill", "instructions"]
Scope = Literal["project", "user", "all-tenants"]

FIRST_KINDS = ("command", "path", "tool", "error", "diagnosis", "skill", "prompt")
"""The kinds that every release knows."""
TEXT_KINDS = ("adds", "removes", "contains", "args", "reply")
GLOB_KINDS = ("path", "opens", "creates", "changed", "staged", "read", "branch")
FILE_KINDS = ("path", "opens", "creates")
"""The kinds whose glob is the very file that a call works on."""
MOMENTS = ("start", "stop")
TRIGGER_KINDS = (*FIRST_KINDS, *GLOB_KINDS[1:], *TEXT_KINDS, *MOMENTS, "ran", "cel")
MAX_TRIGGER_LENGTH = 500
MAX_EXPRESSION_LENGTH = 2_000
CEL_STRING = (
    r"""[bB]?[rR](?:'{3}.*?'{3}|"{3}.*?"{3}|'[^']*'|"[^"]*")"""
    r"""|[bB]?(?:'{3}(?:\\.|[^\\])*?'{3}|"{3}(?:\\.|[^\\])*?"{3}|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
)
MAX_LESSON_LENGTH = 20_000

# What a lesson's `implied` may hold. `SPARES` is followed by the name of a launcher, or another name of a program.
HOLDS_READS = "holds reads"
HOLDS_USE = "holds use"
SPARES = "spares "

_WORKED_OUT = ("occurrences", "filed_at", "closed_at", "gate", "why", "similar", "pending", "is_missing", "hypothesis")
_TRIGGER_LISTS = ("when", "only", "unless")
_QUOTES = "'\"`"
# JSON and Python turn a `\b` with one backslash into a backspace.
_ESCAPES = {"\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"}


class Trigger(NamedTuple):
    """A condition such as `command:npm install`."""

    kind: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Trigger":
        kind, _, value = text.partition(":")
        trigger = cls(kind.strip().lower(), value).tidied()
        kind, value = trigger
        if kind in MOMENTS and value:
            raise InvalidInputError(f"`{kind}` takes no value. Write it alone, and narrow it with `only` or `unless`.")
        if kind not in TRIGGER_KINDS or not (value or kind in MOMENTS):
            raise InvalidInputError(
                f"{text[:80]!r} is not a trigger. Write KIND:VALUE, such as 'command:npm install'; "
                f"the kinds are {', '.join(TRIGGER_KINDS)}."
            )
        if len(value) > (limit := MAX_EXPRESSION_LENGTH if kind == "cel" else MAX_TRIGGER_LENGTH):
            raise InvalidInputError(f"A trigger can have at most {limit} characters.")
        if kind == "diagnosis":
            from hardwon.core.diagnosis import LABELS, canonical

            if not (value := canonical(value)):
                raise InvalidInputError(
                    f"A diagnosis is progress, grounding, invalid_action, or one of: {', '.join(LABELS)}."
                )
        return cls(kind, value)

    @classmethod
    def from_stored(cls, text: str) -> "Trigger":
        """Read a trigger as it was stored, whatever its kind: it may be from a later release."""
        kind, _, value = text.partition(":")
        return cls(kind, value)

    def tidied(self) -> "Trigger":
        """Drop the spaces and quotes that mean nothing, and write a regex's control characters as escapes.

        In text to look for, only the spaces in front mean nothing: `adds:var ` is not `var`.
        """
        if self.kind in (*TEXT_KINDS, "prompt") and as_regex(self.value.strip()):
            return Trigger(self.kind, "".join(map(_escaped, self.value.strip())))
        if self.kind in TEXT_KINDS:
            return Trigger(self.kind, self.value.lstrip(" "))
        if self.kind == "cel":
            return Trigger(self.kind, _unquoted(self.kind, _on_one_line(self.value)))
        value = " ".join(self.value.split())
        return Trigger(self.kind, value if self.kind in ("error", "prompt") else _unquoted(self.kind, value))

    @property
    def is_first_form(self) -> bool:
        """Whether every release gives it the same meaning."""
        if self.kind == "prompt":
            return not as_regex(self.value)
        return self.kind in FIRST_KINDS and not (self.kind == "path" and self.value.startswith("!"))

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}" if self.value else self.kind


def expressions(*owners: Any) -> list[str]:
    """List the `cel:` conditions of these lessons or gates."""
    return [each.value for owner in owners for each in (*owner.only, *owner.unless) if each.kind == "cel"]


def is_control(letter: str) -> bool:
    """Whether it is a control character, a line separator or a byte order mark. None is kept in a lesson."""
    return letter < " " or "\x7f" <= letter <= "\x9f" or letter in "\u2028\u2029\ufeff"


def _escaped(letter: str) -> str:
    return _ESCAPES.get(letter, f"\\x{{{ord(letter):x}}}") if is_control(letter) else letter


def _on_one_line(expression: str) -> str:
    """Drop a CEL expression's comments and line breaks. Its strings stay as they are."""
    import re

    if len(expression) > 10 * MAX_EXPRESSION_LENGTH:
        return expression  # to be refused
    return re.sub(rf"({CEL_STRING})|(?:\s|//.*)+", lambda found: found[1] or " ", expression).strip()


def _unquoted(kind: str, value: str) -> str:
    inside = value[1:-1].strip()
    if not inside or value[0] not in _QUOTES or value[-1] != value[0] or any(mark in inside for mark in _QUOTES):
        return value
    may_be_one_path = kind in ("command", "ran") and value[0] != "`" and ("/" in inside or "\\" in inside)
    return value if may_be_one_path else inside  # "/opt/my tools/run" needs its quotes


def as_regex(value: str) -> tuple[str, str] | None:
    """Split `/regex/flags` into the two. None if the value is plain text, as `/etc/passwd` is."""
    pattern, _, flags = value[1:].rpartition("/")
    return (pattern, flags) if value.startswith("/") and pattern and not flags.strip("ims") else None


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
    """`user` for one that is kept in the user's own lessons file, and holds in all of their projects.

    `all-tenants` for one that holds for every tenant of the store."""
    only: tuple[Trigger, ...] = ()
    breaks: tuple[str, ...] = ()
    allows: tuple[str, ...] = ()
    """Examples that break the rule, and near misses that do not: each a shell command, or a JSON object."""
    remind: bool = False
    """Whether it is only told, and holds nothing up."""
    self_review: bool = False
    """On a reminder that had to be repeated: the agent is asked to read its work against it before it stops."""
    implied: tuple[str, ...] | None = None
    """What was read from the rule's words, once, when it was filed. None until then. Nothing else reads them."""
    source: str = ""
    """On an adopted rule: its file and line, and a checksum of what stands there: `CLAUDE.md:7 0a1b2c3d4e5f6a7b`."""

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
    pending: bool = False
    """Whether it holds here only because it was filed on this machine, and has yet to reach the default branch."""
    is_missing: bool = False
    """Whether it counts as retired only because this checkout's file lacks it."""
    hypothesis: "Standing | None" = None
    """From `learn`, `review` and `show`, if a model proposed it from a failed and a successful attempt."""

    @property
    def triggers(self) -> tuple[Trigger, ...]:
        """`when`, and the skill that the lesson is filed under."""
        return (*self.when, Trigger("skill", self.skill)) if self.skill else self.when

    @property
    def is_check(self) -> bool:
        """Whether examples show that its trigger tells a violation from a near miss."""
        return bool(self.when and self.breaks and self.allows) and not self.remind

    @property
    def program(self) -> str:
        """How a command that changes it starts."""
        return "hardwon --all-tenants" if self.scope == "all-tenants" else "hardwon"

    @property
    def source_file(self) -> str:
        return self.source.rpartition(":")[0]

    @property
    def is_first_form(self) -> bool:
        """Whether every release understands all that says when it fires."""
        has_more = self.only or self.breaks or self.allows or self.remind or self.source
        return not has_more and all(trigger.is_first_form for trigger in (*self.when, *self.unless))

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
            *(f"only {trigger}" for trigger in self.only),
            *(["remind"] if self.remind else []),
        )
        return zlib.crc32("\n".join(told).encode())

    @property
    def version(self) -> str:
        """The edition, as people see it."""
        return f"{self.edition:08x}"

    def content(self) -> dict[str, Any]:
        """The fields that make a version of the lesson, as they are stored.

        An earlier release that shares the store would take a narrow check for a wide trigger. So where it cannot
        understand all of the lesson's terms, they go under `check`, and it sees none.
        """
        fields = {name: value for name, value in self._asdict().items() if name not in _WORKED_OUT}
        terms = self._terms()
        for name in terms:
            del fields[name]
        fields["tags"] = list(self.tags)
        fields["implied"] = None if self.implied is None else list(self.implied)
        if self.is_first_form:
            return fields | {"when": terms["when"], "unless": terms["unless"]}
        return fields | {"when": [], "unless": [], "check": terms}

    def _terms(self) -> dict[str, Any]:
        lists = {name: list(map(str, getattr(self, name))) for name in (*_TRIGGER_LISTS, "breaks", "allows")}
        return lists | {"remind": self.remind, "self_review": self.self_review, "source": self.source}

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> "Lesson":
        given = content | content.get("check", {})
        fields = {name: value for name, value in given.items() if name in _FIELDS}
        for name in ("tags", "breaks", "allows", "implied"):
            if fields.get(name) is not None:
                fields[name] = tuple(fields[name])
        for name in _TRIGGER_LISTS:
            fields[name] = tuple(map(Trigger.from_stored, given.get(name, ())))
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        """The lesson as `--json` and MCP give it."""
        fields = {"id": self.id} | self.content() | self._terms()
        fields.pop("check", None)
        fields |= {"is_check": self.is_check, "implied": list(self.implied or ())}
        fields |= {"occurrences": self.occurrences, "filed_at": self.filed_at, "closed_at": self.closed_at}
        fields |= {"gate": self.gate or None, "version": self.version, "pending": self.pending}
        if self.why:
            fields["why"] = self.why
        if self.hypothesis:
            fields["hypothesis"] = self.hypothesis.to_json()
        if self.similar:
            fields["similar"] = [lesson.to_json() for lesson in self.similar]
        return fields


_FIELDS = frozenset(Lesson._fields)


def parse_category(text: str) -> Category:
    name = "".join(letter for letter in text.lower() if letter.isalpha())
    categories: tuple[Category, ...] = get_args(Category)
    for category in categories:
        if name == category.replace("-", ""):
            return category
    raise InvalidInputError(f"{text[:80]!r} is not a category. Use one of {', '.join(categories)}.")
