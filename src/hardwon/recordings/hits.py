"""A place where a lesson would have fired in a recording, in words. All of its text is redacted."""

import time
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

from hardwon.checks.places import where
from hardwon.checks.recorded import hands_work_over
from hardwon.core.step import Step
from hardwon.loop.lookout import Firing
from hardwon.matching.actions import effect
from hardwon.matching.edits.edit import lines_of
from hardwon.matching.kind import Hit
from hardwon.matching.results.errors import error_line
from hardwon.matching.results.reader import command_status, is_in_background
from hardwon.sanitize.storable import redact_and_clip

_LINE_LENGTH = 200
_PROMPT_LENGTH = 400
_NEIGHBOURS = 4
_RAW_LENGTH = 3_000  # enough past what is shown for a secret at the cut to be recognized

Detail = Literal["", "work", "conversation"]
"""What is kept with a hit for a model to judge it by: nothing, a coding agent's work, or all that was said."""


class PastHit(NamedTuple):
    """Read it by attribute: the order of fields is not a promise."""

    run: str
    step: int
    """Which of its agent's calls it is, from 1. At a stop or a prompt, how many came before."""
    agent: str
    on: str
    """`call`, `stop`, `turn` or `skill`."""
    call: str
    """The recording's id for the call. At a stop, for the last one."""
    at: float
    """0 if the recording does not say when."""
    line: str
    """The offending line with its file, or else the command, the tool or the reply."""
    why: str
    """How the lesson's conditions stood, where the line does not show that."""
    prompt: str
    folder: str = ""
    """Where a command ran, from the project's root."""
    turned_down: bool = False
    """Whether the person, a hook or a permission rule kept the call from running."""
    status: str = ""
    """For a command: `passed`, `failed` or `unknown`."""
    error: str = ""
    before_rule: bool = False
    """Whether it is from before its adopted rule was written."""
    surroundings: "Surroundings | None" = None

    @property
    def date(self) -> str:
        return time.strftime("%Y-%m-%d", time.localtime(self.at)) if self.at else ""

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict() | {"date": self.date or None}
        return {name: value for name, value in fields.items() if name not in ("at", "surroundings")}


class Surroundings(NamedTuple):
    """What it takes to judge a hit. Few hits are judged, so this text is not redacted until it is used."""

    near: str
    """The whole command, the lines round an offending one, or the reply."""
    earlier: Sequence[str]
    """The latest calls that did more than look, in words."""
    changed: Sequence[str]
    """In its turn."""
    conversation: Sequence[Step] = ()
    """For a policy, what led up to it, and then the call or the stop itself."""


def describe(firing: Firing, run: str, last_call: str, at: float, detail: Detail) -> PastHit:
    step, hit = firing.step, firing.hits[0]
    on = "call" if step.kind in ("action", "result") else step.kind
    status = command_status(step, hit.command) if hit.command and step.kind == "result" and step.ran else ""
    found = PastHit(
        run,
        firing.number,
        step.agent,
        on,
        call=step.call if on == "call" else last_call,
        at=step.at or at,
        line=_line(firing, hit),
        why=_safe("; ".join(hit.reasons), _PROMPT_LENGTH),
        prompt=_safe(firing.prompt, _PROMPT_LENGTH),
        folder=_safe(firing.situation.relative(hit.command.folder or "."), _LINE_LENGTH) if hit.command else "",
        turned_down=not step.ran and not is_in_background(step),
        status=status,
        error=_safe(error_line(step.text), _LINE_LENGTH) if status == "failed" else "",
    )
    if not detail:
        return found
    if detail == "conversation":
        return found._replace(surroundings=Surroundings("", (), (), [*firing.conversation, step]))
    return found._replace(surroundings=Surroundings(_near(firing, hit), _earlier(firing), firing.changed))


def _line(firing: Firing, hit: Hit) -> str:
    step, situation = firing.step, firing.situation
    if hit.line:
        return where(hit)
    if step.command:
        return _safe(hit.command.source if hit.command else step.command, _LINE_LENGTH)
    if step.tool:
        target = hit.path or (situation.relative(step.path) if step.path else str(dict(step.args)))
        return _safe(f"{step.tool} {target}", _LINE_LENGTH)
    return _safe(step.text, _LINE_LENGTH)


def _near(firing: Firing, hit: Hit) -> str:
    edit = hit.edit or next((each for each in hit.edits_in(firing.situation) if hit.path), None)
    if not edit:
        return firing.step.command or ("" if firing.step.tool else firing.step.text)
    if not hit.line:
        return "\n".join(text for _, text in edit.added)[:_RAW_LENGTH] or edit.new[:_RAW_LENGTH]
    lines = lines_of(edit.old if hit.is_removed else edit.new)
    return "\n".join(lines[max(0, hit.line - 1 - _NEIGHBOURS) : hit.line + _NEIGHBOURS])


def _earlier(firing: Firing) -> list[str]:
    said = []
    for call in firing.earlier:
        if hands_work_over(call):
            said.append("started a subagent, whose calls are not shown")
        elif call.command and effect(call) != "look":
            ending = "did not finish" if not call.ran else "failed" if call.ok is False else "ran"
            said.append(f"{ending}: {call.command[:_RAW_LENGTH]}")
        elif effect(call) == "edit" and call.ran and call.ok is not False:
            said.append(f"edited {firing.situation.relative(call.path)}")
    return [line for line, _ in groupby(said)]


@lru_cache(maxsize=256)  # a turn's hits share its prompt
def _safe(text: str, length: int) -> str:
    return " ".join(redact_and_clip(text.strip(), length).split())
