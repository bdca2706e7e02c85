"""The guard: detects that an agent has gone wrong, repairs that, verifies the repair, and learns from it."""

import re
from typing import TYPE_CHECKING, NamedTuple

from hardwon.core.diagnosis import INVALID_ACTION, LABELS, Alarm, Diagnosis
from hardwon.core.lesson import Lesson, Trigger
from hardwon.core.settings import Settings
from hardwon.core.step import Step, Tools
from hardwon.guard import progress, validity
from hardwon.matching.actions import commands_in, name_words
from hardwon.matching.results.reader import is_in_background
from hardwon.sanitize.storable import redact_and_clip
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip, code_span, fingerprint

if TYPE_CHECKING:
    from hardwon.capture.witness import Witness
    from hardwon.guard.judge import Judge
    from hardwon.guard.watch import Watch  # loaded only once there is a repair to watch

_ASK_FOR_HELP = (
    "Two attempts to get you past this have not worked. Stop here: tell the user what you tried and what is in "
    "the way, and ask how to go on."
)
_INVALID_IN_A_ROW = 3
_SILENT_AFTER = 3  # repairs in a row that did not help: two pieces of advice, and the one to ask for help
_BROWSING = ("click", "open", "navigate", "browse", "visit")
_CODE_SEARCH = ("Grep", "Glob")
_MAY_RUN_TESTS = frozenset({"agent", "task", "test", "tests", "ci", "verify"})


class Repair(NamedTuple):
    """What to tell an agent that has gone wrong."""

    label: str
    text: str
    lessons: tuple[Lesson, ...] = ()
    denied: bool = False
    subject: str = ""
    paused: bool = False


class Guard:
    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        state: RunState,
        tools: Tools,
        one_reply: bool,
        witness: "Witness | None" = None,
    ) -> None:
        """With `one_reply`, all the steps that this guard sees are from one reply, and get one answer."""
        self.witness = witness
        self.workspace = workspace
        self.settings = settings
        self.state = state
        self.tools = tools
        self.one_reply = one_reply
        self._has_spoken = False
        self.judge: Judge | None = None
        if workspace.model:
            from hardwon.guard import judge

            self.judge = judge.Judge(workspace, state)

    def check(self, step: Step, record: CallRecord | None) -> Repair | None:
        """Return the repair that the step calls for, if any. `record` is given for the result of a new call."""
        if self.settings.refuse_repeats and step.kind != "action":
            from hardwon.guard import repeats

            repeats.note(self.state.guard, step, record, self.settings.window)
        match step.kind:
            case "turn" | "compaction":
                self._start_afresh(step)
            case "action":
                return self._on_action(step)
            case "result" if record:
                return self._on_result(step, record)
            case "result" if not step.ran:
                self.state.guard.is_waiting |= _starts_other_work(step)
                return self._reject(validity.rejected(step, []))
            case "reply" | "stop":
                return self._on_words(step)
        return None

    def on_verdict(self, label: str, evidence: str, at_stop: bool) -> Repair | None:
        """Act on the judge's diagnosis."""
        if at_stop:
            self.state.guard.stop_held = True
        return self.raise_alarm(Diagnosis(label, redact_and_clip(evidence, 300), source="judge"))

    def raise_alarm(self, diagnosis: Diagnosis) -> Repair | None:
        """Make a soft repair, unless one is still being given its chance or the run has had its share."""
        from hardwon.guard.watch import Watch, is_about, stuck_call

        state = self.state
        watch = self._watch
        if watch and self._has_spoken:
            state.guard.open_repair["tick"] = state.guard.ticks  # the agent has not seen that repair yet
        if self._has_spoken or (watch and state.guard.ticks - watch.tick < self.settings.cooldown):
            return None
        if watch:
            self._close(watch, "failed" if is_about(state, watch, diagnosis.label) else "unresolved")
        if state.guard.failed_repairs >= _SILENT_AFTER or state.guard.repairs >= self.settings.max_repairs:
            return None
        state.guard.repairs += 1
        self._has_spoken = self.one_reply
        if not diagnosis.subject and state.records:
            diagnosis = diagnosis._replace(subject=clip(state.records[-1].action, 120))
        label = LABELS[diagnosis.label]
        advice = (label.first_advice, label.second_advice, _ASK_FOR_HELP)[state.guard.failed_repairs]
        text = f"Diagnosis: {diagnosis.label.replace('_', ' ')}. {diagnosis.evidence} {advice}"
        alarm = self._add_alarm(diagnosis, text)
        if advice == _ASK_FOR_HELP:
            state.guard.failed_repairs += 1  # and now silence, until the person speaks
            return self._deliver(Repair(diagnosis.label, text))
        watch = Watch(
            alarm,
            diagnosis.label,
            diagnosis.evidence,
            diagnosis.subject,
            diagnosis.source,
            state.actions,
            state.guard.ticks,
        )
        state.guard.open_repair = watch._asdict()
        lessons = self._lessons(diagnosis, stuck_call(state, watch))
        return self._deliver(Repair(diagnosis.label, text, lessons, subject=diagnosis.subject))

    def settle(self, recovered: bool) -> None:
        """Close the open repair, and learn from it if it was verified."""
        if not (watch := self._watch):
            return
        self._close(watch, "recovered" if recovered else "unresolved")
        if recovered and self.settings.guard == "on" and not self.settings.frozen:
            from hardwon.capture.mining import announce
            from hardwon.guard.playbook import admit

            if lesson := admit(self.workspace, self.state, watch, self.witness):
                announce(self.workspace, self.state.run, lesson)

    @property
    def _watch(self) -> "Watch | None":
        if not self.state.guard.open_repair:
            return None
        from hardwon.guard.watch import Watch

        return Watch(**self.state.guard.open_repair)

    def _start_afresh(self, step: Step) -> None:
        """Forget the trouble so far, because the person has spoken or the context was compacted.

        What is repeated after this is repeated for a reason, and what goes right is not our repair's doing.
        """
        self.settle(recovered=False)
        facts = self.state.guard
        facts.fresh_from = self.state.actions
        facts.idle_replies = 0
        facts.is_waiting = False
        facts.failed_repairs = 0
        facts.conclusion = ("", 0)
        facts.promised = ""
        facts.stop_held = False
        facts.failed_tests = ""
        facts.invalid_call = (0, 0)
        if self.judge and step.kind == "turn":
            self.judge.note_turn(step.text)

    def _on_action(self, step: Step) -> Repair | None:
        """Turn back a call that is not valid, or that is known to give nothing new."""
        if self.tools.complete and (repair := self._reject(validity.check(step, self.tools), before_running=True)):
            return repair
        if not self.settings.refuse_repeats or self.state.guard.is_waiting:
            return None
        from hardwon.guard import repeats
        from hardwon.state.recording import record_of

        previous = self.state.records[-1] if self.state.records else None
        if not (text := repeats.refusal(self.state.guard, step, previous)):
            return None
        label = "repetition_or_looping"
        if text == repeats.PAUSE:
            return self._deliver(Repair(label, text, paused=True))
        record = record_of(step, 0)
        call = clip(record.action, 120)
        diagnosis = Diagnosis(label, f"{code_span(call)} was about to give an answer that it had already given.", call)
        self._add_alarm(diagnosis, text)
        # The loop that these lessons are for will not now get as far as its own alarm.
        lessons = tuple(each for each in self._lessons(diagnosis, record) if each.id not in self.state.showings.shown)
        return self._deliver(Repair(label, text, lessons, denied=True, subject=call))

    def _on_result(self, step: Step, record: CallRecord) -> Repair | None:
        """Diagnose from a finished call, or else see how the open repair is going."""
        state = self.state
        earlier = [each for each in state.records[-self.settings.window : -1] if each.number > state.guard.fresh_from]
        earlier = [] if state.editing else progress.since_waiting(earlier, record)
        record = record._replace(novelty=progress.novelty(earlier, record))
        state.records[-1] = record
        diagnosis = self._from_reasoning(step, record)
        self._note_call(step, record)
        known_tools = [] if step.ok else [*self.tools.schemas, *(r.tool for r in earlier if not r.failed)]
        problem = validity.rejected(step, known_tools)
        diagnosis = diagnosis or progress.diagnose([*earlier, record], _excerpt(step.text, record))
        if diagnosis:
            return self.raise_alarm(diagnosis) or self._reject(problem, record)
        if watch := self._watch:
            from hardwon.guard.watch import plainly_recovered

            if plainly_recovered(state, watch):
                self.settle(recovered=True)
            elif state.actions - watch.at >= self.settings.horizon:
                self._conclude(watch, None, full_horizon=True)
        elif self.judge:
            self.judge.consider(progress.is_suspicious([*earlier, record]))
        return self._reject(problem, record)

    def _note_call(self, step: Step, record: CallRecord) -> None:
        """Bring the running facts up to date with a call."""
        facts = self.state.guard
        facts.ticks += 1
        facts.idle_replies = 0
        facts.promised = ""
        facts.gave_up = False
        facts.is_waiting |= record.unknown and _starts_other_work(step)
        ran = [command for command in commands_in(record.command) if command.effect == "run"]
        may_be_tests = any(each.purpose in ("", "check") for each in ran) if ran else record.effect == "run"
        facts.has_run_code |= may_be_tests or bool(record.tests)
        facts.has_checked |= bool(ran)
        if record.tests:
            has_failed = record.tests == "failed" and not _counts_no_failure(step.text)
            facts.failed_tests = clip(record.action, 120) if has_failed else ""
        elif record.effect == "run" and not record.failed and _may_run_tests(record):
            facts.failed_tests = ""  # for all we know they pass now

    def _from_reasoning(self, step: Step, record: CallRecord) -> Diagnosis | None:
        """Diagnose from what the agent thought before the call, which is held to what was known then."""
        state = self.state
        concluded, _ = state.guard.conclusion
        if not step.reasoning and not concluded:
            return None
        from hardwon.guard import claims

        browses = record.effect == "look" or any(word in record.action[:40].lower() for word in _BROWSING)
        carries_on = browses or concluded == "termination_miscalibration"
        if record.failed or record.effect == "edit" or not carries_on:
            state.guard.conclusion = ("", 0)  # it has acted on what it found, or found that it was wrong
        elif not concluded:
            state.guard.conclusion = (claims.conclusion(step.reasoning), record.number)
        label, number = state.guard.conclusion
        if label == "over_exploration" and (record.command or record.is_on_a_file or record.tool in _CODE_SEARCH):
            label, number = state.guard.conclusion = ("", 0)  # one that knows what to change goes on to read that code
        if label and (overran := claims.overran(label, [each for each in state.records if each.number >= number])):
            state.guard.conclusion = ("", 0)
            return overran
        unsupported = None if record.tests else claims.unsupported(state, step.reasoning)
        return unsupported or claims.contradicted(step)

    def _on_words(self, step: Step) -> Repair | None:
        """Check what the agent says, in a reply or as it stops."""
        from hardwon.guard import claims

        state = self.state
        stopping = step.kind == "stop"
        diagnosis = claims.unsupported(state, step.text)
        if step.text:
            state.guard.promised = claims.promise(step.text)
            state.guard.gave_up = claims.gives_up(step.text)
        if not stopping:
            state.guard.ticks += 1
            state.guard.idle_replies += not state.guard.is_waiting
            diagnosis = diagnosis or progress.stalled(state.guard.idle_replies)
        elif state.guard.promised and step.ok is None:
            evidence = f'You wrote "{state.guard.promised}", and then ended your turn without doing it.'
            diagnosis = diagnosis or Diagnosis("termination_miscalibration", evidence)
        if self.judge and step.text:
            self.judge.note_reply(step.text)
        if stopping:
            return self._at_stop(step, diagnosis)
        return self.raise_alarm(diagnosis) if diagnosis else None

    def _at_stop(self, step: Step, diagnosis: Diagnosis | None) -> Repair | None:
        """End the open repair, and decide whether to send the agent back to work: at most once in a turn."""
        state = self.state
        if watch := self._watch:
            self._conclude(watch, False if diagnosis or (state.guard.gave_up and not step.ok) else step.ok)
        state.guard.idle_replies = 0
        state.guard.promised = ""
        if state.guard.stop_held or state.guard.failed_repairs >= _SILENT_AFTER or not step.ran:
            return None
        if diagnosis:
            state.guard.stop_held = True
            # A reply that was the last message has had its repair already.
            return None if watch and watch.tick == state.guard.ticks else self.raise_alarm(diagnosis)
        if self.judge and not watch and not step.ok:
            self.judge.consider_stop()
        return None

    def _conclude(self, watch: "Watch", success: bool | None, full_horizon: bool = False) -> None:
        """Settle a repair whose time is up, or have the judge verify it."""
        from hardwon.guard.watch import recovered_in_the_end

        recovered = recovered_in_the_end(self.state, watch, success, full_horizon)
        # Rules cannot see whether a drift or a false belief is over, so the judge verifies what it diagnosed.
        if not (recovered and watch.source == "judge" and self.judge and self.judge.verify(watch)):
            self.settle(recovered and watch.source == "rules")

    def _close(self, watch: "Watch", outcome: str) -> None:
        facts = self.state.guard
        facts.open_repair = {}
        facts.last_closed_repair = (watch.at, outcome)
        facts.failed_repairs = facts.failed_repairs + 1 if outcome == "failed" else 0
        self.workspace.alarms.close(watch.alarm, outcome)

    def _reject(self, problem: str, record: CallRecord | None = None, before_running: bool = False) -> Repair | None:
        """Make a hard repair, for a call that is not valid. It is not watched, and teaches nothing."""
        state = self.state
        if not problem:
            state.guard.invalid_call = (0, 0)
            return None
        last_problem, times = state.guard.invalid_call
        times = times + 1 if last_problem == fingerprint(problem) else 1
        state.guard.invalid_call = (fingerprint(problem), times)
        text = f"{problem} " + (_ASK_FOR_HELP if times >= _INVALID_IN_A_ROW else "Send one corrected call.")
        diagnosis = Diagnosis(INVALID_ACTION, problem)
        if times > _INVALID_IN_A_ROW and not before_running:
            return None  # the host says what is wrong each time, and we have said our piece
        self._add_alarm(diagnosis, text)
        return self._deliver(Repair(INVALID_ACTION, text, self._lessons(diagnosis, record), denied=before_running))

    def _add_alarm(self, diagnosis: Diagnosis, text: str) -> int:
        where = (self.state.run, self.state.agent, self.state.actions)
        what = (diagnosis.type, diagnosis.label, diagnosis.evidence, diagnosis.source)
        return self.workspace.alarms.add(Alarm(*where, *what, text, self.settings.guard == "on", ""))

    def _lessons(self, diagnosis: Diagnosis, stuck: CallRecord | None) -> tuple[Lesson, ...]:
        if not self.settings.retrieval:
            return ()
        from hardwon.guard.playbook import retrieve

        found = retrieve(self.workspace, diagnosis, stuck, self.state.skill, self.witness)
        asked_for = {Trigger("prompt", value) for value in self.state.checks.prompt_meets}
        return tuple(lesson for lesson in found if asked_for.isdisjoint(lesson.unless))[: self.settings.max_lessons]

    def _deliver(self, repair: Repair) -> Repair | None:
        """The repair, unless the guard only watches."""
        return repair if self.settings.guard == "on" else None


def _starts_other_work(step: Step) -> bool:
    return is_in_background(step) or not {"agent", "task"}.isdisjoint(name_words(step.tool))


def _counts_no_failure(output: str) -> bool:
    """Whether every test that ran passed, though the run did not. To say that they pass is then no false claim."""
    return "0 fail" in output and {*re.findall(r"\b(\d+) fail", output[-4_000:])} == {"0"}


def _may_run_tests(record: CallRecord) -> bool:
    """Whether the call may have run the tests out of sight: a subagent, `make`, a task such as `ci`, or a script."""
    if not record.command:
        return not _MAY_RUN_TESTS.isdisjoint(name_words(record.tool))
    commands = commands_in(record.command)
    unexplained = [each for each in commands if each.effect == "run" and not each.purpose]
    is_opaque = any(each.program == "make" or "/" in each.program for each in unexplained)
    return is_opaque or any(each.purpose == "check" for each in commands)


def _excerpt(output: str, record: CallRecord) -> str:
    return redact_and_clip(output.strip(), 120) if record.novelty in progress.STALE else ""
