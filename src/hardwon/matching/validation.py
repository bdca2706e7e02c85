"""Finds why a lesson's triggers can never work, and says what to write in their place."""

import json
import re
from collections.abc import Iterator

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import GLOB_KINDS, MOMENTS, TEXT_KINDS, TRIGGER_KINDS, Lesson, Trigger, as_regex
from hardwon.core.settings import known_programs
from hardwon.matching.patterns import Regex
from hardwon.matching.shell import programs
from hardwon.matching.shell.command import Command
from hardwon.matching.shell.compare import is_same_program
from hardwon.matching.shell.reader import parse_trigger
from hardwon.matching.triggers import kind_of

_ON_A_CALL = ("action", "error")
# The events at which a kind can hold under `only` or `unless`. One that is not here can at any.
_EVENTS = {
    **dict.fromkeys(("command", "path", "tool", "args", "opens", "creates"), _ON_A_CALL),
    **dict.fromkeys(("adds", "removes", "contains"), ("action", "stop")),
    "reply": ("stop",),
    "error": ("error", "diagnosis"),
    "diagnosis": ("diagnosis",),
}
_AT_A_STOP = {"path": "changed", "creates": "changed", "opens": "read", "command": "ran", "tool": "ran"}
_WHEN_FOR = {
    "contains": "path:GLOB",
    "args": "command:COMMAND` or `when tool:NAME",
    "changed": "stop",
    "reply": "stop",
    "read": "path:GLOB",
    "cel": "tool:NAME",
}
_REGEX_SIGNS = r"\\[.(\[$]|\\[bsSwWd](?![A-Za-z]{2})|\([\w.-]+\|[\w.|-]+\)"
_TERM = rf"(?:{'|'.join(TRIGGER_KINDS)}):\S"
_KEYED_TERM = rf"\s(?:--)?(?:when|only|unless):? ['\"]?{_TERM}"
_NEXT_TERM = rf"{_KEYED_TERM}|[,;·] ?{_TERM}"
_ANOTHER_PROGRAM = "is tried on the command that `when` fires on, and is another program. For an earlier one: `ran:`."
_CHANGE_NO_LINE = ("git add", "git commit", "git push")


def problem(lesson: Lesson) -> str:
    """Say all that keeps the lesson's triggers from working. Empty if nothing does."""
    return " ".join(dict.fromkeys(_problems(lesson)))


def _problems(lesson: Lesson) -> Iterator[str]:
    for place, triggers in (("when", lesson.when), ("only", lesson.only), ("unless", lesson.unless)):
        for position, trigger in enumerate(triggers):
            found = _misplaced(trigger, place, triggers[:position]) or _bad_value(trigger)
            if found := found or _more_than_a_value(trigger, place, lesson):
                yield f"`{place} {str(trigger)[:120]}` {found}"
    if not lesson.triggers and (lesson.only or lesson.breaks or lesson.allows):
        yield "`only` and examples need a `when`, such as `when command:git commit`, `when adds:TEXT` or `when stop`."
    if (lesson.breaks or lesson.allows) and lesson.when and all(each.kind == "start" for each in lesson.when):
        yield "A `start` lesson is only told, so it takes no examples."
    yield from _never_holding(lesson)
    yield from _never_on_its_command(lesson)
    if lesson.triggers and all(any(_covers(each, when) for each in lesson.unless) for when in lesson.triggers):
        yield "Its `unless` undoes the same `when`, so it would never fire. Make the exception the narrower one."


def _misplaced(trigger: Trigger, place: str, earlier: tuple[Trigger, ...]) -> str:
    kind = kind_of(trigger)
    if not kind.name:
        return "is of a kind that this version of hardwon does not know. Upgrade it."
    if place == "when" and not kind.event:
        when = _WHEN_FOR.get(trigger.kind, "command:git commit")
        return f"is a condition. Put it under `only` or `unless`, with a trigger such as `when {when}`."
    if place != "when" and trigger.kind in MOMENTS:
        return "goes only under `when`."
    is_negated = trigger.kind in GLOB_KINDS and trigger.value.startswith("!")
    if is_negated and all(each.kind != trigger.kind for each in earlier):
        return f"has no earlier glob to take files out of. Put `{trigger.kind}:**` before it, or use `unless`."
    return ""


def _bad_value(trigger: Trigger) -> str:
    kind, value = trigger
    if kind in (*TEXT_KINDS, "prompt"):
        return _bad_text(value, may_be_words=kind == "prompt")
    if kind in GLOB_KINDS and re.search(r"\\\.\w+\b(?!\\)|\(.+\|.+\)|^/?\^|\$/?$", value):
        return "is a regex, and this kind takes a glob, such as `*.{ts,tsx}` or `src/**`."
    if kind in GLOB_KINDS and _is_a_list(trigger):
        return "is a list. Give each as a term of its own, or use braces: `*.{ts,js}`, `{main,master}`."
    if kind in ("command", "ran") and as_regex(value) and re.search(r"[\\^|(]", value):
        return "is a regex, and this kind takes a command. For a regex, add `only args:/…/` to a `command:` trigger."
    if kind == "ran" and "||" in value:
        return "has `||`. Give two `ran:` values for either, or `A && B` for both."
    if kind == "tool" and re.search(r"[<>=(|]", value):
        return "is more than a tool's name. Write `when tool:NAME` for each, and narrow it with `only args:` or `cel:`."
    return kind_of(trigger).problem(value)


def _is_a_list(glob: Trigger) -> bool:
    unbraced = re.sub(r"\{.*?\}|\[.*?\]", "x", glob.value)
    signs = r"[|, ]" if glob.kind == "branch" else r"\||(\.[a-z]+|[/*]), ?\S*[.*/]|\*\.\w+ \*"
    return bool(re.search(signs, unbraced))


def _more_than_a_value(trigger: Trigger, place: str, lesson: Lesson) -> str:
    """Find a comment, another term or backticks in a value. Text may hold any of those, if an example shows that."""
    kind, value = trigger
    if kind == "cel":
        return ""  # it would not have parsed
    next_term, comment, as_text = _NEXT_TERM, r"\s#(?!\d)", ""
    if kind in (*TEXT_KINDS, "prompt") and value.startswith("/"):
        next_term, comment = rf"./[ims]*(?: ?{_KEYED_TERM}| ?[,;·] ?{_TERM})", r"^/.+/[ims]*\s+#\s[^/]*$"
    elif kind in TEXT_KINDS:
        comment, as_text = r"\S\s+#\s", " If that is part of the text, add an example that has it, or write a /regex/."
    elif kind in ("error", "prompt"):
        next_term, comment = _KEYED_TERM, ""
    elif kind in ("command", "ran"):
        value = re.sub(r"'.*?'|\".*?\"", "x", value)
        if place != "when":
            comment = ""  # the shell's reader drops it, and only `when` is indexed by its words
    else:
        next_term = rf"[\s,;·]{_TERM}"
    spellings = (value, json.dumps(value)[1:-1])
    if as_text and any(each in example for each in spellings for example in (*lesson.breaks, *lesson.allows)):
        return ""
    if re.search(next_term, value):
        return f"is more than one term. Give each its own line, option or item.{as_text}"
    if comment and re.search(comment, value):
        return f"ends in a comment, which would be read as part of it. Put that on a line of its own.{as_text}"
    if as_text and re.fullmatch("`[^`]+`", value):
        return f"would be looked for with its backticks. Leave them out.{as_text}"
    return ""


def _bad_text(value: str, may_be_words: bool) -> str:
    if regex := as_regex(value):
        try:
            Regex(*regex).compile()
        except InvalidInputError as error:
            reason = f"is not a regex that RE2 takes: {str(error)[:120]}."
            if re.search(r"\(\?<?[=!]|\\[1-9]", regex[0]):
                reason += " It has no look-around or back-references. Put what must not be there in an `unless`."
            return reason
    elif re.fullmatch(r"(?s)/.+/[ims]*[guxy][gimsuxy]?", value):
        return "has a flag that RE2 lacks. The flags are i, m and s."
    elif not may_be_words and re.search(_REGEX_SIGNS, value):
        return "would be looked for letter by letter. A regex goes between slashes: `/…/`."
    return ""


def _never_holding(lesson: Lesson) -> Iterator[str]:
    """Find the conditions that cannot hold at the moment when a trigger fires."""
    events = {trigger: event for trigger in lesson.when if (event := kind_of(trigger).event)}
    for condition in lesson.only:
        for trigger, event in events.items():
            if event not in _EVENTS.get(condition.kind, (event,)):
                yield f"`only {condition.kind}:` never holds for `when {trigger}`.{_instead(condition, event)}"
    if lesson.is_first_form:
        return  # an idle exception does no harm, and earlier releases took it
    for condition in lesson.unless:
        if events and not any(event in _EVENTS.get(condition.kind, (event,)) for event in events.values()):
            yield f"`unless {condition.kind}:` never holds here.{_instead(condition, next(iter(events.values())))}"
        elif condition in lesson.when and len(lesson.triggers) > 1:
            yield f"`unless {condition}` undoes the same `when`."


def _never_on_its_command(lesson: Lesson) -> Iterator[str]:
    """Find the conditions that cannot hold for the command that a trigger fires on, which is what they are tried on."""
    if not (lesson.only or lesson.unless):
        return
    commands = [trigger for trigger in lesson.when if trigger.kind == "command"]
    only = [each for each in lesson.only if each.kind == "command"]
    for when in commands:
        if only and not any(_may_be_one_command(when, each) for each in only):
            yield f"`only {only[0]}` {_ANOTHER_PROGRAM}"
        name = next((each.arguments.program.name for each in parse_trigger(when.value)[-1:]), "")
        if name in _CHANGE_NO_LINE and any(each.kind in ("adds", "removes", "contains") for each in lesson.only):
            yield (
                f"`{name}` changes no line, so an `only` on lines never holds for it. Write `when adds:TEXT`, which "
                "fires at the edit, and which `hardwon scan --staged` runs before a commit."
            )
    if not lesson.is_first_form:  # earlier releases took it, and the rest of the lesson works
        yield from idle_exceptions(lesson)


def idle_exceptions(lesson: Lesson) -> list[str]:
    """Describe each `unless command:` that can never be the command which a trigger fires on."""
    if not lesson.triggers or any(trigger.kind != "command" for trigger in lesson.triggers):
        return []
    exceptions = [each for each in lesson.unless if each.kind == "command"]
    idle = [each for each in exceptions if not any(_may_be_one_command(when, each) for when in lesson.triggers)]
    return [f"`unless {each}` {_ANOTHER_PROGRAM}" for each in idle]


def _may_be_one_command(when: Trigger, condition: Trigger) -> bool:
    fired, others = parse_trigger(when.value), parse_trigger(condition.value)
    if not (fired and others) or any(not each.arguments.root.is_known for each in others):
        return True
    if any(_may_run_another(each) or "*" in each.words[0] for each in (*fired, *others)):
        return True
    return any(is_same_program(a, b) or a.arguments.root.name == b.arguments.root.name for a in fired for b in others)


def _may_run_another(command: Command) -> bool:
    """Whether it is a wrapper or a launcher, or one of the subcommands that may follow it could be."""
    program = command.arguments.program
    may_go_on = program.depth and programs.table(known_programs.rows).launches(command.arguments.root.name)
    return bool(program.runs or program.name == "find" or command.launched or command.may_launch or may_go_on)


def _covers(exception: Trigger, when: Trigger) -> bool:
    if exception.kind == when.kind == "command" and len(parse_trigger(when.value)) == 1:
        return f"{when.value} ".startswith(f"{exception.value} ")
    return exception == when


def _instead(condition: Trigger, event: str) -> str:
    if event == "stop" and condition.kind in _AT_A_STOP:
        return f" At a stop, use `{_AT_A_STOP[condition.kind]}:`."
    if condition.kind == "reply":
        return " It needs `when stop`."
    return " Every kind in `only` must hold for each `when`, so file two lessons if they differ."
