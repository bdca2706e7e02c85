"""The one loop. Hooks, `Memory.run()` and recordings hand it steps, and it alone decides what to keep and say.

`Loop.handle` and `_respond` are the whole of it, and the methods below them are its stages, in order. What a stage
needs is imported when it is reached, because a hook is a new process for every step, and most steps reach few of them.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from hardwon.core.settings import known_programs
from hardwon.core.step import NO_CONTEXT, Ability, Advice, Context, Step, Tools
from hardwon.loop.advisor import Advisor
from hardwon.matching.actions import effect
from hardwon.recall import delivery, wording
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.guard.guard import Guard, Repair
    from hardwon.loop.lookout import Lookout
    from hardwon.store.questions import Question

_MAX_PROMPT_LENGTH = 50_000
_MAX_STOPS_HELD = 2  # in one turn: an agent that cannot make a check pass must be able to say so


class Loop:
    """One agent's part in one run.

    A recording has nobody to advise: `learn` only captures, `audit` only guards, and `backtest` only tries triggers.
    """

    def __init__(
        self,
        workspace: Workspace,
        state: RunState,
        folder: str = "",
        purpose: Literal["live", "learn", "audit", "backtest"] = "live",
        tools: Tools | None = None,
        host: str = "",
        can_file: bool = True,
        advised: bool = True,
        abilities: tuple[Ability, ...] = (),
        context: Context = NO_CONTEXT,
    ) -> None:
        """`can_file` is whether the agent has a `remember` to be nudged towards.

        Without `advised`, the steps are from a time when it could be told nothing, and must count as such.
        """
        self.workspace = workspace
        self.state = state
        self.tools = tools or Tools({})
        self.host = host
        self.can_file = can_file
        self.abilities = abilities
        self.context = context
        self.settings = workspace.settings
        if not advised:
            guard = "off" if self.settings.guard == "off" else "shadow"
            self.settings = self.settings._replace(retrieval=False, nudge=False, guard=guard)
        known_programs.take_from(self.settings)
        self.purpose = purpose
        self.live = purpose == "live"
        self.captures = purpose in ("live", "learn")
        self.guards = purpose in ("live", "audit") and self.settings.guard != "off"
        advising = self.settings if self.live else self.settings._replace(retrieval=False)
        self.advisor = Advisor(workspace, state, advising, folder, host)
        self.advisor.keeps_traps = self.settings.traps == "on" or (self.settings.traps == "auto" and bool(host))
        self.advisor.context = context
        self.advisor.tells_ids |= any("hardwon" in name for name in self.tools.schemas)
        if purpose != "backtest" and self.settings.anonymizes(bool(host)):
            from hardwon.capture.witness import Witness

            self.advisor.witness = Witness(state, self.tools, context, is_only_reader=purpose == "learn")
        self._root = ""
        self.lookout: Lookout | None = None
        """In a backtest, it is shown each step, and keeps what fires."""

    def handle(self, step: Step) -> Advice | None:
        """Take one step in, and return what the agent should be told."""
        if step.kind == "request":
            self.state.note_request(step)
            if not self.state.delivery.lasting:
                return None
            from hardwon.loop import opening

            return opening.again(self.advisor, step)
        self._note_end(step)
        if self.live and self.state.is_replay(step):
            return self._by_meaning(step)
        if wording.OPENING in step.text:
            step = step._replace(text=wording.without_ours(step.text))
        if step.kind == "turn" and not self._is_from_a_person(step):
            return None
        if self.lookout:
            self.lookout.see(step)
            return None
        if self.state.delivery.asked:
            from hardwon.loop import approvals

            if "ask" in self.abilities and (question := approvals.earlier_question(self.state, step)):
                return Advice(question=question)
            approvals.note_answer(self.advisor, step)
        if lesson := delivery.rewritten_by(self.state, step):
            from hardwon.gates.enforce import as_it_ran

            step = as_it_ran(self.advisor.gates, lesson, step)

        # Remember the step, and learn from a failure or a recovery.
        record = self._record(step)
        if self.advisor.witness:
            self.advisor.witness.hear(step, record)
        if self.captures:
            self._mine(step, record)
        advice = self._respond(step, record)
        self._note_start(step, advice)
        return advice

    def _respond(self, step: Step, record: CallRecord | None) -> Advice | None:
        self.advisor.step = step
        if self.live and step.kind in ("turn", "reply"):
            self._hear(step)
        if step.kind == "stop":
            return self.advisor.noting_gaps(self._on_stop(step))

        # A gate has the first word.
        ruling = self._enforce(step, record)
        if ruling and ruling.denied:
            return ruling
        if ruling and ruling.rewritten:
            step = step.with_command(ruling.rewritten)

        # See whether the agent has gone wrong, and how the lessons that it was shown are faring.
        repair = self._diagnose(step, record)
        if self.live:
            self._update_trials(step, record, stopped=False)

        # Say one thing: the repair, or else the lessons that apply.
        advice = self._advise_repair(repair) if repair else self.advisor.noting_gaps(self._answer(step, record))
        advice = self._with_nudge(step, _together(advice, self._on_host_memory(step, record)))
        return self._with_ruling(step, ruling, advice) if ruling else advice

    def _with_ruling(self, step: Step, ruling: Advice, advice: Advice | None) -> Advice | None:
        """A host's agent is told that a call is being put to the person. A Python agent is told only the answer."""
        if self.host or not ruling.question:
            return delivery.with_ruling(ruling, advice)
        from hardwon.loop import approvals

        advice = delivery.with_ruling(ruling._replace(text=""), advice)
        if advice and advice.question:
            approvals.note_question(self.state, step, advice, ruling.lessons[-1].id if ruling.lessons else "")
        return advice

    def resume(self, question: "Question", answer: Any) -> Advice | None:
        """Carry on with the model's answer to a question that a step raised. `answer` is None if the model failed."""
        from hardwon.loop.questions import KINDS, Answered

        repair = KINDS[question.kind].handler(Answered(self.workspace, self._guard, question, answer))
        return self._advise_repair(repair) if repair else None

    def _is_from_a_person(self, turn: Step) -> bool:
        from hardwon.loop import turns

        return (self.live and not self.host) or turns.is_from_a_person(self.state, turn.text)  # a task is any text

    def _with_nudge(self, step: Step, advice: Advice | None) -> Advice | None:
        if not self.state.to_file:
            return advice
        from hardwon.loop import turns

        nudge = turns.nudge_again(self.advisor, step, self.abilities)
        return _together(advice, nudge)

    def _on_host_memory(self, step: Step, record: CallRecord | None) -> Advice | None:
        """Look into a write of Markdown that may be the agent's memory. That is seldom inside the project."""
        if not (record and self.live and self.host) or record.failed or record.effect not in ("note", "edit"):
            return None
        if ".md" not in (step.command or step.path):
            return None
        if any(what == "wrote" for what, *_ in record.trail) and "type: feedback" not in str(step.args):
            return None
        from hardwon.loop import host_memory

        return host_memory.offer(self.advisor, step, self.can_file)

    def _by_meaning(self, step: Step) -> Advice | None:
        """As the server takes over, a hook process may have had the prompt first, and could match only its words."""
        if step.kind != "turn" or not self.workspace.meanings:
            return None
        situation = self.advisor.situation(step._replace(text=step.text[:_MAX_PROMPT_LENGTH]))
        return self.advisor.advise(self.advisor.recall("prompt", situation))

    def _record(self, step: Step) -> CallRecord | None:
        """Bring the state up to date. Returns the call's record, if the step is the result of a new call."""
        record = self.state.advance(step, self.settings)
        if record and self.purpose != "learn":
            from hardwon.state.recording import for_guard, with_trail

            record = for_guard(record, step, detailed=self.guards and bool(self.workspace.model))
            if self.live:
                record = with_trail(record, step, self.advisor.situation(step, failed=record.failed))
                record = self._with_fields(record, step)
            self.state.records[-1] = record
        return record

    def _note_start(self, step: Step, advice: Advice | None) -> None:
        """Note whether a Python agent's call is now under way, for the expressions about those sent with it."""
        if step.kind == "action" and self.live and not (self.host or step.is_late) and self.advisor.expressions:
            from hardwon.checks import under_way

            is_held = advice and (advice.denied or advice.paused or advice.question)
            under_way.note_check(self.state, step, self.advisor.expressions, not is_held)

    def _note_end(self, step: Step) -> None:
        if step.kind == "result" and self.state.checks.under_way:
            from hardwon.checks import under_way

            under_way.note_end(self.state, step)

    def _with_fields(self, record: CallRecord, step: Step) -> CallRecord:
        """Add what `cel:` conditions will read of the call, if there are any."""
        if step.is_late:
            return record._replace(fields=dict(step.fields))
        if not self.advisor.expressions:
            return record
        from hardwon.checks.kept import kept_fields

        return record._replace(fields=kept_fields(step, self.advisor.expressions))

    def _mine(self, step: Step, record: CallRecord | None) -> None:
        """Note a failure, a recovery, a plain success or the run's result, and file what has earned a lesson."""
        teaches = record and (self.advisor.keeps_traps or self.state.mining.unresolved or record.error)
        has_ended = step.kind == "stop" and step.ok is not None and not step.agent
        if not (teaches or has_ended):
            return
        from hardwon.loop import learning

        if record and teaches:
            self._root = learning.root_of(self.workspace, step, self._root, self.live)
            learning.from_call(self.advisor, step, record, self._root, self.live)
        if has_ended:
            learning.from_stop(self.advisor, not step.ok, self.live)

    def _hear(self, step: Step) -> None:
        """Note what checks will need to know of a prompt or a reply, whose words are not kept."""
        from hardwon.checks import hearing

        text = step.text[:_MAX_PROMPT_LENGTH]
        if step.kind == "turn" and self.host:  # only the person can waive a rule
            from hardwon.text.speakers import own_words

            text = own_words(text)
        situation = self.advisor.situation(step._replace(text=text))
        note = hearing.note_turn if step.kind == "turn" else hearing.note_reply
        note(self.workspace, self.state, self.advisor.gates, situation)
        if step.kind == "turn" and self.advisor.expressions:
            from hardwon.checks.kept import kept_prompt

            self.state.checks.prompt = kept_prompt(text, self.advisor.expressions)
        if step.kind == "turn" and not step.is_late:
            hearing.note_baseline(self.workspace, self.state, self.advisor.gates)

    def _enforce(self, step: Step, record: CallRecord | None) -> Advice | None:
        """Show the step to the gates, which may deny it, ask or rewrite. They hold whatever the other settings say."""
        if not self.live or (step.kind == "action" and not step.ran):
            return None
        gates = self.advisor.gates
        if not gates and not (step.kind == "action" and "hardwon" in step.command):
            return None
        from hardwon.gates import enforce
        from hardwon.matching import triggers

        situation = self.advisor.situation(step, failed=bool(record and record.failed))
        ruling = enforce.check(self.workspace, gates, self.state, step, record, situation, self.abilities, self.host)
        advice = self.advisor.advise([], ruling.text) if ruling else None
        if not ruling or not advice:
            return None
        lessons = tuple(lesson._replace(why="its gate") for lesson in self.workspace.lessons.by_ids(ruling.lessons))
        for lesson in lessons:
            hits = triggers.hits(situation, lesson, "action") if step.kind == "action" else None
            self.advisor.note_showing(lesson, self.advisor.pause if ruling.denies else 0, hits)
            if ruling.denies:
                self.advisor.held.append((step, lesson))
            elif ruling.rewritten and lesson.id == ruling.lessons[0]:
                self.workspace.runs.add_prevented(self.state.run, lesson)
        if ruling.rewritten:
            delivery.note_rewrite(self.state, step, ruling.lessons[0])
        decided = advice._replace(denied=ruling.denies, question=ruling.question, rewritten=ruling.rewritten)
        return decided._replace(lessons=lessons)

    def _on_stop(self, step: Step) -> Advice | None:
        """Put the stop to each check. All that holds it is one message, with one budget, so it can trap no agent."""
        from hardwon.loop import stopping

        if self.state.stops_held >= _MAX_STOPS_HELD:
            stopping.unmended(self.advisor, step)  # for the tally alone
            step = step._replace(ran=False)  # the checks are told that the agent cannot be sent back
        answers = [
            self._enforce(step, None),
            stopping.for_broken_lessons(self.advisor, step),
            stopping.for_self_review(self.advisor, step),
            self._guard_on_stop(step),
        ]
        reasons = [answer for answer in answers if answer]
        if self.live:
            self._update_trials(step, None, stopped=not reasons)
        if not reasons:
            return None
        self.state.stops_held += 1
        return delivery.as_one(reasons)

    def _guard_on_stop(self, step: Step) -> Advice | None:
        """Check the agent's last words. A judge that is asked answers later, through `resume`."""
        repair = self._diagnose(step, None)
        return self._advise_repair(repair) if repair else None

    def _diagnose(self, step: Step, record: CallRecord | None) -> "Repair | None":
        """Have the guard look at the step, unless there is nothing in it to check."""
        checks_calls = self.tools.complete or self.settings.refuse_repeats
        if not self.guards or step.kind in ("start", "skill") or (step.kind == "action" and not checks_calls):
            return None
        return self._guard.check(step, record)

    @cached_property
    def _guard(self) -> "Guard":
        from hardwon.guard.guard import Guard

        return Guard(self.workspace, self.settings, self.state, self.tools, self.live, self.advisor.witness)

    def _update_trials(self, step: Step, record: CallRecord | None, stopped: bool) -> None:
        """Note what the step says about the lessons that were shown, or withheld, before it."""
        if not stopped and not (self.state.trials and (record or step.kind == "turn")):
            return
        from hardwon.evidence import trials

        if self.state.trials:
            trials.observe(
                self.workspace, self.state, step, self.advisor.situation(step, failed=bool(record and record.failed))
            )
        if stopped:
            trials.end(self.workspace, self.state, step.ok if step.score is None else step.score)

    def _advise_repair(self, repair: "Repair") -> Advice | None:
        """Word the guard's repair, and put the lessons that go with it on trial."""
        lessons = self.advisor.open_trials(
            list(repair.lessons), "diagnosis" if self.state.guard.open_repair else "task", repair.subject
        )
        advice = self.advisor.advise(lessons, lead=repair.text)
        return advice._replace(denied=repair.denied, paused=repair.paused, diagnosis=repair.label) if advice else None

    def _answer(self, step: Step, record: CallRecord | None) -> Advice | None:
        """The lessons that apply to this kind of step."""
        match step.kind:
            case "start" | "compaction" if self.live:
                from hardwon.loop import opening

                return opening.of_run(self.advisor, step)
            case "turn" if self.captures:
                from hardwon.loop import turns

                # Where its tools are not known, only a coding agent is taken to have a `remember`.
                can_file = self.can_file and (bool(self.tools.schemas) or self.advisor.works_on_files)
                return turns.take_in(self.advisor, step.text[:_MAX_PROMPT_LENGTH], self.live, can_file)
            case "skill":
                return self.advisor.advise(self.advisor.recall("skill", self.advisor.situation(step)))
            case "action" if self.live and not (self.host or self.state.is_in_python or self.state.has_acted):
                from hardwon.loop import opening  # its run had no task to be opened with

                return _together(self._on_action(step), opening.standing(self.advisor))
            case "action" if self.live:
                return self._on_action(step)
            case "result" if record and record.failed:
                return self.advisor.on_failure(step, record)
        return None

    def _on_action(self, step: Step) -> Advice | None:
        """Answer a call that is about to run. The rules for its kind of file wait for an edit that goes through."""
        advice = self.advisor.on_action(step)
        if (advice and advice.paused) or not self.advisor.tells_traps or effect(step) != "edit":
            return advice
        from hardwon.loop import traps

        return _together(advice, traps.at_edit(self.advisor, step))


def _together(first: Advice | None, second: Advice | None) -> Advice | None:
    return delivery.as_one([first, second]) if first and second else first or second
