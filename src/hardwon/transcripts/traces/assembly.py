"""Makes one run of the spans of a conversation."""

from collections.abc import Iterator
from typing import Any

from hardwon.core.step import Step
from hardwon.transcripts.chat import chat_steps, with_subagents
from hardwon.transcripts.dialects.neutral import Message
from hardwon.transcripts.facts import tools_by_name
from hardwon.transcripts.skips import Skip
from hardwon.transcripts.traces.history import History
from hardwon.transcripts.traces.outcomes import add_outcomes
from hardwon.transcripts.traces.span import Span

# What tracers put among an application's metadata.
_BOOKKEEPING = ("ls_", "lc_", "langgraph_", "langfuse_", "checkpoint_ns", "is_langchain_root", "usage_metadata")


class Assembly:
    """Takes the spans in order of time, and keeps only what is new in each."""

    def __init__(self) -> None:
        self.name = ""
        """The id that the log gives the run, if it gives one."""
        self.place = ""
        self._history = History()
        self._of_roots = History()
        self._first: Span | None = None
        """A first row is held back. If it stays alone, its messages need no rebuilding."""
        self._lines: list[Message] = []
        self._tools: dict[object, Span] = {}
        self._facts = {True: _Facts(), False: _Facts()}
        self._empty: dict[object, str] = {}
        self._filled: set[str] = set()
        self._has_a_root = False

    def add(self, span: Span) -> None:
        self._has_a_root |= span.is_root
        if span.kind == "tool":
            self._tools[span.id or object()] = span
            return
        self._facts[span.is_root].add(span.facts or {})
        if span.kind == "other":
            if span.has_content:
                self._of_roots.add(span)
        elif not span.has_content:
            self._empty[span.id or object()] = span.remedy or self._empty.get(span.id, "")
        else:
            self._filled.add(span.id)
            self._add_messages(span)

    @property
    def facts(self) -> dict[str, Any]:
        """Where they differ, a root's word counts over another span's, and a later one's over an earlier one's."""
        facts = _Facts()
        facts.add(self._facts[False].merged())
        facts.add(self._facts[True].merged())
        return facts.merged()

    def steps(self, skip: Skip) -> Iterator[Step] | None:
        """None if the spans hold no conversation."""
        missing = [remedy for id, remedy in self._empty.items() if id not in self._filled]
        for remedy in missing:
            skip("model call", "recorded without content" + (f"; {remedy}" if remedy else ""))
        if self._first or (self._lines and not self._history.threads):
            return chat_steps([*(self._first.inputs if self._first else ()), *self._lines], skip)
        threads = [each for each in self._history.threads or self._of_roots.threads if not each.is_aside]
        if not threads and (calls := self._tools_alone()):
            if not missing:
                skip("conversation", "read from the spans of tools alone, since no model call was recorded")
            return chat_steps(calls, skip)
        if not threads:
            if not missing and (self._has_a_root or self._tools):
                skip("trace", "with no model call")
            return None
        threads[0].messages += self._lines
        add_outcomes(threads, [*self._tools.values()], skip)
        acting = [each for each in threads if any(message["role"] == "tool" for message in each.messages)]
        main = acting[0] if acting else max(threads, key=lambda each: (bool(each.setup.tools), len(each.messages)))
        if not self._history.threads and not acting:
            skip(
                "conversation",
                "with no call, read from the trace's root alone; if it had calls, export the child runs too",
            )
        kept = {id(each) for each in (main, *acting)}
        for _ in range(sum(each.calls for each in self._history.threads if id(each) not in kept)):
            skip("model call", "outside the conversation, such as a router's or a grader's")
        return with_subagents(chat_steps(main.messages, skip), (chat_steps(each.messages, skip) for each in acting[1:]))

    def _tools_alone(self) -> list[Message]:
        """Without their arguments, calls that differ would look like a loop."""
        tools = self._tools.values()
        if any(span.inputs[0]["tool_calls"][0]["arguments"] is None for span in tools):
            return []
        return [each | {"timestamp": span.start} for span in tools for each in (*span.inputs, *span.outputs)]

    def _add_messages(self, span: Span) -> None:
        is_first = not (self._first or self._lines or self._history.threads)
        if is_first:
            self.name, self.place = span.name, span.place
        if span.kind == "lines":
            self._lines += span.inputs
        elif is_first and span.kind == "row":
            self._first = span
        else:
            for each in filter(None, (self._first, span)):
                self._history.add(each)
            self._first = None


class _Facts:
    def __init__(self) -> None:
        self._facts: dict[str, Any] = {}
        self._tools: dict[str, object] = {}

    def add(self, facts: dict[str, Any]) -> None:
        self._tools |= tools_by_name(facts)
        for key, value in facts.items():
            before = self._facts.get(key)
            if isinstance(value, dict) and isinstance(before, dict):
                value = before | value
            elif key in ("scores", "feedback") and isinstance(value, list) and isinstance(before, list):
                value = before + value
            if value not in (None, "") or key not in self._facts:
                self._facts[key] = value

    def merged(self) -> dict[str, Any]:
        facts = self._facts | ({"tools": [*self._tools.values()]} if self._tools else {})
        if isinstance(metadata := facts.get("metadata"), dict):
            facts["metadata"] = {key: value for key, value in metadata.items() if not key.startswith(_BOOKKEEPING)}
        return facts
