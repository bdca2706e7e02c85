"""A fix to an argument's form earns a check. Once a person accepts it, the malformed call is paused before it runs."""

import json
import re
from collections import Counter

from hardwon.core.lesson import Lesson, Trigger
from hardwon.store.workspace import Workspace

_RUNS = 5
_CLASSES = {"9": "[0-9]", "A": "[A-Z]", "a": "[a-z]"}
_NAME = r"[A-Za-z_][\w.-]*"


def update(workspace: Workspace, mistake: str, fix: str, id: str) -> None:
    """Give the fix's lesson a check, if enough runs made the same bad form and none shows it to be good."""
    lessons = workspace.lessons
    lesson = lessons.get(id)
    if not lesson or lesson.reviewed or lesson.breaks or lesson.status != "active":
        return
    forms = [json.loads(form) for form in workspace.mistakes.forms(mistake, fix) if form]
    if len(forms) < _RUNS:
        return
    tool, name, _, good = forms[0]
    if not (re.fullmatch(_NAME, tool, re.ASCII) and name.isascii() and name.isidentifier()):
        return
    bad = [each[2] for each in forms]
    for is_exact in (True, False):
        pattern, runs = Counter(_pattern(shape, is_exact) for shape in bad).most_common(1)[0]
        fits_a_good_one = any(isinstance(each[3], str) and re.fullmatch(pattern, each[3]) for each in forms)
        if runs >= _RUNS and not fits_a_good_one:
            example = next(shape for shape in bad if _pattern(shape, is_exact) == pattern)
            if checked := _with_check(lesson, tool, name, pattern, example, good):
                lessons.save(checked, f"earned a check: that form failed in {runs} runs")
            return


def _pattern(shape: str, is_exact: bool) -> str:
    """`A999` is `[A-Z][0-9]{3}` or, whatever the lengths, `[A-Z]+[0-9]+`."""
    parts = []
    for run, kind in re.findall(r"((.)\2*)", shape):
        count = "+" if kind in _CLASSES and not is_exact else f"{{{len(run)}}}" * (len(run) > 1)
        parts.append(_CLASSES.get(kind, f"[{kind}]") + count)
    return "".join(parts)


def _with_check(lesson: Lesson, tool: str, name: str, pattern: str, bad: str, good: object) -> Lesson | None:
    """Write the check, with shapes for examples. Another tool passes its condition, so the error still recalls it."""
    from hardwon.lessonfile.drafts import sanitize_lesson
    from hardwon.matching import examples, validation

    value = f"args.{name}"
    condition = f"tool != '{tool}' || has({value}) && type({value}) == string && {value}.matches('^{pattern}$')"
    breaks, allows = (json.dumps({"tool": tool, "args": {name: each}}) for each in (bad, good))
    checked = sanitize_lesson(
        lesson._replace(
            when=(*lesson.when, Trigger("tool", tool)),
            only=(Trigger("cel", condition),),
            breaks=(breaks,),
            allows=(allows,),
        )
    )
    return None if validation.problem(checked) or examples.failures(checked) else checked
