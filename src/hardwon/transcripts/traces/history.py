"""Rebuilds a conversation from its model calls, each of which repeats all, some or none of what came before."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hardwon.hosts.claude_code.messages import text_of
from hardwon.transcripts.dialects.neutral import INSTRUCTING, Message
from hardwon.transcripts.facts import tools_by_name
from hardwon.transcripts.traces.marks import marked, prefixes
from hardwon.transcripts.traces.span import Span

_SEARCHED = 50  # threads, so that a session of unrelated calls is not quadratic


class Setup(NamedTuple):
    """What tells one agent in a trace from another."""

    instructions: str
    tools: frozenset[str]

    def is_like(self, other: "Setup") -> bool:
        """Instructions often hold the time, so they decide only between agents without tools."""
        return self.tools == other.tools and (bool(self.tools) or self.instructions == other.instructions)


@dataclass
class Thread:
    """One agent's messages. A trace may also hold subagents', and a router's or a grader's."""

    setup: Setup
    is_aside: bool = False
    """Whether it only talks about another thread's messages, as a call for a title or a summary does."""
    messages: list[Message] = field(default_factory=list)
    calls: int = 0
    said: set[int] = field(default_factory=set)
    """The marks of the agent's own messages."""
    latest: list[int] = field(default_factory=list)
    """The marks of all that its latest model call was sent, and answered."""
    was_answered: bool = False
    trace: str = ""


class History:
    def __init__(self) -> None:
        self.threads: list[Thread] = []
        self._known: set[int] = set()

    def add(self, span: Span) -> None:
        """Take in what is new in a model call, or in a row."""
        given, answer = [*marked(span.inputs)], [*marked(span.outputs)]
        marks = [mark for mark, _ in given + answer]
        beginnings = prefixes(marks)
        if not marks or (beginnings[-1] in self._known and not span.follows):
            return  # it was recorded twice, or a later call came first
        self._known.update(beginnings)
        thread, repeated = self._place(span, given)
        for mark, message in (given + answer)[repeated:]:
            thread.messages.append(message | {"timestamp": message.get("timestamp") or span.start})
            if message["role"] == "assistant":
                thread.said.add(mark)
        thread.calls += 1
        thread.latest, thread.was_answered, thread.trace = marks, bool(answer), span.trace

    def _place(self, span: Span, given: list[tuple[int, Message]]) -> tuple[Thread, int]:
        """The thread that a call carries on, and how many of its messages that thread has already."""
        setup = _setup(span)
        fits = [(_overlap(each, span, given), each.setup.is_like(setup), each) for each in self.threads[-_SEARCHED:]]
        repeated, _, thread = max(reversed(fits), key=lambda fit: fit[:2], default=(0, False, None))
        if thread and repeated:
            is_asked = any(message["role"] == "user" for _, message in given[repeated:])
            if not (is_asked and _is_aside(setup, thread.setup) and span.kind == "model"):
                return thread, repeated
            self.threads.append(Thread(setup, is_aside=True))
            return self.threads[-1], 0
        carries_on = span.kind != "model" or span.follows or (given and given[0][1]["role"] == "tool")
        if thread and (thread.setup.is_like(setup) or carries_on):
            is_a_retry = not thread.was_answered or (span.trace and span.trace == thread.trace)
            return thread, _common(thread.latest, given) if is_a_retry else 0
        self.threads.append(Thread(setup))
        return self.threads[-1], 0


def _setup(span: Span) -> Setup:
    instructions = "\n".join(text_of(each.get("content")) for each in span.inputs if each["role"] in INSTRUCTING)
    return Setup(instructions, frozenset(tools_by_name(span.facts or {})))


def _is_aside(setup: Setup, other: Setup) -> bool:
    return bool(other.tools) and not setup.tools and setup.instructions != other.instructions


def _overlap(thread: Thread, span: Span, given: Sequence[tuple[int, Message]]) -> int:
    """How many of these messages the thread has. A person's words prove nothing, since every agent is sent them."""
    common = _common(thread.latest, given)
    if common == len(thread.latest):
        return common
    for count in range(len(given), 0, -1):
        mark, message = given[count - 1]
        # A row with no answer may hold only new messages, and then a short reply may be like an earlier one.
        if mark in thread.said and (span.kind == "model" or message.get("tool_calls") or count <= common):
            return max(count, common)
    return 0


def _common(marks: Sequence[int], given: Sequence[tuple[int, Message]]) -> int:
    differing = (index for index, (mark, (other, _)) in enumerate(zip(marks, given, strict=False)) if mark != other)
    return next(differing, min(len(marks), len(given)))
