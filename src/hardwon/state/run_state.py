"""What the loop remembers of one agent in one run. A hook is a new process each time, so all of it can be stored."""

import json
from typing import Any

from hardwon.core.settings import Settings
from hardwon.core.step import Step
from hardwon.matching.actions import effect
from hardwon.state.call import CallRecord
from hardwon.text.words import clip, fingerprint, words

_IDS_KEPT = 200
_MAY_RUN_TESTS = frozenset("make ci verify agent task test tests".split())


class RunState:
    def __init__(self, run: str, agent: str = "") -> None:
        self.run, self.agent = run, agent
        self.records: list[CallRecord] = []
        """The last few calls."""
        self.actions = 0
        self.answered = False
        """Whether the agent has done anything yet that a person could be correcting."""
        self.skill = ""
        self.previous_skill = ""
        """The one that the last turn ended in, which is what a correction in this turn is about."""
        self.filing = 0
        """Fingerprint of the rule that the agent is about to file, which ties the MCP call to this run."""
        self.shown: dict[str, list[int]] = {}
        """For each lesson that is in the agent's context, the values of `actions` at which it was shown."""
        self.paused: list[str] = []
        self.unread: dict[str, int] = {}
        """Pauses that the agent has yet to see: lesson id to a fingerprint of the action that was turned back."""
        self.sends_requests = False
        """Whether its source says when the model is called. If not, any result is taken as the end of a reply."""
        self.exempt: list[str] = []
        """Lessons that an `unless prompt:` switches off for this turn."""
        self.unresolved: dict[str, list[int]] = {}
        """For each mistake that awaits a recovery, the numbers of the calls that failed with it."""
        self.trials: dict[str, dict[str, Any]] = {}
        """The showings whose outcome is still open, by lesson id."""
        self.wants_failure = False
        """Whether the person has asked for a failing test."""
        self.tokens = 0
        self.microseconds = 0
        """How long the agent has waited for the loop and the judge, over the events that were written."""
        self.held: list[str] = []
        """Advice that was due when the agent could not be reached."""
        self.last_request = ("", "")
        """Its id and the advice that went with it, for when it is retried."""
        self.last_event = ""
        self.seen_at = 0.0
        self.seen: list[int] = []
        """Fingerprints of the ids of the latest turns and results."""
        self.refused: dict[str, str] = {}
        """The reason for each pause, by its call's id. Replaying that call is not the agent insisting."""

        # The guard's part.
        self.ticks = 0
        """Calls and replies, which is what cooldowns are counted in."""
        self.fresh_from = 0
        """Calls up to this number came before the person last spoke, or before a compaction."""
        self.thoughts = 0
        """Replies since the last call."""
        self.editing = False
        """An edit has started and not been reported. Hosts report a failure ahead of the rest of its batch."""
        self.invalid = (0, 0)
        """A fingerprint of what was wrong with the last call, if it was invalid, and how many times in a row."""
        self.has_run = False
        self.failed_tests = ""
        """The command, if the last test run failed."""
        self.concluded = ("", 0)
        """The label for carrying on although the agent says that it has what it needs, and the call it said so at."""
        self.promised = ""
        self.gave_up = False
        self.stop_held = False
        self.repairs = 0
        self.failed_repairs = 0
        self.repair_ended = (0, "")
        """The last repair that was closed: the call that it came after, and how it ended."""
        self.watch: dict[str, Any] = {}

        # The judge's part.
        self.task: list[str] = []
        self.last_reply = ""
        self.judged_at = 0
        self.stop_judged_at = 0

    def is_replay(self, step: Step) -> bool:
        """Whether this turn or result has been taken in before. From now on it has."""
        if not step.call or step.kind not in ("turn", "result") or not step.ran:
            return False
        if (key := fingerprint(f"{step.kind} {step.call}")) in self.seen:
            return True
        self.seen = [*self.seen[1 - _IDS_KEPT :], key]
        return False

    def advance(self, step: Step, settings: Settings) -> CallRecord | None:
        """Take a step in. Returns its record if it is the result of a call, and has not been reported before."""
        if step.kind == "action":
            self.editing |= bool(step.call) and effect(step) == "edit"
            return None
        if step.kind != "result" or effect(step) == "edit":
            self.editing = False
        self.unread, self.filing = self.unread if self.sends_requests else {}, 0
        self.answered |= step.kind in ("result", "reply", "stop")
        if step.kind in ("skill", "stop"):
            self.previous_skill = self.skill if step.kind == "stop" else ""
            self.skill = step.text if step.kind == "skill" else ""
        if step.kind == "turn" and self.sends_requests:
            self.shown = {}  # advice went with one request, and the model no longer has it
        if step.kind in ("start", "compaction"):
            self.shown, self.paused = {}, []  # a fresh context has none of what was shown
        if step.kind != "result" or not step.ran or (step.call and any(r.call == step.call for r in self.records)):
            return None
        self.actions += 1
        self.records = [*self.records[1 - settings.calls_kept :], CallRecord.of(step, self.actions)]
        return self.records[-1]

    def note(self, record: CallRecord) -> None:
        """Bring the guard's running facts up to date with a call."""
        self.ticks += 1
        self.thoughts, self.promised, self.gave_up = 0, "", False
        self.has_run |= record.effect == "run" or bool(record.command and record.effect != "look")
        if record.tests:
            self.failed_tests = clip(record.action, 120) if record.tests == "failed" else ""
        elif (
            record.effect == "run"
            and not record.failed
            and not record.command.startswith(("git ", "ruff "))
            and _MAY_RUN_TESTS.intersection(words(record.command.replace("_", " ") or record.tool))
        ):
            self.failed_tests = ""  # for all we know they pass now

    def drop(self, lesson: str) -> None:
        """Let go of a lesson that has been erased, and of the advice that quotes it."""
        self.trials.pop(lesson, None)
        self.held = [text for text in self.held if lesson not in text]
        self.refused = {call: text for call, text in self.refused.items() if lesson not in text}
        self.last_request = ("", "") if lesson in self.last_request[1] else self.last_request

    def to_json(self) -> str:
        """Without its records. What is still empty is left out, as a new state has it so."""
        return json.dumps({name: value for name, value in vars(self).items() if value and name != "records"})
