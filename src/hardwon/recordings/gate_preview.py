"""What a gate would have met, before it is turned on."""

import re
from functools import cache
from typing import Any, NamedTuple

from hardwon.core.gate import Gate
from hardwon.core.lesson import Lesson, expressions
from hardwon.core.step import Step
from hardwon.escalate.gate_making import warnings
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import for_events, hits, looks_at_content
from hardwon.recordings import whereabouts
from hardwon.recordings.backtest import backtest
from hardwon.state.call import CallRecord
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

_PAST_CALLS = 20_000
_EXAMPLES = 10


class GatePreview(NamedTuple):
    gate: str
    incident: str
    """The call behind the lesson that the gate matches. Empty if there is none on record."""
    incident_on_record: bool
    """Whether any call from the lesson's runs is still on record. If so and none matches, the trigger is wrong."""
    matched: int
    looked_at: int
    examples: list[str]
    warnings: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    """Its exceptions, which `gate` does not give."""
    fired: tuple[str, ...] | None = None
    """For a gate on lines, the stop or an expression, with no recording to try it on: its lesson's latest pauses."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"warnings": list(self.warnings), "unless": list(self.unless)}


def preview(workspace: Workspace, lesson: Lesson, gate: Gate) -> GatePreview:
    """Try a gate on the recordings, the store's calls from other runs, and those that the lesson's mistake quotes."""

    @cache
    def meets(tool: str, *args: tuple[str, str]) -> bool:
        situation = Situation.of(Step("action", tool=tool, args=dict(args)), root=workspace.project.root, is_past=True)
        return bool(hits(situation, gate, "action", "gate"))

    recorded = backtest(workspace, [gate], whereabouts.reading(workspace, [], newest_first=True), _PAST_CALLS)
    # A stored call has its arguments only as text, and no results or context. An expression would fail on each.
    has_expression = bool(expressions(gate))
    past_calls = [] if has_expression else workspace.runs.past_calls(_PAST_CALLS)
    stored = [(run, call) for run, call in past_calls if run not in recorded.runs]
    # The store has no edit's text and no turn's end, but where the lesson has fired is known.
    needs_recording = has_expression or looks_at_content(gate) or bool(for_events(gate.triggers, "stop"))
    stored = [] if needs_recording and recorded.runs else stored
    is_tried = not needs_recording or bool(recorded.runs)
    matched = [(run, clip(call.action, 200)) for run, call in stored if meets(call.tool, *_arguments(call))]
    matched += [(recorded.key_of[hit.run], hit.line) for hit in recorded[0].hits]

    its_runs = {occurrence.run for occurrence in workspace.occurrences.of(lesson.id)}
    incidents = [action for run, action in matched if run in its_runs]
    incidents += [span for span in re.findall(r"`([^`]+)`", lesson.mistake) if meets("Bash", ("command", span))]
    fired = [] if is_tried else [each["why"] for each in workspace.runs.showings(lesson.id) if each["paused"]]
    return GatePreview(
        gate=gate.summary,
        incident=incidents[0] if incidents else "",
        incident_on_record=is_tried and not its_runs.isdisjoint([*recorded.runs, *(run for run, _ in stored)]),
        matched=len(matched),
        looked_at=len(stored) + recorded.calls,
        examples=list(dict.fromkeys(action for _, action in matched))[:_EXAMPLES],
        warnings=tuple(warnings(lesson, gate, workspace.project.root)),
        unless=tuple(map(str, gate.unless)),
        fired=None if is_tried else tuple(fired[-_EXAMPLES:]),
    )


def _arguments(call: CallRecord) -> list[tuple[str, str]]:
    """Give as much of a stored call's arguments as was kept."""
    return [("command", call.command)] if call.command else [*call.args.items(), ("path", call.path)]
