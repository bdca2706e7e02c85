"""The loop's means of bringing lessons to the agent: finding them, putting them on trial, and wording them."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from hardwon.core.lesson import Lesson, expressions
from hardwon.core.settings import Settings
from hardwon.core.step import NO_CONTEXT, NO_VARIANT, Advice, Step, Variant
from hardwon.recall import delivery, wording
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace
from hardwon.text.words import fingerprint

if TYPE_CHECKING:
    from hardwon.capture.witness import Witness
    from hardwon.checks.history import LiveHistory
    from hardwon.checks.recorded import RecordedHistory
    from hardwon.core.gate import Gate
    from hardwon.matching.kind import Event, Hit
    from hardwon.matching.situation import Situation
    from hardwon.recall.finder import Match


class Advisor:
    """Advises one agent of one run. With `settings.retrieval` off, it finds no lessons."""

    def __init__(self, workspace: Workspace, state: RunState, settings: Settings, folder: str, host: str) -> None:
        self.workspace = workspace
        self.state = state
        self.settings = settings
        self.folder = folder
        self.host = host
        self.context = NO_CONTEXT
        self.keeps_traps = False
        """Whether this run's mistakes can become traps."""
        self.tells_ids = bool(host)
        """Whether the agent has a tool that takes a lesson's id."""
        self.witness: Witness | None = None
        """In a run that serves a customer, what keeps their data out of the lessons."""
        self.past: RecordedHistory | None = None
        """In a backtest, what the recording has shown so far. It stands in for the files, the store and git."""
        self.met: list[tuple[Step, Match]] = []
        """The lessons that have fired on this event's call or stop. `tally` records what came of these and the next."""
        self.held: list[tuple[Step, Lesson]] = []
        """The lessons that have turned it back, or whose gates have."""
        self.waived: list[tuple[Step, str, Hit]] = []
        """The lines of this event's call that a comment lets through, each with the id of the lesson that it waives."""
        self.withheld: list[Lesson] = []
        """The lessons that a holdout has kept back in this event."""
        self.failed: dict[str, str] = {}
        """By lesson, why a `cel:` condition could not be evaluated in this event."""
        self.step: Step | None = None
        """The step that is being answered."""
        self._described: tuple[Step, Situation] | None = None
        self._unchecked: set[str] = set()

    @cached_property
    def gates(self) -> "list[Gate]":
        return self.workspace.gates.in_force()

    @cached_property
    def variant(self) -> Variant:
        if not self.context:
            return NO_VARIANT
        from hardwon.evidence import variants

        return variants.of(self.context)

    @cached_property
    def expressions(self) -> tuple[str, ...]:
        """The `cel:` conditions of all lessons and gates. They decide what is kept of a call or a prompt."""
        return tuple(sorted({*self.workspace.index.expressions(), *expressions(*self.gates)}))

    @cached_property
    def pause(self) -> int:
        """A number for this event's call or stop, so that it is one pause however many lessons turn it back."""
        return 1 + int.from_bytes(os.urandom(6))

    @property
    def works_on_files(self) -> bool:
        """Whether it is a coding agent, as far as the run has shown. Any other may be serving a customer."""
        return bool(self.host) or any(record.is_of_a_shell or record.is_on_a_file for record in self.state.records)

    @property
    def tells_traps(self) -> bool:
        return self.keeps_traps and self.settings.retrieval

    def on_action(self, step: Step) -> Advice | None:
        """Pause a call that a trusted lesson is about, or else show the lessons that apply to it."""
        if step.tool.endswith(("hardwon__remember", "hardwon__edit")):
            self.state.filing = fingerprint(str(step.args.get("id") or step.args.get("rule")))
            return None
        if reason := delivery.earlier_pause(self.state, step):
            return Advice(reason, paused=True)
        situation = self.situation(step)
        matches = self.ungated(self.find("action", situation, self._has_a_say))
        self.waived += [(step, id, hit) for id, hit in situation.waived.items()]
        if not matches:
            return None
        from hardwon.recall import showing

        matches = [match for match in matches if self._is_borne_out(match.lesson, situation)]
        matches = showing.without_mending(self.workspace, self.state, situation, matches)
        self.met += [(step, match) for match in matches]
        due = showing.to_turn_back(self.settings, self.state, step, situation, matches)
        if advice := self.turn_back(due, situation, wording.PAUSE):
            self.held += [(step, lesson) for lesson in advice.lessons]
            delivery.note_pause(self.state, step, advice)
            return advice._replace(paused=True)
        if due:
            return None  # a holdout has kept them all back
        # Without a pause the advice comes too late for this call, and is judged by the rest of the task.
        later = showing.to_show(self.state, self.not_loaded(matches, situation), self.settings.max_lessons)
        hits = {match.lesson.id: match.hits for match in matches}
        return self.advise(self.open_trials(later, "task", situation.context, hits), hits=hits)

    def _has_a_say(self, match: "Match") -> bool:
        """Whether a lesson may yet hold this call up or be told for it. Most that apply again have had their say."""
        return any(
            lesson.id not in self.state.showings.shown or (not lesson.remind and any(hit.holds_up for hit in hits))
            for lesson, hits, _ in self.ungated([match])
        )

    def _is_borne_out(self, lesson: Lesson, situation: "Situation") -> bool:
        """A mined lesson is about a call only as far as its history goes."""
        if lesson.origin != "recovery" or not self.keeps_traps:
            return lesson.origin != "recovery" or lesson.reviewed
        from hardwon.capture.mined_checks import would_fail

        return would_fail(self.workspace, self.state, lesson, situation.commands)

    def on_failure(self, step: Step, record: CallRecord) -> Advice | None:
        """Show the lessons for a call's error."""
        situation = self.situation(step, failed=True)
        matches = self.find("error", situation)
        if matches and record.is_on_a_file:  # earlier releases mined the host's own message
            matches = [match for match in matches if match.lesson.origin != "recovery" or match.lesson.reviewed]
        return self.advise(self._due(matches, "error", situation))

    def recall(self, on: "Event", situation: "Situation", corrected: bool = False) -> list[Lesson]:
        """The lessons to show now, which are put on trial."""
        return self._due(self.find(on, situation), on, situation, corrected)

    def _due(
        self, matches: "list[Match]", on: "Event", situation: "Situation", corrected: bool = False
    ) -> list[Lesson]:
        if not (matches := self.not_loaded(matches, situation)):
            return []
        from hardwon.recall import showing

        due = showing.to_show(self.state, matches, self.settings.max_lessons, corrected)
        hits = {match.lesson.id: match.hits for match in matches}
        return self.open_trials(due, "error" if on == "error" else "prompt", situation.context, hits)

    def find(
        self, on: "Event", situation: "Situation", matters: "Callable[[Match], bool]" = lambda _: True
    ) -> "list[Match]":
        if not self.settings.retrieval:
            return []
        from hardwon.recall.finder import find

        matches = find(self.workspace, situation, on, matters)
        return [match for match in matches if match.lesson.id not in self.state.checks.exempt]

    def ungated(self, matches: "list[Match]") -> "list[Match]":
        """Drop the matches whose gate has had its say, and let the step through."""
        if not matches or not self.gates:
            return matches
        from hardwon.gates.enforce import left_to_pause

        return left_to_pause(self.gates, matches)

    def not_loaded(self, matches: "list[Match]", situation: "Situation") -> "list[Match]":
        """The matches, without the promoted and the adopted lessons that the host has already read from a file."""
        if not self.host or all(match.lesson.tier == "advice" and not match.lesson.source for match in matches):
            return matches
        return [match for match in matches if not self._is_loaded(match, situation)]

    def _is_loaded(self, match: "Match", situation: "Situation") -> bool:
        lesson = match.lesson
        if lesson.tier != "advice":
            from hardwon.escalate.instruction_files import is_loaded

            return is_loaded(self.workspace, lesson, self.host, self.state.skill, situation.path)
        is_being_broken = (lesson.breaks or not lesson.remind) and any(hit.holds_up for hit in match.hits)
        if not lesson.source or is_being_broken:
            return False
        from hardwon.instructions.loading import is_read_by

        host = self.workspace.host_files[self.host]
        return is_read_by(self.workspace.project.root, host, lesson.source_file, situation.path)

    def turn_back(self, due: "list[Match]", situation: "Situation", what_next: str) -> Advice | None:
        """Put the lessons on trial, and word them with their offending lines."""
        hits = {match.lesson.id: match.hits for match in due}
        lessons = self.open_trials(
            [match.lesson for match in due], situation.moment or "action", situation.context, hits
        )
        return self.advise(lessons, what_next, hits=hits, turns_back=True) if lessons else None

    def open_trials(
        self, lessons: list[Lesson], kind: str, context: str, hits: "dict[str, list[Hit]] | None" = None
    ) -> list[Lesson]:
        """Put the lessons on trial, and return those that a holdout does not keep back."""
        if not lessons:
            return []
        from hardwon.evidence import trials

        by_words = [id for id, found in (hits or {}).items() if not found]
        shown = trials.begin(self.workspace, self.state, lessons, kind, context, by_words, self.variant)
        self.withheld += [lesson for lesson in lessons if lesson not in shown]
        for lesson in lessons:
            self.state.showings.add(lesson.id, self.state.actions)
            pause = self.pause if kind in ("action", "stop") and lesson in shown else 0
            self.note_showing(wording.with_place(lesson, hits or {}), pause, (hits or {}).get(lesson.id))
        return shown

    def note_showing(self, lesson: Lesson, pause: int = 0, hits: "list[Hit] | None" = None) -> None:
        """Record that a lesson was told, with the call or the line behind it. Nothing of a prompt is kept."""
        step, call, error = self.step, "", ""
        if step and step.kind in ("action", "result", "stop"):
            from hardwon.checks.places import offence

            call = offence(step, min(hits or [], key=lambda hit: not hit.line, default=None))
            error = self.state.records[-1].error if step.kind == "result" and self.state.records else ""
        self.workspace.runs.add_showing(self.state, lesson, pause, call, error)

    def advise(
        self,
        lessons: list[Lesson],
        remark: str = "",
        lead: str = "",
        hits: "dict[str, list[Hit]] | None" = None,
        turns_back: bool = False,
    ) -> Advice | None:
        """Word the lessons, between a lead and a remark, within the budget of tokens."""
        budget = self.settings.max_tokens - wording.tokens(lead + remark)
        text = wording.wrap(lead, wording.describe(lessons, budget, hits, turns_back, self.tells_ids), remark)
        self.state.tokens += wording.tokens(text)
        return Advice(text, lessons=tuple(lessons)) if text else None

    def noting_gaps(self, advice: Advice | None) -> Advice | None:
        """Say if some lesson could not be tried, to the person, since the agent can do nothing about it."""
        if not self._unchecked:
            return advice
        gaps = wording.not_checked(self._unchecked)
        self._unchecked.clear()
        return (advice or Advice())._replace(notice=f"hardwon: {gaps}")

    def situation(self, step: Step, failed: bool = False) -> "Situation":
        """Describe the step once for all stages, so that no file is read, and git is not run, twice."""
        if self._described and self._described[0] is step:
            return self._described[1]
        from hardwon.matching.situation import Situation

        past = self.past
        situation: Situation = Situation.of(
            step,
            failed=failed,
            root=past.root if past else self.workspace.project.root,
            folder=step.folder if past else self.state.folder_of(step, self.folder),
            skill=self.state.skill,
            lessons_file=self.workspace.lessons_name if past else self.workspace.lessons_path,
            history=lambda: past or self._history(situation, step),
            is_past=past is not None,
        )
        situation.unchecked = self._unchecked
        situation.variant = self.variant
        situation.failed = self.failed
        self._described = step, situation
        return situation

    def _history(self, situation: "Situation", step: Step) -> "LiveHistory":
        from hardwon.checks.history import LiveHistory

        history = LiveHistory(self.workspace, self.state, situation, step)
        history.context = self.context
        return history
