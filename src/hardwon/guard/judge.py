"""When a model is asked about a run, and what it is shown. It is asked once the store's lock has been let go."""

from hardwon.core.diagnosis import LABELS
from hardwon.guard.watch import Watch, since
from hardwon.sanitize.storable import redact_and_clip
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.questions import Question
from hardwon.store.workspace import Workspace

_STEPS_SHOWN = 8
_MIN_GAP = 10  # calls between two looks, however suspicious things are


class Judge:
    def __init__(self, workspace: Workspace, state: RunState) -> None:
        self.workspace = workspace
        self.state = state

    def note_turn(self, words: str) -> None:
        """Keep what the person said, beside their first turn."""
        self.state.judge.turns = [*self.state.judge.turns[:1], redact_and_clip(words, 800)]
        self.state.judge.last_reply = ""

    def note_reply(self, text: str) -> None:
        self.state.judge.last_reply = redact_and_clip(text, 500)

    def consider(self, suspicious: bool) -> None:
        """Ask for a diagnosis at every interval, and sooner if the last calls are suspicious."""
        asked_at = self.state.judge.asked_at
        calls_since = self.state.actions - asked_at
        may_ask_early = not asked_at or calls_since >= _MIN_GAP
        if calls_since >= self.workspace.settings.judge_interval or (suspicious and may_ask_early):
            self._diagnose("diagnose", self._recent_steps())

    def consider_stop(self) -> None:
        """Ask whether the agent was right to stop, if it has made a call since that was last asked."""
        if self.state.actions > self.state.judge.asked_at_stop:
            self.state.judge.asked_at_stop = self.state.actions
            stop = f"The agent then stopped, saying: {self.state.judge.last_reply}"
            self._diagnose("diagnose a stop", [*self._recent_steps(), stop])

    def verify(self, watch: Watch) -> bool:
        """Ask whether the agent has recovered since the repair. Returns False if the budget is spent."""
        record = "\n".join(self._described(since(self.state, watch)))
        return self._ask(
            Question("verify", record, {"symptom": LABELS[watch.label].symptom, "evidence": watch.evidence})
        )

    def _diagnose(self, kind: str, lines: list[str]) -> None:
        self.state.judge.asked_at = self.state.actions
        self._ask(Question(kind, "\n".join(lines)))

    def _ask(self, question: Question) -> bool:
        return self.workspace.questions.put(self.state.run, self.state.agent, question)

    def _recent_steps(self) -> list[str]:
        return self._described(self.state.records[-_STEPS_SHOWN:])

    def _described(self, records: list[CallRecord]) -> list[str]:
        lines = [f"The person said: {words}" for words in self.state.judge.turns]
        for record in records:
            if record.thought:
                lines.append(f"Step {record.number} thought: {record.thought}")
            lines.append(f"Step {record.number} call: {record.action[:300]}")
            lines.append(f"Step {record.number} {'failed' if record.failed else 'result'}: {record.excerpt}")
        return lines
