"""The loop's stage in a backtest: where would each lesson, or gate, have fired in a recording?

A call is tried at its result, since only that says whether its file was new.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from hardwon.checks.recorded import RecordedHistory, hands_work_over
from hardwon.core.step import Step
from hardwon.loop.advisor import Advisor
from hardwon.matching import triggers
from hardwon.matching.actions import effect
from hardwon.matching.kind import Event, Hit
from hardwon.matching.results.reader import has_failed
from hardwon.matching.situation import Situation
from hardwon.recall import showing
from hardwon.recall.finder import by_trigger
from hardwon.text.speakers import own_words

_EARLIER_CALLS = 30
_EARLIER_STEPS = 100
_MAX_OPEN_CALLS = 100
_MAX_PROMPT_LENGTH = 50_000


class Firing(NamedTuple):
    lesson: str
    hits: list[Hit]
    step: Step
    number: int
    """Which of the agent's calls it is, from 1. For any other step, how many came before."""
    situation: Situation
    prompt: str
    earlier: list[Step]
    """The results of the latest calls that ran a command, worked on a file or started a subagent."""
    changed: list[str]
    """In its turn."""
    conversation: list[Step]
    """The latest turns, replies and results."""


class Lookout:
    def __init__(self, advisor: Advisor) -> None:
        self._advisor = advisor
        is_subagent = bool(advisor.state.agent)
        self.past = advisor.past = RecordedHistory(advisor.workspace.project, is_subagent, advisor.expressions)
        self.past.context = advisor.context
        self.calls = 0
        self.failures: list[tuple[str, str]] = []
        """The lesson and the reason, each time that a `cel:` condition failed."""
        self._fired: list[Firing] = []
        self._open: list[tuple[int, Step]] = []
        self._earlier: deque[Step] = deque(maxlen=_EARLIER_CALLS)
        self._conversation: deque[Step] = deque(maxlen=_EARLIER_STEPS)
        self._reply = ""
        self._is_in_turn = False

    def see(self, step: Step) -> None:
        if step.kind != "result":  # a call's record is for the store, and slow to redact
            self._advisor.state.advance(step, self._advisor.settings)
        if step.kind in ("turn", "stop"):
            self.close_calls()
        match step.kind:
            case "start":
                self.past.locate(step)
            case "turn":
                self.past.begin_turn(own_words(step.text[:_MAX_PROMPT_LENGTH]))
                self._try(step, self.calls, "prompt")
            case "skill":
                if not self._is_in_turn:  # it was typed, with words that a recording does not keep
                    self.past.begin_turn(None)
                self._try(step, self.calls, "skill")
            case "action":
                self.past.locate(step)
                self.calls += 1
                self._open.append((self.calls, step))
                self.close_calls(keep=_MAX_OPEN_CALLS)
            case "result":
                self._on_result(step)
            case "stop":
                self._on_stop(step)
        if step.kind in ("turn", "reply", "result"):
            self._conversation.append(step)
        self._is_in_turn = step.kind not in ("start", "stop")
        self._reply = step.text if step.kind == "reply" else ""

    def take(self) -> list[Firing]:
        """Hand over what has fired since this was last called."""
        fired, self._fired = self._fired, []
        return fired

    def close_calls(self, keep: int = 0) -> None:
        """Try the calls that got no result."""
        while len(self._open) > keep:
            number, call = self._open.pop(0)
            self._try(call, number, "action")

    def _on_result(self, result: Step) -> None:
        same = (each for each in self._open if (each[1].tool, each[1].args) == (result.tool, result.args))
        if opened := next(same, None):
            self._open.remove(opened)
        number = opened[0] if opened else self.calls
        failed = result.ran and has_failed(result)
        situation = self._advisor.situation(result, failed)
        self.past.note_earlier_file(result, situation)
        # An edit that the host refused is made again, and would be found twice.
        if opened and not (failed and not result.command and effect(result) == "edit"):
            self._try(result, number, "action")
        if failed:
            self._try(result, number, "error")
        self.past.take_in(result, situation, failed)
        if result.command or result.path or hands_work_over(result):
            self._earlier.append(result)

    def _on_stop(self, stop: Step) -> None:
        """A turn that ends with no reply was interrupted, or its end was not recorded."""
        if reply := stop.text or self._reply:
            if not stop.agent:
                self._try(stop._replace(text=reply), self.calls, "stop")
            self.past.end_turn()

    def _try(self, step: Step, number: int, event: Event) -> None:
        situation = self._advisor.situation(step)
        for lesson, hits in self._matches(situation, event):
            if held := [hit for hit in hits if hit.holds_up]:
                so_far = self.past.prompt() or "", list(self._earlier), sorted(self.past.changed("turn"))
                self._fired.append(Firing(lesson, held, step, number, situation, *so_far, list(self._conversation)))
        self.failures += situation.failed.items()
        situation.failed.clear()

    def _matches(self, situation: Situation, event: Event) -> Iterator[tuple[str, list[Hit]]]:
        advisor = self._advisor
        matches = by_trigger(advisor.workspace, situation, event)
        for match in showing.without_mending(advisor.workspace, advisor.state, situation, matches):
            yield match.lesson.id, match.hits
        for gate in advisor.gates:
            yield gate.lesson, triggers.hits(situation, gate, event, "gate")
