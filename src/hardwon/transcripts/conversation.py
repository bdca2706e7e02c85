"""What every format needs: pairing results with calls, telling reasoning from a reply, and marking stops."""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from hardwon.core.step import UNPARSED, Step
from hardwon.transcripts.json_stream import parse_object

# A log that never answers its calls must not fill the memory with them.
_MAX_WAITING = 1000


class _Waiting(NamedTuple):
    source_id: str
    batch: int
    action: Step


class Conversation:
    """One agent's side of a run. Each method returns the steps that are certain by then."""

    def __init__(self, agent: str = "") -> None:
        self.agent = agent
        self.text = ""
        """What the agent last wrote. It is held until we know whether a call goes with it."""
        self.in_turn = False
        self._thinking = ""
        self._reasoning = ""
        self._batch = 0
        self._waiting: deque[_Waiting] = deque(maxlen=_MAX_WAITING)

    def wrote(self, text: str, thinking: str = "") -> list[Step]:
        text, thinking = text.strip(), thinking.strip()
        steps = self.end_message() if self.text and text else []
        self.text = text or self.text
        self._thinking = thinking or self._thinking
        self.in_turn = True
        return steps

    def called(self, tool: str, arguments: object, source_id: str, call: str, folder: str = "") -> Step:
        """Make the step of a call. `source_id` is what the result will refer to. `call` is the id to report."""
        if self.text or self._thinking:
            self._reasoning = "\n\n".join(filter(None, (self._thinking, self.text)))
            self.text = self._thinking = ""
        action = Step(
            "action",
            tool=tool,
            args=_args(arguments),
            call=call,
            agent=self.agent,
            reasoning=self._reasoning,
            folder=folder,
        )
        self._waiting.append(_Waiting(source_id, self._batch, action))
        self.in_turn = True
        return action

    def answered(self, source_id: str, tool: str = "") -> Step:
        """The action that a result belongs to. Where ids are missing or reused, the first of the latest calls."""
        if len(self._waiting) == 1 and self._waiting[0].source_id == source_id:
            return self._waiting.pop().action
        if source_id:
            matches = [entry for entry in self._waiting if entry.source_id in (source_id, "")]
        else:
            matches = [entry for entry in self._waiting if entry.action.tool == tool] or list(self._waiting)
        if not matches:
            return Step("action", tool=tool, call=source_id, agent=self.agent)
        match = max(matches, key=lambda entry: (entry.source_id == source_id, entry.batch))
        self._waiting.remove(match)
        return match.action

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def end_message(self) -> list[Step]:
        """End the agent's message. Text that no call has claimed by now was a reply."""
        steps = [Step("reply", self.text, agent=self.agent)] if self.text else []
        self.text = self._thinking = self._reasoning = ""
        self._batch += 1
        return steps

    def end_turn(self) -> list[Step]:
        steps = self.end_message()
        if self.in_turn:
            steps.append(Step("stop", agent=self.agent))
        self.in_turn = False
        return steps

    def heard(self, words: str) -> list[Step]:
        """End the agent's turn and add the person's, unless they said nothing."""
        return [*self.end_turn(), Step("turn", words, agent=self.agent)] if words else []


def skill_started(result: Step) -> Iterator[Step]:
    """The skill that a call to Claude Code's Skill tool loaded, if it did."""
    if result.tool == "Skill" and result.ran and result.ok is not False and (name := string(result.args, "skill")):
        yield Step("skill", name, agent=result.agent)


def blocks(content: object, *types: str) -> list[dict[str, Any]]:
    """The blocks of these types in a message's content."""
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") in types]


def thinking_in(content: object) -> str:
    return "\n".join(string(block, "thinking") for block in blocks(content, "thinking"))


def string(fields: Mapping[str, Any], *keys: str) -> str:
    """The first of these fields that holds text, or a whole number as ids do. A log may hold anything anywhere."""
    for key in keys:
        value = fields.get(key)
        if type(value) is int or (value and isinstance(value, str)):
            return str(value)
    return ""


def time_of(value: object) -> float:
    """Read an ISO 8601 time, or seconds or milliseconds since the epoch, as seconds since then. 0 if it is none."""
    if isinstance(value, int | float):  # a number outside these ranges counts from some other start
        return value if 1e9 <= value < 1e10 else value / 1000 if 1e12 <= value < 1e13 else 0
    try:
        return datetime.fromisoformat(value).timestamp() if isinstance(value, str) else 0
    except (ValueError, OverflowError, OSError):
        return 0


def dated(steps: Iterable[Step], at: float) -> Iterable[Step]:
    """Give a row's steps its time. Not a reply or a stop, which are from an earlier row and were only held back."""
    return (step if step.kind in ("reply", "stop") else step._replace(at=at) for step in steps) if at else steps


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return ""


def _args(arguments: object) -> Mapping[str, Any]:
    if isinstance(arguments, dict):
        return arguments
    if arguments is None or arguments == "":
        return {}
    if not isinstance(arguments, str):
        return {UNPARSED: as_json(arguments)}
    parsed = parse_object(arguments)
    return {UNPARSED: arguments} if parsed is None else parsed
