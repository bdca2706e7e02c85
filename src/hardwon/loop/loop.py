"""The one loop. Hooks, `Memory.run()`, `learn` and `audit` hand it steps, and it alone decides what to keep and say."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from hardwon.core.lesson import Lesson
from hardwon.core.step import Advice, Step, Tools
from hardwon.matching.outputs import head_and_tail, meant_to_fail
from hardwon.matching.triggers import Situation
from hardwon.recall import delivery, finder, showing, wording
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace
from hardwon.text import quotes
from hardwon.text.words import fingerprint

if TYPE_CHECKING:
    from hardwon.guard.guard import Guard, Repair
    from hardwon.store.questions import Question

_MAX_PROMPT_LENGTH = 50_000
_MAX_OPENING_RULE_LENGTH = 1_200
_MAX_STANDING = 10


class Loop:
    """One agent's part in one run. A recording has nobody to advise: `learn` only captures, and `audit` only guards."""

    def __init__(
        self,
        workspace: Workspace,
        state: RunState,
        folder: str = "",
        purpose: Literal["live", "learn", "audit"] = "live",
        tools: Tools | None = None,
        host: str = "",
        can_file: bool = True,
        advised: bool = True,
    ) -> None:
        """`can_file` is whether the agent has a `remember` to be nudged towards.

        Without `advised`, the steps are from a time when it could be told nothing, and must count as such.
        """
        self.host, self.can_file = host, can_file
        self.workspace, self.state, self.folder, self.tools = workspace, state, folder, tools or Tools({})
        self.settings = workspace.settings
        if not advised:
            guard = "off" if self.settings.guard == "off" else "shadow"
            self.settings = self.settings._replace(retrieval=False, nudge=False, guard=guard)
        self.purpose, self.live, self.captures = purpose, purpose == "live", purpose != "audit"
        self.guards = purpose != "learn" and self.settings.guard != "off"

    def handle(self, step: Step) -> Advice | None:
        if step.kind == "request":
            self.state.note_request(step)
        if step.kind == "request" or (self.live and self.state.is_replay(step)):
            return None
        if wording.OPENING in step.text:
            step = step._replace(text=wording.without_ours(step.text))
        record = self.state.advance(step, self.settings)
        if record and self.purpose != "learn":
            record = self.state.records[-1] = record.for_guard(step, self.guards and bool(self.workspace.model))
        if record and self.captures:
            self._mine(record, step.text)
        if self.live and (denial := self._enforce(step, record)):
            return denial
        nothing_to_check = step.kind in ("start", "skill") or (step.kind == "action" and not self.tools.complete)
        repair = self._guard.check(step, record) if self.guards and not nothing_to_check else None
        if self.live:
            self._update_trials(step, record, stopped=step.kind == "stop" and not repair)
        return self._repair(repair) if repair else self._answer(step, record)

    def _answer(self, step: Step, record: CallRecord | None) -> Advice | None:
        match step.kind:
            case "start" | "compaction" if self.live:
                return self._begin(step)
            case "turn" if self.captures:
                return self._on_turn(step.text[:_MAX_PROMPT_LENGTH])
            case "skill":
                return self._advise(self._recall("skill", self._situation()))
            case "action" if self.live:
                return self._before(step)
            case "result" if record and record.failed:
                return self._advise(self._recall("error", self._situation(step, error=head_and_tail(step.text))))
        return None

    def resume(self, question: "Question", answer: Any) -> Advice | None:
        """Carry on with the model's answer to a question that a step raised. It is None if the model failed."""
        from hardwon.loop.questions import KINDS, Answered

        repair = KINDS[question.kind].handler(Answered(self.workspace, self._guard, question, answer))
        return self._repair(repair) if repair else None

    @cached_property
    def _guard(self) -> "Guard":
        from hardwon.guard.guard import Guard

        return Guard(self.workspace, self.settings, self.state, self.tools, one_reply=self.live)

    def _enforce(self, step: Step, record: CallRecord | None) -> Advice | None:
        """Gates hold whatever the other settings say."""
        in_force = self.workspace.gates.in_force()
        if not in_force and not (step.kind == "action" and "hardwon" in step.command):
            return None
        from hardwon.gates import enforce

        error = head_and_tail(step.text) if record and record.failed else ""
        situation = self._situation(step, prompt=step.text if step.kind == "turn" else "", error=error)
        gate, reason = enforce.check(self.workspace, in_force, self.state.run, step, record, situation)
        lessons = [
            each._replace(why="its gate") for each in self.workspace.lessons.by_ids([gate.lesson] if gate else [])
        ]
        for lesson in lessons:
            self.workspace.runs.add_showing(self.state, lesson, paused=True)
        advice = self._advise([], reason)
        return advice and advice._replace(denied=True, lessons=tuple(lessons))

    def _begin(self, step: Step) -> Advice | None:
        workspace = self.workspace
        if self.state.agent or not step.ran:
            return None
        workspace.runs.prune(self.settings.keep_days)
        if self.settings.brief == "off" or not self.settings.retrieval:
            return None
        if self.settings.brief == "full":
            lessons = [lesson for lesson in workspace.lessons.active() if lesson.reviewed]
            return self._advise([], wording.whole_file(workspace.kept_in, lessons))
        since = workspace.runs.previous_start(self.state.run)
        new = workspace.lessons.topics(since) if since else {}
        brief = wording.brief(workspace.kept_in, workspace.lessons.topics(), new)
        return self._advise(self._recall("skill", self._situation()) if step.kind == "compaction" else [], brief)

    def _on_turn(self, words: str) -> Advice | None:
        from hardwon.text.corrections import is_correction

        state, candidate = self.state, ""
        # An opening turn is the task. Live, a short one may still be a rule that the person is tired of repeating.
        may_correct = state.has_acted or (self.live and len(words) <= _MAX_OPENING_RULE_LENGTH)
        if corrected := may_correct and is_correction(words):
            from hardwon.capture.inbox import add_candidate

            candidate = add_candidate(self.workspace, state.run, words)
        if not self.live:
            return None
        if not self.host and not state.has_acted:  # a Python agent's run has no start but its task
            self.workspace.runs.prune(self.settings.keep_days)
        self.workspace.runs.add_turn(state.run, quotes.phrases(words), candidate)
        state.exempt = finder.exempted_by(self.workspace, words)
        state.wants_failure = meant_to_fail(words)
        if corrected and self.workspace.evidence.trials(state.run):
            from hardwon.evidence.reports import correction

            correction(self.workspace, state.run, words)
        lessons = self._standing() + self._recall("prompt", self._situation(prompt=words), corrected)
        return self._advise(lessons, wording.NUDGE if corrected and self.settings.nudge and self.can_file else "")

    def _standing(self) -> list[Lesson]:
        """A store without files has none for its standing instructions, so they open each run."""
        if self.workspace.has_files or self.state.has_acted or not self.settings.retrieval:
            return []
        promoted = [each for each in self.workspace.lessons.promoted() if each.id not in self.state.showings.shown]
        standing = [each._replace(why="a standing instruction") for each in promoted if each.tier == "instructions"]
        return self._open_trials(standing[:_MAX_STANDING], "task", "")

    def _before(self, step: Step) -> Advice | None:
        if step.tool.endswith("hardwon__remember"):
            self.state.filing = fingerprint(str(step.args.get("rule")))
            return None
        if reason := delivery.earlier_pause(self.state, step):
            return Advice(reason, paused=True)
        situation, limit = self._situation(step), self.settings.max_lessons
        # A gate that lets the call through has had its say.
        matches = [match for match in self._find("action", situation) if not match.lesson.gate.startswith("deny")]
        due = showing.to_pause(self.state, step, situation, matches, limit) if self.settings.pause else []
        if pausing := self._open_trials(due, "action", situation.context):
            advice = self._advise(pausing, wording.PAUSE, paused=True)
            if advice:
                delivery.note_pause(self.state, step, advice.text)
            return advice
        # Without a pause the advice comes too late for this call, and is judged by the rest of the task.
        later = [] if due else showing.to_show(self.state, self._not_loaded(matches, situation), limit)
        return self._advise(self._open_trials(later, "task", situation.context))

    def _mine(self, record: CallRecord, output: str) -> None:
        if not record.error and not self.state.mining.unresolved:
            return
        from hardwon.capture import mining

        for mistake in mining.observe(self.workspace, self.state, record, output):
            # A backlog is judged at its end, when all the evidence is in.
            for lesson in mining.admit(self.workspace, mistake) if self.live else []:
                mining.announce(self.workspace, self.state.run, lesson)

    def _update_trials(self, step: Step, record: CallRecord | None, stopped: bool) -> None:
        """What the step says about the lessons that were shown, or withheld, before it."""
        if not stopped and not (self.state.trials and (record or step.kind == "turn")):
            return
        from hardwon.evidence import trials

        if self.state.trials:
            trials.observe(self.workspace, self.state, step, record and self._situation(step))
        if stopped:
            trials.end(self.workspace, self.state, step.ok)

    def _situation(self, step: Step | None = None, prompt: str = "", error: str = "") -> Situation:
        call = {"command": step.command, "path": step.path, "tool": step.tool} if step else {}
        root = self.workspace.project.root
        return Situation(prompt=prompt, error=error, skill=self.state.skill, root=root, folder=self.folder, **call)

    def _find(self, on: str, situation: Situation) -> list[finder.Match]:
        matches = finder.find(self.workspace, situation, on) if self.live and self.settings.retrieval else []
        return [match for match in matches if match.lesson.id not in self.state.exempt]

    def _not_loaded(self, matches: list[finder.Match], situation: Situation) -> list[finder.Match]:
        """Less the promoted lessons that the host has already read from a file."""
        if not self.host or all(match.lesson.tier == "advice" for match in matches):
            return matches
        from hardwon.escalate.instruction_files import is_loaded

        where = (self.host, self.state.skill, situation.path)
        return [m for m in matches if m.lesson.tier == "advice" or not is_loaded(self.workspace, m.lesson, *where)]

    def _recall(self, on: str, situation: Situation, corrected: bool = False) -> list[Lesson]:
        matches = self._not_loaded(self._find(on, situation), situation)
        due = showing.to_show(self.state, matches, self.settings.max_lessons, corrected)
        return self._open_trials(due, "error" if on == "error" else "task", situation.context)

    def _open_trials(self, lessons: list[Lesson], kind: str, context: str) -> list[Lesson]:
        """Put the lessons on trial, and return those that a holdout does not keep back."""
        if not lessons:
            return []
        from hardwon.evidence import trials

        shown = trials.begin(self.workspace, self.state, lessons, kind, context)
        for lesson in lessons:
            self.state.showings.add(lesson.id, self.state.actions)
            self.workspace.runs.add_showing(self.state, lesson, paused=kind == "action" and lesson in shown)
        return shown

    def _repair(self, repair: "Repair") -> Advice | None:
        lessons = self._open_trials(
            list(repair.lessons), "diagnosis" if self.state.guard.open_repair else "task", repair.subject
        )
        advice = self._advise(lessons, lead=repair.text)
        return advice and advice._replace(denied=repair.denied, diagnosis=repair.label)

    def _advise(self, lessons: list[Lesson], remark: str = "", paused: bool = False, lead: str = "") -> Advice | None:
        budget = self.settings.max_tokens - wording.tokens(lead + remark)
        text = wording.wrap(lead, wording.describe(lessons, budget), remark)
        self.state.tokens += wording.tokens(text)
        return Advice(text, paused, lessons=tuple(lessons)) if text else None
