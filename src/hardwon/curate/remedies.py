"""How a person could remove the cause of a recurring mistake, so that no lesson about it is needed."""

import re
import shlex

from hardwon.capture.mined_checks import suspect
from hardwon.capture.vouching import Vouched
from hardwon.core.host_files import text_of
from hardwon.core.lesson import Lesson
from hardwon.escalate.instruction_files import known_names
from hardwon.matching import mistakes
from hardwon.store.mistakes import Failure, Recovery
from hardwon.store.workspace import Workspace
from hardwon.text.stance import stance
from hardwon.text.words import clip, code_span

_SWAP = r"use `(?P<new>[^`]+)` instead of `(?P<old>[^`]+)`"


def remedy(workspace: Workspace, lesson: Lesson) -> str:
    """Say what to change, in a sentence or two. Empty if nothing is known that would."""
    trap = workspace.traps.of_lesson(lesson.id)
    if not trap or trap.mistake.startswith((mistakes.RULE, mistakes.HOOK, mistakes.EARLIER_CD)):
        return ""
    vouched = Vouched(workspace, trap.mistake)
    failures = vouched.failures
    fixes = {id: fix for fix, id in workspace.mistakes.lessons(trap.mistake).items()}
    fix = next(iter(vouched.recoveries.get(fixes.get(lesson.id, ""), [])), None)
    if not failures:
        return ""
    return " ".join(
        filter(None, [_prescribed(workspace, trap.mistake, failures, fix), _removal(lesson, failures, fix)])
    )


def _prescribed(workspace: Workspace, mistake: str, failures: list[Failure], fix: Recovery | None) -> str:
    """Find the line of an instruction file that tells the agent to do what fails."""
    is_path = mistake.startswith(mistakes.PATH)
    culprits = [mistake.removeprefix(mistakes.PATH)] if is_path else [suspect(failure) for failure in failures]
    step = fix.run_first if fix else ""
    for culprit in sorted(set(culprits) - {""}, key=lambda each: (-culprits.count(each), each))[:3]:
        # As a command: at the start of a line or a code span, and with any options between its words.
        words = r"(?: [^`\s]+){0,3}? ".join(map(re.escape, culprit.split()))
        pattern = rf"{words}(?![\w-])" if is_path else rf"(?:^\s*(?:\$ )?|`|&& ){words}(?![\w:-])"
        for name in known_names(workspace):
            text = text_of(workspace.project.root, name).partition("<!-- hardwon:start")[0]
            lines = enumerate(text.split("\n"), 1)
            naming = [(n, line) for n, line in lines if re.search(pattern, line)]
            number = next((n for n, line in naming if not _has_fix(line, fix) and not _forbids(line, culprit)), 0)
            if number and not (step and step in text):
                change = f"Say there to run {code_span(step)} first" if step else "Correct it"
                return f"Line {number} of {name} {'names' if is_path else 'prescribes'} {code_span(culprit)}. {change}."
    return ""


def _forbids(line: str, command: str) -> bool:
    named = {claim.word for claim in stance(code_span(command)).claims}
    return not any(claim.is_for for claim in stance(line).claims if claim.word in named) and bool(named)


def _has_fix(line: str, fix: Recovery | None) -> bool:
    return bool(fix and fix.worked) and all(
        part in line for part in re.findall("`([^`]+)`", fix.advice if fix else "")[:1]
    )


def _removal(lesson: Lesson, failures: list[Failure], fix: Recovery | None) -> str:
    if fix and fix.run_first:
        return f"Add {code_span(clip(fix.run_first, 80))} to what sets up a new checkout or worktree."
    if fix and (swap := re.fullmatch(_SWAP, fix.advice)):
        has_trigger = any(trigger.kind == "command" and trigger.value == swap["old"] for trigger in lesson.when)
        edit = "" if has_trigger else f"hardwon edit {lesson.id} --when {shlex.quote('command:' + swap['old'])} && "
        accept = "" if lesson.reviewed else f"hardwon review --accept {lesson.id} && "
        gate = f"hardwon promote {lesson.id} --to gate --rewrite {shlex.quote(swap['new'])}"
        return f"To have the call put right as it is made: {accept}{edit}{gate}"
    name = mistakes.missing_name(failures[0].error)
    if name.isupper():
        return f"Set {name} in the agent's environment, or say in the instructions how to run with it."
    return (
        f"Install {code_span(name)}, or say in the instructions what to use in its place." if name and not fix else ""
    )
