"""What the loop remembers of one agent in one run. A hook is a new process each time, so all of it can be stored.

Each package that remembers something has a part of the state, which others only read. The stored form is one flat
JSON object, which other releases that share the store read and write too: a key never changes, and no two parts may
use the same one.
"""

import json
from typing import Any

from hardwon.core.settings import Settings
from hardwon.core.step import Step
from hardwon.matching.actions import effect, name_words
from hardwon.state.call import CallRecord
from hardwon.text.words import fingerprint

_IDS_KEPT = 200
_FOLDERS_KEPT = 8
_SCHEDULED_KEPT = 8
_SCHEDULERS = frozenset({"cron", "schedule", "wakeup"})


class ShowingsState:
    """Recall's part: which lessons the agent has been shown, or paused for."""

    def __init__(self) -> None:
        self.shown: dict[str, list[int]] = {}
        """For each lesson that is in the agent's context, the values of `actions` at which it was shown."""
        self.paused: list[str] = []
        """The lessons that have had their one pause."""
        self.unread: dict[str, int] = {}
        """Pauses that the agent has yet to see: lesson id to a fingerprint of the action that was turned back."""

    def add(self, lesson: str, actions: int) -> None:
        """Note that a lesson was shown after this many calls."""
        self.shown.setdefault(lesson, []).append(actions)

    def advance(self, step: Step, sends_requests: bool) -> None:
        """Note that the agent has read its pauses, or has lost what it was shown."""
        if step.kind == "request" or not sends_requests:
            self.unread = {}
        if step.kind == "turn" and sends_requests:
            self.shown = {}  # advice went with one request, and the model no longer has it
        if step.kind in ("start", "compaction"):  # a fresh context has none of what was shown
            self.shown = {}
            self.paused = []


class ChecksState:
    """The checks' part. It has no text of a reply or an edit, and a prompt's only for a `cel:` condition."""

    def __init__(self) -> None:
        self.prompt_meets: list[str] = []
        """The values of the `prompt` conditions that this turn's prompt has met."""
        self.prompt: list[str] = []
        """This turn's prompt, redacted, if an expression reads it. It is in a list, since it may be empty."""
        self.reply_meets: list[str] = []
        """The same for `reply`, from a source that reports the last reply ahead of the stop."""
        self.exempt: list[str] = []
        """In a turn that began under an earlier release, the lessons that its prompt switched off."""
        self.turns_begun = 0
        self.turned_back: list[str] = []
        """Checksums of the violations that have been turned back in this turn."""
        self.calls_turned_back: list[str] = []
        self.insisted_on: dict[str, int] = {}
        """For a checksum of each violation that the agent went ahead with, how many of it there were."""
        self.went_ahead: list[str] = []
        """The lessons whose pause the agent has overruled."""
        self.overruled: dict[str, list[int]] = {}
        """For each lesson that has turned the agent back, checksums of the calls that are on record as going ahead."""
        self.open_calls: dict[str, list[str]] = {}
        """The lessons that have just turned back each call, where the application may run it all the same."""
        self.open_stops: list[str] = []
        """The lessons that have held a stop in this turn, until a later one shows what came of that."""
        self.failures: list[int] = []
        """Checksums of the lessons whose `cel:` condition is on record as failing, each with its reason."""
        self.reviews_asked: list[str] = []
        """The self-reviews that this turn has had."""
        self.to_tell: list[str] = []
        """Lessons that fired at a stop and may not hold it. They open the next turn."""
        self.under_way: list[dict[str, Any]] = []
        """The calls that have been let through and have not ended, as `checks/under_way.py` notes them."""

    def advance(self, step: Step) -> None:
        if step.kind in ("turn", "reply", "stop", "request"):
            self.under_way = []
        if step.kind == "turn":
            self.turns_begun += 1
            self.prompt = []
            self.exempt = []
            self.turned_back = []
            self.reviews_asked = []
            self.open_calls = {}
            self.open_stops = []
        if step.kind in ("turn", "result"):
            self.reply_meets = []


class DeliveryState:
    """Delivery's part: the text of advice that is yet to be given, or may have to be given again."""

    def __init__(self) -> None:
        self.held: list[str] = []
        """Advice that was due when the agent could not be reached."""
        self.last_request = ("", "")
        """The id of the last request to the model, and the advice that went with it, for when it is retried."""
        self.pause_reasons: dict[str, str] = {}
        """The reason for each of the latest pauses, by its call's id and path."""
        self.rewrites: dict[str, str] = {}
        """The lesson whose gate rewrote each open call, by the call's id and a checksum of its command."""
        self.asked: list[dict[str, Any]] = []
        """The latest calls that a gate has put to a person, as `loop/approvals.py` notes them."""
        self.quoted: list[str] = []
        """The lessons that any of this text may quote without giving their ids."""
        self.lasting: dict[str, bool] = {}
        """The lessons that hold throughout a Python agent's run, each with whether `held` has it already."""

    def drop(self, lesson: str) -> None:
        """Let go of the advice that quotes a lesson, or that may."""
        if lesson in self.quoted:
            self.held, self.pause_reasons, self.last_request, self.quoted = [], {}, ("", ""), []
            self.lasting = dict.fromkeys(self.lasting, False)
        self.lasting.pop(lesson, None)
        self.asked = [each for each in self.asked if each["lesson"] != lesson]
        self.held = [text for text in self.held if lesson not in text]
        self.pause_reasons = {call: text for call, text in self.pause_reasons.items() if lesson not in text}
        if lesson in self.last_request[1]:
            self.last_request = ("", "")


class MiningState:
    """Capture's part: the failures that a later call may recover from, and what the traps need to know."""

    def __init__(self) -> None:
        self.unresolved: dict[str, list[int]] = {}
        """For each mistake that awaits a recovery, the numbers of the calls that failed with it."""
        self.edited: list[int] = []
        """Checksums of the names of the files that the run has changed."""
        self.set_up: list[int] = []
        """Checksums of the steps with which it has installed, built or configured something."""
        self.told: list[str] = []
        """The places whose traps are in the agent's context."""
        self.aged: list[str] = []
        """The places for whose traps this run has been counted."""
        self.watched: dict[str, list[int]] = {}
        """For each trap that was told, its `shape` and its `cure`, until a call has one of them."""
        self.heard = ""
        """In a run that serves a customer, a `WordSet` of what the person has said and the tools have given."""
        self.ids: list[int] = []
        """Checksums of the ids and addresses that the person has given."""
        self.opening = 0
        """A checksum of their first turn."""
        self.is_withdrawn = False
        """Whether the run has been reported as failed."""


class GuardState:
    """The guard's part: running facts about the agent's progress, and the repairs that were made."""

    def __init__(self) -> None:
        self.ticks = 0
        """Calls and replies so far, which is what cooldowns are counted in."""
        self.fresh_from = 0
        """Calls up to this number came before the person last spoke, or before a compaction."""
        self.idle_replies = 0
        """Replies since the last call."""
        self.invalid_call = (0, 0)
        """A fingerprint of what was wrong with the last call, if it was invalid, and how many times in a row."""
        self.has_run_code = False
        """Whether the agent has run anything that may have been tests."""
        self.has_checked = False
        """Whether it has run a build, a linter or anything else that is known to be no test."""
        self.is_waiting = False
        """Whether it has work going on in the background, so that saying so and doing nothing is right."""
        self.failed_tests = ""
        """The command, if the last test run is known to have failed."""
        self.conclusion = ("", 0)
        """The label for carrying on although the agent says that it has what it needs, and the call it said so at."""
        self.promised = ""
        """The sentence in which the last reply announced an action, until a call follows."""
        self.gave_up = False
        """Whether the last reply admitted defeat, until a call follows."""
        self.stop_held = False
        """Whether the guard has had its say at a stop in this turn. It does not repeat itself."""
        self.repairs = 0
        """Soft repairs made in this run."""
        self.failed_repairs = 0
        """Repairs in a row that did not help."""
        self.last_closed_repair = (0, "")
        """The call that it came after, and how it ended."""
        self.open_repair: dict[str, Any] = {}
        """The fields of its `Watch`, if there is one."""
        self.answers: list[list[int]] = []
        """For `refuse_repeats`, checksums of each call and its output, since anything may have changed unseen."""
        self.running: list[int] = []
        """The latest calls that have begun since one ended."""
        self.refusals: list[int] = []
        """A call for each refusal since one ran."""
        self.insisted: list[int] = []
        """The calls that the agent sent until they ran."""


class JudgeState:
    """The judge's part: what a model is shown of the run, and when it was last asked."""

    def __init__(self) -> None:
        self.turns: list[str] = []
        """What the person said first, and last."""
        self.last_reply = ""
        self.asked_at = 0
        """The value of `actions` at the last request for a diagnosis."""
        self.asked_at_stop = 0
        """The same, for the last one at a stop."""


class RunState:
    """The parts, and the facts about the run that the loop keeps for all of them."""

    def __init__(self, run: str, agent: str = "") -> None:
        self.run = run
        self.agent = agent
        self.records: list[CallRecord] = []
        """The last few calls."""
        self.actions = 0
        """How many calls have finished."""
        self.has_acted = False
        """Whether the agent has done anything yet that a person could be correcting."""
        self.is_in_python = False
        """Whether it is known to be an application's agent, and no host's. It is set as its run is opened."""
        self.editing = False
        """An edit has started and not been reported. Hosts report a failure ahead of the rest of its batch."""
        self.started_in: dict[str, str] = {}
        """Where the latest commands with a `cd` began, by checksum. A host may report where they ended."""
        self.skill = ""
        self.previous_skill = ""
        """The one that the last turn ended in, which is what a correction in this turn is about."""
        self.filing = 0
        """Fingerprint of the rule that the agent is about to file, which ties the MCP call to this run."""
        self.to_file = ""
        """The candidate that the agent was last nudged to file."""
        self.could_not_file = False
        """Whether the host has since kept it from that."""
        self.scheduled: list[int] = []
        """Checksums of the prompts that the agent has had the host send it later."""
        self.open_edits = 0
        self.is_in_a_batch = False
        """Whether the next edit to end was sent together with the last, before the agent saw how that went."""
        self.wants_failure = False
        """Whether the person has asked for a failing test."""
        self.stops_held = 0
        """How often the agent has been sent back to work in this turn, for whatever reason."""
        self.sends_requests = False
        """Whether its source says when the model is called. If not, any result is taken as the end of a reply."""
        self.handled_steps: list[int] = []
        """Fingerprints of the ids of the latest turns and results."""
        self.last_event = ""
        """The id of the event that this state was last stored for."""
        self.seen_at = 0.0
        """When the run was last noted as active."""
        self.tokens = 0
        """An estimate of how many the advice has added to the agent's context."""
        self.microseconds = 0
        """How long the agent has waited for the loop and the judge, over the events that were written."""

        self.showings = ShowingsState()
        self.checks = ChecksState()
        self.delivery = DeliveryState()
        self.mining = MiningState()
        self.guard = GuardState()
        self.judge = JudgeState()
        self.trials: dict[str, dict[str, Any]] = {}
        """Evidence's part: the showings whose outcome is still open, by lesson id."""

    def is_replay(self, step: Step) -> bool:
        """Whether this turn or result has been taken in before. From now on it has."""
        if not step.call or step.kind not in ("turn", "result") or not step.ran:
            return False
        key = fingerprint(f"{step.kind} {step.call}")
        if key in self.handled_steps:
            return True
        self.handled_steps = [*self.handled_steps, key][-_IDS_KEPT:]
        return False

    def has_scheduled(self, turn: str) -> bool:
        """Whether this turn is a prompt that the agent wrote for itself. A host may put a line of its own above it."""
        return bool(self.scheduled) and any(_opening_of(line) in self.scheduled for line in turn.split("\n", 5)[:5])

    def note_request(self, step: Step) -> None:
        """Note that the model is being called, and so is about to read the pauses."""
        self.sends_requests = True
        self.checks.advance(step)
        self.showings.advance(step, self.sends_requests)

    def folder_of(self, step: Step, reported: str) -> str:
        """Give the folder in which a step began, and note it if the step is about to leave it."""
        command = step.command
        if not reported or not ("cd " in command or "pushd " in command):
            return reported
        key = f"{fingerprint(command):x}"
        if step.kind == "action":
            self.started_in = dict([*self.started_in.items(), (key, reported)][-_FOLDERS_KEPT:])
        return self.started_in.get(key, reported)

    def advance(self, step: Step, settings: Settings) -> CallRecord | None:
        """Take a step in. Returns its record if it is the result of a call, and has not been reported before."""
        if step.kind == "action":
            self._note_action(step)
            return None
        was_in_a_batch = self.is_in_a_batch
        if step.kind != "result" or effect(step) == "edit":
            self.editing = False
        self.open_edits = max(0, self.open_edits - 1) if step.kind == "result" and effect(step) == "edit" else 0
        self.is_in_a_batch = self.open_edits > 0
        self.filing = 0
        if step.kind == "turn":
            self.stops_held = 0
        if step.kind in ("result", "reply", "stop"):
            self.has_acted = True
        if step.kind == "skill":
            self.previous_skill = ""
            self.skill = step.text
        elif step.kind == "stop":
            self.previous_skill = self.skill
            self.skill = ""
        self.showings.advance(step, self.sends_requests)
        self.checks.advance(step)
        if step.kind in ("start", "compaction") or (step.kind == "turn" and self.sends_requests):
            self.mining.told = []
        if step.kind != "result" or not step.ran or (step.call and any(r.call == step.call for r in self.records)):
            return None
        from hardwon.state.recording import record_of, with_particulars

        self.actions += 1
        record = record_of(step, self.actions)._replace(is_parallel=was_in_a_batch)
        recent = (*self.records[-settings.horizon :], record)
        if record.is_of_a_tool and any(each.failed and each.is_of_a_tool for each in recent):
            record = with_particulars(record, step)
        self.records = [*self.records[1 - settings.calls_kept :], record]
        return self.records[-1]

    def _note_action(self, step: Step) -> None:
        prompt = step.args.get("prompt")
        if step.call and effect(step) == "edit":
            self.editing = True
            self.open_edits = 1 if self.is_in_a_batch else self.open_edits + 1
            self.is_in_a_batch = False
        elif isinstance(prompt, str) and not _SCHEDULERS.isdisjoint(name_words(step.tool)):
            self.scheduled = [*self.scheduled, _opening_of(prompt)][-_SCHEDULED_KEPT:]

    def drop(self, lesson: str) -> None:
        """Let go of a lesson that has been erased, and of the advice that quotes it."""
        self.trials.pop(lesson, None)
        self.checks.overruled.pop(lesson, None)
        self.delivery.drop(lesson)

    def to_json(self) -> str:
        """The stored form, without the records. What is still empty is left out, as a new state has it so."""
        fields = {
            _STORED_AS.get(name, name): value
            for owner in (self, *self._parts())
            for name, value in vars(owner).items()
            if value and name not in _NOT_FIELDS
        }
        return json.dumps(fields)

    @classmethod
    def from_json(cls, run: str, agent: str, stored: str) -> "RunState":
        """Read the stored form. Keys that a later release has added are kept, and stored again."""
        state = cls(run, agent)
        fields = {_FIELD_NAMES.get(key, key): value for key, value in json.loads(stored).items()}
        for part in state._parts():
            for name in fields.keys() & vars(part).keys():
                setattr(part, name, fields.pop(name))
        vars(state).update(fields)
        return state

    def _parts(self) -> tuple[object, ...]:
        return self.showings, self.checks, self.delivery, self.mining, self.guard, self.judge


def _opening_of(prompt: str) -> int:
    return fingerprint(" ".join(prompt.strip().partition("\n")[0].split())[:200])


_NOT_FIELDS = frozenset({"records", "showings", "checks", "delivery", "mining", "guard", "judge"})
# The key of each field that is not stored under its own name.
_STORED_AS = {
    "has_acted": "answered",
    "handled_steps": "seen",
    "pause_reasons": "refused",
    "idle_replies": "thoughts",
    "invalid_call": "invalid",
    "has_run_code": "has_run",
    "conclusion": "concluded",
    "last_closed_repair": "repair_ended",
    "open_repair": "watch",
    "turns": "task",
    "asked_at": "judged_at",
    "asked_at_stop": "stop_judged_at",
}
_FIELD_NAMES = {key: name for name, key in _STORED_AS.items()}
