"""When a model is asked about a run, and what it is shown. It is asked once the store's lock has been let go."""

from hardwon.core.diagnosis import LABELS
from hardwon.guard.watch import Watch
from hardwon.sanitize.storable import redact_and_clip
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.questions import Question, fenced
from hardwon.store.workspace import Workspace

_STEPS_SHOWN = 8
_MIN_GAP = 10  # calls between two looks, however suspicious things are
_DIAGNOSE = """You watch an AI agent at work, and say whether it has gone wrong in one of these ways:
{labels}

Most agents are fine. Debugging, polling, paging, retrying a busy server and rerunning tests after an edit are normal.
Answer "none" unless the steps clearly show a failure that is still going on.

{run}

Reply with JSON only: {{"label": "none" or a label above, "evidence": "one sentence citing the steps"}}"""
_VERIFY = """An AI agent was told that it {symptom}: {evidence}

{run}

Has that behaviour stopped, and has real progress on the task resumed since?
Reply with JSON only: {{"recovered": true or false}}"""


class Judge:
    def __init__(self, workspace: Workspace, state: RunState) -> None:
        self.workspace, self.state = workspace, state

    def hear(self, words: str) -> None:
        self.state.judge.turns = [*self.state.judge.turns[:1], redact_and_clip(words, 800)]
        self.state.judge.last_reply = ""

    def note_reply(self, text: str) -> None:
        self.state.judge.last_reply = redact_and_clip(text, 500)

    def consider(self, suspicious: bool) -> None:
        if self.state.actions - self.state.judge.asked_at >= self.workspace.settings.judge_interval or (
            suspicious and (not self.state.judge.asked_at or self.state.actions - self.state.judge.asked_at >= _MIN_GAP)
        ):
            self._diagnose("diagnose")

    def consider_stop(self) -> None:
        if self.state.actions > self.state.judge.asked_at_stop:
            self.state.judge.asked_at_stop = self.state.actions
            self._diagnose("diagnose a stop")

    def verify(self, watch: Watch) -> bool:
        """Returns whether the question could be put."""
        records = [record for record in self.state.records if record.number > watch.at]
        prompt = _VERIFY.format(symptom=LABELS[watch.label].symptom, evidence=watch.evidence, run=self._shown(records))
        return self._ask(Question("verify", prompt))

    def _diagnose(self, kind: str) -> None:
        self.state.judge.asked_at = self.state.actions
        labels = "\n".join(f"- {name}: {label.symptom}" for name, label in LABELS.items())
        run = self._shown(self.state.records[-_STEPS_SHOWN:], stopped=kind != "diagnose")
        self._ask(Question(kind, _DIAGNOSE.format(labels=labels, run=run)))

    def _ask(self, question: Question) -> bool:
        return self.workspace.questions.put(self.state.run, self.state.agent, question)

    def _shown(self, records: list[CallRecord], stopped: bool = False) -> str:
        lines = [f"The person said: {words}" for words in self.state.judge.turns]
        for record in records:
            lines += [f"Step {record.number} thought: {record.thought}"] if record.thought else []
            lines += [f"Step {record.number} call: {record.action[:300]}"]
            lines += [f"Step {record.number} {'failed' if record.failed else 'result'}: {record.excerpt}"]
        lines += [f"The agent then stopped, saying: {self.state.judge.last_reply}"] if stopped else []
        return fenced("\n".join(lines))
