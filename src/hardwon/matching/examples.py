"""A lesson's examples are its tests. Each describes a call or a stop, and is tried in a project that does not exist."""

import json
from collections.abc import Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson, expressions
from hardwon.core.step import Step
from hardwon.matching.actions import commands_in
from hardwon.matching.edits.edit import Edit
from hardwon.matching.history import Deed, History, staged_by_line
from hardwon.matching.kind import Event, Stakes
from hardwon.matching.shell.command import Command
from hardwon.matching.situation import Situation
from hardwon.matching.trail import deeds_of
from hardwon.matching.triggers import for_events, hits
from hardwon.text.words import clip

if TYPE_CHECKING:
    from hardwon.matching.cel.fields import EarlierCall

_ROOT = "/nonexistent/example"
_TEXTS = ("command", "tool", "path", "reply", "prompt", "branch", "error", "skill")
_LINES = ("adds", "removes", "contains")  # text, or a list of lines
_LISTS = ("staged", "changed", "ran", "read")  # one, or a list
KEYS = (*_TEXTS, *_LINES, *_LISTS, "args", "calls", "context")
_CALL_KEYS = ("command", "tool", "args", "path", "adds", "removes", "ok", "result")

Fields = dict[str, Any]


def failures(lesson: Lesson) -> list[str]:
    """Describe each example that the lesson's triggers get wrong, or that cannot be read."""
    found = []
    stakes: Stakes = "show" if lesson.remind else "pause"
    for example, breaks in [*((each, True) for each in lesson.breaks), *((each, False) for each in lesson.allows)]:
        try:
            has_fired, failure = _tried(lesson, example, stakes)
            if failure:
                found.append(f"Its `cel:` condition fails on the example {_quoted(example)}: {failure}.")
            elif has_fired != breaks:
                found.append(_why_missed(lesson, example, stakes) if breaks else _why_fired(lesson, example, stakes))
        except InvalidInputError as error:
            found.append(f"The example {_quoted(example)} cannot be read: {error}")
    return found


def fires(lesson: Lesson, example: str, stakes: Stakes = "pause") -> bool:
    """Whether the lesson fires on the example. Raises InvalidInputError for one that cannot be read."""
    return _tried(lesson, example, stakes)[0]


def _tried(lesson: Lesson, example: str, stakes: Stakes) -> tuple[bool, str]:
    """Say whether it fires, and why an expression has failed, if one has."""
    fields = read(example)
    if fields.keys() & _LINES and "path" not in fields:  # it stands for a file that the lesson is about
        only, unless = (tuple(each for each in terms if each.kind != "path") for terms in (lesson.only, lesson.unless))
        lesson = lesson._replace(only=only, unless=unless)
    situations = _situations(fields, lesson)
    has_fired = any(hits(situation, lesson, event, stakes) for event, situation in situations)
    return has_fired, next((reason for _, each in situations for reason in each.failed.values()), "")


def read(example: str) -> Fields:
    """Read an example: a JSON object, or else a shell command."""
    text = example.strip()
    if not text.startswith("{") or text.endswith("; }"):
        return {"command": example}
    try:
        fields = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"it is not JSON ({error}).") from error
    return _checked(fields, KEYS)


def _checked(fields: Fields, keys: tuple[str, ...]) -> Fields:
    """Check the keys and their types, and drop those that are null."""
    fields = {key: value for key, value in fields.items() if value is not None}
    if unknown := [key for key in fields if key not in keys]:
        raise InvalidInputError(f"{unknown[0][:40]!r} is not one of its keys, which are {', '.join(keys)}.")
    for key, value in fields.items():
        values = value if isinstance(value, list) and key not in _TEXTS else [value]
        if key in (*_TEXTS, *_LINES, *_LISTS) and not all(isinstance(each, str) for each in values):
            raise InvalidInputError(f"`{key}` must be text{'' if key in _TEXTS else ', or a list of texts'}.")
        if key in _LINES or key in _LISTS:
            fields[key] = "\n".join(values) if key in _LINES else values
    if not isinstance(fields.get("args", {}), dict):
        raise InvalidInputError("`args` must be an object: a tool's arguments. A shell command goes in `command`.")
    if not isinstance(fields.get("context", {}), dict):
        raise InvalidInputError("`context` must be an object.")
    return fields


def _situations(fields: Fields, lesson: Lesson) -> list[tuple[Event, Situation]]:
    """List each event that the example may stand for."""
    edits = _edits(fields)
    history = _Given(fields, edits, tuple(expressions(lesson)))
    where: Fields = {"root": _ROOT, "skill": fields.get("skill", ""), "history": lambda: history}
    step = _call(fields, reads=_is_about_reading(lesson))
    made = edits if fields.keys() & _LINES or (edits and step.tool == "Write") else None
    call = Situation.of(step, edits=None if step.command else made, **where)
    call.error = fields.get("error", "")
    found: list[tuple[Event, Situation]] = [("action", call), ("error", call), ("skill", call)]
    if not step.command and "tool" not in fields:
        found.append(("stop", Situation(moment="stop", reply=fields.get("reply", ""), **where)))
    if not step.tool:
        found.append(("prompt", Situation(prompt=fields.get("prompt", ""), **where)))
    return found


def _is_about_reading(lesson: Lesson) -> bool:
    kinds = {trigger.kind for trigger in lesson.when}
    return "opens" in kinds and kinds.isdisjoint(("path", "creates"))


def _call(fields: Fields, reads: bool = False) -> Step:
    """Make the call. A path alone is a file that is written or, with `reads`, one that is read."""
    args = dict(fields.get("args", {}))
    tool = ""
    if "command" in fields:
        tool = "Bash"
        args["command"] = fields["command"]
    elif "path" in fields or fields.keys() & _LINES:
        tool = "Edit" if "removes" in fields else "Write"
        tool = "Read" if reads and not fields.keys() & _LINES else tool
        args["file_path"] = fields.get("path", "example")
    return Step("action", tool=fields.get("tool", tool), args=args)


def _edits(fields: Fields) -> list[Edit]:
    """Make the edit. The file is new unless something shows that it was there."""
    if "path" not in fields and not fields.keys() & _LINES:
        return []
    rest = fields["contains"].removesuffix("\n") + "\n" if "contains" in fields else ""
    is_new = not (rest or "removes" in fields or "edit" in fields.get("tool", "").lower())
    path = Situation(root=_ROOT).relative(fields.get("path", "example"))
    return [Edit(path, rest + fields.get("removes", ""), rest + fields.get("adds", ""), is_new=is_new)]


class _Given(History):
    """The run before the example: first the files change, then come its `calls`, and then what it `ran`."""

    def __init__(self, fields: Fields, edits: list[Edit], expressions: tuple[str, ...]) -> None:
        changed = fields.get("changed", [])
        trail: list[Deed] = [("wrote", path, "") for path in changed]
        trail += [("read", path, "") for path in fields.get("read", [])]
        calls = fields.get("calls", [])
        self._results = [*map(_result, [*(calls if isinstance(calls, list) else [calls]), *fields.get("ran", [])])]
        self._expressions = expressions
        self.context = fields.get("context", {})
        for result in self._results:
            trail += deeds_of(result, Situation.of(result, root=_ROOT))
        written = {path for what, path, _ in trail if what == "wrote"} | {edit.path for edit in edits}
        staged = set(fields.get("staged", []))
        super().__init__(fields.get("prompt", ""), trail, written, staged, fields.get("branch", ""), edits)

    def earlier_calls(self, args: Mapping[str, Any]) -> "Sequence[EarlierCall]":
        from hardwon.matching.cel.fields import EarlierCall, fields_of

        return [EarlierCall(each.tool, bool(each.ok), fields_of(each, self._expressions)) for each in self._results]

    def staged(self, commands: Sequence[Command], commit: Command | None) -> Set[str]:
        staged = super().staged(commands, commit) or set()
        return staged_by_line(staged, commands, self.changed("commit") or set(), Situation(root=_ROOT).relative)


def _result(call: object) -> Step:
    """Make the result of one of the earlier calls. It passed, unless it has `"ok": false`."""
    if not isinstance(call, str | dict):
        raise InvalidInputError("each of `calls` must be a command, or an object such as an example's.")
    fields = {"command": call} if isinstance(call, str) else _checked(call, _CALL_KEYS)
    result = fields.get("result", "")
    text = result if isinstance(result, str) else json.dumps(result)
    return _call(fields)._replace(kind="result", text=text, ok=bool(fields.get("ok", True)))


def _why_missed(lesson: Lesson, example: str, stakes: Stakes) -> str:
    """Name the first part of the lesson that keeps it from firing."""
    opening = f"It does not fire on {_quoted(example)}, which is said to break the rule:"
    bare = lesson._replace(only=(), unless=())
    if not fires(bare, example, stakes):
        return f"{opening} no `when` holds.{_hint(bare, example)}"
    for kind in dict.fromkeys(trigger.kind for trigger in lesson.only):
        only = tuple(trigger for trigger in lesson.only if trigger.kind == kind)
        if not fires(bare._replace(only=only), example, stakes):
            terms = clip(" or ".join(map(str, only)), 200)
            return f"{opening} `only {terms}` does not hold.{_what_it_saw(kind, read(example))}"
    for count, exception in enumerate(lesson.unless, 1):
        if not fires(lesson._replace(unless=lesson.unless[:count]), example, stakes):
            return f"{opening} `unless {exception}` spares it."
    return f"{opening} the `only` conditions do not all hold for the same command, file or line."


def _what_it_saw(kind: str, fields: Fields) -> str:
    if kind == "args" and (commands := commands_in(fields.get("command", ""))):
        texts = clip(json.dumps(commands[-1].texts, ensure_ascii=False), 400)
        return f" `args` is tried on each of these, with the shell's quotes gone: {texts}."
    return f' The example has no "{kind}".' if kind in KEYS and kind not in ("args", *fields) else ""


def _hint(lesson: Lesson, example: str) -> str:
    kinds = {trigger.kind for trigger in lesson.when}
    if fires(lesson, example, "show"):
        return " `path:` holds up only a change to the file. For reading it, use `opens:`."
    if "command" not in read(example):
        return ""
    if "command" in kinds:
        return " `command:` is a command's leading words and options as they are typed, and not a regex."
    if for_events(lesson.when, "stop"):
        return ' A stop\'s example has no command: {"changed": ["a.py"], "ran": ["make test"], "reply": "Done."}'
    if not kinds.isdisjoint(("adds", "removes", "creates", "path")):
        return ' Plain text is a shell command. An edit is {"path": "src/a.ts", "adds": "the line"}.'
    return f' Plain text is a shell command. Write {{"{min(kinds, default="command")}": "…"}}.'


def _why_fired(lesson: Lesson, example: str, stakes: Stakes) -> str:
    firing = [each for each in lesson.when if fires(lesson._replace(when=(each,)), example, stakes)]
    which = f"`when {firing[0]}`" if firing else "It"
    return f"{which} fires on {_quoted(example)}, which is said to be allowed. Narrow it, or add an `only` or `unless`."


def _quoted(example: str) -> str:
    return f"`{clip(' '.join(example.split()), 160)}`"
