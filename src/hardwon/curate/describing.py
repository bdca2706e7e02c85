"""A lesson's terms, in plain words."""

import shlex

from hardwon.core.lesson import HOLDS_READS, HOLDS_USE, SPARES, Lesson
from hardwon.matching.triggers import for_events

_SORTS = {
    "check": "each different violation is turned back once",
    "trigger": "the first match in a run is turned back once",
    "reminder": "told once in a run, and holds nothing up",
    "self-review": "a reminder, and the agent is asked to read its work against it before it stops",
    "found by its words": "told when they fit a prompt, a command or an error",
}
_IMPLIED = {
    HOLDS_READS: "reading the file is held up too",
    HOLDS_USE: "giving the file to a command is held up too",
}


def sort_of(lesson: Lesson) -> str:
    """Name what the lesson is: a check, a trigger, a reminder, a self-review, or found by its words."""
    if not lesson.triggers:
        return "found by its words"
    if lesson.remind:
        return "self-review" if lesson.self_review else "reminder"
    return "check" if lesson.is_check else "trigger"


def effect_of(lesson: Lesson) -> str:
    """Say what follows when the lesson fires."""
    sort = sort_of(lesson)
    if lesson.hypothesis and lesson.status == "candidate":
        return "it does nothing until a person accepts it"
    if lesson.gate:
        return "its gate decides what follows"
    return "told when it fires" if sort in ("check", "trigger") and not holds_up(lesson) else _SORTS[sort]


def holds_up(lesson: Lesson) -> bool:
    """Whether it can turn a call or a stop back."""
    return lesson.reviewed and not lesson.remind and bool(for_events(lesson.triggers, "action", "stop"))


def implied_in_words(lesson: Lesson) -> list[str]:
    return [
        f"any gate lets `{item.removeprefix(SPARES)}` through" if item.startswith(SPARES) else _IMPLIED.get(item, item)
        for item in lesson.implied or ()
    ]


def conditions(lesson: Lesson) -> list[tuple[str, str]]:
    """List the lesson's triggers, each with the name of its list."""
    lists = {"when": lesson.triggers, "only": lesson.only, "unless": lesson.unless}
    return [(name, str(trigger)) for name, triggers in lists.items() for trigger in triggers]


def as_options(lesson: Lesson) -> str:
    """Write the lesson's triggers as they would be typed."""
    options = [f"--{name} {shlex.quote(trigger)}" for name, trigger in conditions(lesson)]
    return " ".join([*options, *(["--remind"] if lesson.remind else [])])


def edit_options(before: Lesson, after: Lesson) -> str:
    """Write the options of the `edit` that gives a lesson the other's terms. Empty if it has them."""
    words = []
    for name in ("when", "only", "unless"):
        if getattr(before, name) != getattr(after, name):
            words += [word for trigger in getattr(after, name) for word in (f"--{name}", str(trigger))]
    for name in ("breaks", "allows"):
        added = [example for example in getattr(after, name) if example not in getattr(before, name)]
        words += [word for example in added for word in (f"--{name}", example)]
    if before.remind and not after.remind:
        words.append("--no-remind")
    return shlex.join(words)


def changes(before: Lesson, after: Lesson) -> str:
    """Say how the two differ in when they fire, if they do."""
    old, new = conditions(before), conditions(after)
    parts = [f"added {name} {trigger}" for name, trigger in new if (name, trigger) not in old]
    parts += [f"dropped {name} {trigger}" for name, trigger in old if (name, trigger) not in new]
    if before.remind != after.remind or before.is_check != after.is_check:
        parts.append(f"it is now {'a ' if after.triggers else ''}{sort_of(after)}")
    return "; ".join(parts)


def news(before: Lesson, after: Lesson) -> str:
    """Tell whoever changed a lesson what is different in when it fires, and that its gate is not."""
    sentences = []
    if changed := changes(before, after):
        sentences.append(f"Changed: {changed}.")
    if before.gate and (changed or before.rule != after.rule):
        sentences.append(
            f"Its gate is as it was ({before.gate}). To update that, a person runs "
            f"`{before.program} promote {before.id} --to gate` again, with the same options."
        )
    return " ".join(sentences)


def in_this_checkout(lesson: Lesson) -> str:
    """Say why a lesson that the lessons file here lacks holds, or does not."""
    if lesson.pending:
        return (
            f"pending: filed on this machine, and not in the file here. Write it: hardwon review --accept {lesson.id}"
        )
    return f"not in the file here. Bring it: hardwon restore {lesson.id}" if lesson.is_missing else ""
