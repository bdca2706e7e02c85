"""Makes a gate of a lesson, refuses one that could not work, and warns of one that may be too wide."""

import json
import os
import shlex

from hardwon.core.errors import InvalidInputError
from hardwon.core.gate import Gate
from hardwon.core.lesson import MAX_TRIGGER_LENGTH, SPARES, TRIGGER_KINDS, Lesson, Trigger, expressions
from hardwon.gates import rewriting
from hardwon.gates.kinds import KINDS, kind_of
from hardwon.matching import examples, triggers, validation
from hardwon.matching.implied import code_asked_for
from hardwon.matching.shell.reader import parse
from hardwon.matching.shell.search import names_to_spare
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import clip, code_span


def gate_for(lesson: Lesson, name: str, command: str = "", on_error: str = "deny") -> Gate:
    """Make a gate of the kind with this name, from those of the lesson's triggers that it can use."""
    kind = KINDS[name]
    command = command.strip() if name == "rewrite" else " ".join(command.split())
    if len(command) > MAX_TRIGGER_LENGTH:
        raise InvalidInputError(f"A gate's command can have at most {MAX_TRIGGER_LENGTH} characters.")
    if kind.keeps_progress and command and not parse(command):
        raise InvalidInputError(f"{code_span(command)} is neither a command nor a tool's name, and could never pass.")
    _check_lesson(lesson)
    usable = kind.usable(lesson.triggers)
    if not usable and triggers.for_events(lesson.when, "stop"):
        raise InvalidInputError(
            f"Lesson {lesson.id} fires at the stop, so it has no trigger for this gate, which is on calls. Leave out "
            f"--{name} to hold the stop while it fires, or use --verify COMMAND to hold it until that has passed."
        )
    if not usable:
        kept = "".join(f"--when {shlex.quote(str(trigger))} " for trigger in lesson.when)
        names = [trigger.kind for trigger in kind.usable(Trigger(each, "x") for each in TRIGGER_KINDS)]
        raise InvalidInputError(
            f"Lesson {lesson.id} has no {' or '.join(names)} trigger for this gate to match. "
            f"Add one: {lesson.program} edit {lesson.id} {kept}--when 'command:…'"
        )
    stored = redact_and_clip(command, MAX_TRIGGER_LENGTH)
    summary = kind.summary.format(triggers=_described(usable, lesson.only), command=stored)
    gate = Gate(lesson.id, name, stored, lesson.rule, usable, lesson.unless, summary, lesson.only, lesson.implied or ())
    gate = _with_error_rule(gate, on_error)
    if name == "rewrite":
        gate = _checked_rewrite(lesson, gate, command)
    if kind.replaces_pause:
        for example in lesson.allows:
            gate = _sparing(lesson, gate, example)
            if _fires(lesson, gate, example):
                raise InvalidInputError(
                    f"The gate would stop the lesson's allowed example {code_span(clip(example, 200))}. "
                    f"Make an exception for it first: {lesson.program} edit {lesson.id} --unless 'command:…'"
                )
    return gate


def _with_error_rule(gate: Gate, on_error: str) -> Gate:
    """Have the gate say what it does when a `cel:` condition fails."""
    if on_error not in ("deny", "allow"):
        raise InvalidInputError("When its `cel:` condition fails, a gate can `deny` or `allow`.")
    if not expressions(gate):
        if on_error == "allow":
            raise InvalidInputError(f"Lesson {gate.lesson} has no `cel:` condition, so its gate cannot meet an error.")
        return gate
    then = "allow the call" if on_error == "allow" else "ask" if gate.kind == "ask" else "deny"
    return gate._replace(on_error=on_error, summary=f"{gate.summary}; if that cannot be evaluated, {then}")


def warnings(lesson: Lesson, gate: Gate, root: str) -> list[str]:
    """List what a person should know before turning the gate on."""
    if not kind_of(gate).replaces_pause:
        return []
    own = triggers.values_of(gate.triggers, "command")
    found = [
        f"It would also stop {code_span(span)}, which the rule names. "
        f"To allow that: {lesson.program} edit {lesson.id} --unless {shlex.quote('command:' + span)}"
        for span in code_asked_for(gate.rule)
        if span not in own and _fires(lesson, gate, json.dumps({"command": span}))
    ]
    for glob in bare_paths(lesson):
        if Trigger("path", glob) in gate.triggers and _is_wide(glob, root):
            found.append(
                f"It would stop every change to every file that fits {code_span(glob)}, clean or not. "
                f"If the rule is about what is written there: {lesson.program} edit {lesson.id} --when 'adds:…'"
            )
    return found


def bare_paths(lesson: Lesson) -> list[str]:
    """List the lesson's `path` triggers, if nothing narrows them and no examples show that any change is a breach."""
    if lesson.is_check or lesson.only or triggers.looks_at_content(lesson):
        return []
    return [trigger.value for trigger in lesson.when if trigger.kind == "path" and not trigger.value.startswith("!")]


def _is_wide(glob: str, root: str) -> bool:
    return "*" in glob or glob.endswith("/") or os.path.isdir(os.path.join(root, glob.lstrip("/")))


def _described(when: tuple[Trigger, ...], only: tuple[Trigger, ...]) -> str:
    text = " or ".join(map(str, when))
    return f"{text} (only {', '.join(map(str, only))})" if only else text


def _check_lesson(lesson: Lesson) -> None:
    if lesson.remind:
        raise InvalidInputError(
            f"Lesson {lesson.id} is a reminder: its trigger says where it applies, and not that it is broken. "
            f"To have the agent check its own work: {lesson.program} promote {lesson.id} --to self-review"
        )
    # An earlier release took exceptions that never hold, and they do a gate no harm.
    if problem := validation.problem(lesson._replace(unless=()) if lesson.is_first_form else lesson):
        raise InvalidInputError(f"{problem} Change it with: {lesson.program} edit {lesson.id}")


def _checked_rewrite(lesson: Lesson, gate: Gate, command: str) -> Gate:
    """Refuse a rewrite that could never be made. The gate spares the launcher that its own command is started with."""
    if gate.command != command:
        raise InvalidInputError("The command to rewrite to seems to hold a secret, and those are never stored.")
    if not rewriting.is_plain(command):
        raise InvalidInputError(
            "A rewrite is one program with its arguments, which the rest of the call's then follow. "
            "Put anything more, such as `&&`, a pipe or a variable, in a script, and name that."
        )
    for trigger in gate.triggers:
        has_wildcard = any(mark in trigger.value for mark in "*?")
        if has_wildcard or not rewriting.is_plain(trigger.value):
            raise InvalidInputError(
                f"A rewrite replaces the trigger's own words, and {code_span(trigger.value)} is more than plain words. "
                "Leave out --rewrite to deny it."
            )
    example = json.dumps({"command": command})
    gate = _sparing(lesson, gate, example)
    if _fires(lesson, gate, example):
        raise InvalidInputError(
            f"{code_span(command)} would meet the gate again, and be denied. Make an exception for it first: "
            f"{lesson.program} edit {lesson.id} --unless {shlex.quote('command:' + command)}"
        )
    return gate


def _sparing(lesson: Lesson, gate: Gate, example: str) -> Gate:
    """Have the gate spare the launcher that an example is started with, if that lets no example of a breach through."""
    if not _fires(lesson, gate, example):
        return gate
    breaches = [each for each in lesson.breaks if _fires(lesson, gate, each)]
    for name in names_to_spare(parse(examples.read(example).get("command", ""))):
        narrower = gate._replace(implied=(*(gate.implied or ()), SPARES + name))
        if not _fires(lesson, narrower, example) and all(_fires(lesson, narrower, each) for each in breaches):
            return narrower
    return gate


def _fires(lesson: Lesson, gate: Gate, example: str) -> bool:
    as_gated = lesson._replace(when=gate.triggers, skill="", implied=gate.implied)
    return examples.fires(as_gated, example, "gate")
