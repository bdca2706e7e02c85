"""The one loop. Hooks, `Memory.run()` and `learn` all hand it steps, and it alone decides what to keep and say."""

from hardwon.capture import quotes
from hardwon.lesson import Lesson
from hardwon.matching.outputs import edges
from hardwon.matching.triggers import Situation
from hardwon.matching.words import fingerprint
from hardwon.recall import finder, showing, wording
from hardwon.run import RunState
from hardwon.step import Advice, Step
from hardwon.workspace import Workspace

_MAX_PROMPT_LENGTH = 50_000
_MAX_OPENING_RULE_LENGTH = 1_200


class Loop:
    """One agent's part in one run.

    With `live` off the run is a recording: it is learned from, and nobody is there to advise.
    """

    def __init__(self, workspace: Workspace, state: RunState, folder: str = "", live: bool = True) -> None:
        self.workspace, self.state, self.folder, self.live = workspace, state, folder, live
        self.settings = workspace.settings

    def handle(self, step: Step) -> Advice | None:
        step = step._replace(text=wording.without_ours(step.text))
        if step.kind != "action":
            self.state.unread, self.state.filing = {}, 0
            self.state.answered |= step.kind in ("result", "reply", "stop")
        match step.kind:
            case "start" | "compaction" if self.live:
                return self._begin(step)
            case "turn":
                return self._hear(step.text[:_MAX_PROMPT_LENGTH])
            case "skill":
                self.state.skill = step.text
                return self._advise(self._recall("skill"))
            case "action" if self.live:
                return self._before(step)
            case "result":
                return self._after(step)
            case "stop":
                self.state.skill = ""
        return None

    def _begin(self, step: Step) -> Advice | None:
        """The agent has a fresh context, so every lesson may be shown again."""
        state, workspace = self.state, self.workspace
        state.shown, state.paused = {}, []
        if state.agent or self.settings.brief == "off":
            return None
        workspace.runs.prune(self.settings.keep_days)
        if self.settings.brief == "full":
            lessons = [lesson for lesson in workspace.lessons.active() if lesson.reviewed]
            return self._advise([], wording.whole_file(workspace.lessons_name, lessons))
        since = workspace.runs.previous_start(state.run)
        new = workspace.lessons.topics(since) if since else {}
        brief = wording.brief(workspace.lessons_name, workspace.lessons.topics(), new)
        return self._advise(self._recall("skill") if step.kind == "compaction" else [], brief)

    def _hear(self, words: str) -> Advice | None:
        from hardwon.capture.corrections import is_correction

        state, candidate = self.state, ""
        # An opening turn is the task. Live, a short one may still be a rule that the person is tired of repeating.
        may_correct = state.answered or (self.live and len(words) <= _MAX_OPENING_RULE_LENGTH)
        if corrected := may_correct and is_correction(words):
            from hardwon.capture.inbox import add_candidate

            candidate = add_candidate(self.workspace, state.run, words)
        if not self.live:
            return None
        self.workspace.runs.add_turn(state.run, quotes.phrases(words), candidate)
        state.exempt = finder.exempted_by(self.workspace, words)
        lessons = self._recall("prompt", corrected, prompt=words)
        return self._advise(lessons, wording.NUDGE if corrected and self.settings.nudge else "")

    def _before(self, step: Step) -> Advice | None:
        if step.tool.endswith("hardwon__remember"):
            self.state.filing = fingerprint(str(step.args.get("rule")))
            return None
        matches = self._find("action", command=step.command, path=step.path, tool=step.tool)
        if self.settings.pause and (due := showing.to_pause(self.state, step, matches, self.settings.max_lessons)):
            return self._advise(due, wording.PAUSE, paused=True)
        return self._advise(showing.to_show(self.state, matches, self.settings.max_lessons))

    def _after(self, step: Step) -> Advice | None:
        state = self.state
        if not step.ran or (step.call and any(record.call == step.call for record in state.records)):
            return None
        record = state.add(step)
        if record.error or state.unresolved:
            from hardwon.capture import mining

            for mistake in mining.observe(self.workspace, state, record):
                if self.live:  # a backlog is judged at its end, when all the evidence is in
                    mining.admit(self.workspace, mistake, tell=state.run)
        if not record.failed:
            return None
        situation = {"command": step.command, "path": step.path, "tool": step.tool}
        return self._advise(self._recall("error", False, error=edges(step.text), **situation))

    def _find(self, on: str, **parts: str) -> list[finder.Match]:
        situation = Situation(skill=self.state.skill, root=self.workspace.project.root, folder=self.folder, **parts)
        matches = finder.find(self.workspace, situation, on) if self.live else []
        return [match for match in matches if match.lesson.id not in self.state.exempt]

    def _recall(self, on: str, corrected: bool = False, **parts: str) -> list[Lesson]:
        return showing.to_show(self.state, self._find(on, **parts), self.settings.max_lessons, corrected)

    def _advise(self, lessons: list[Lesson], remark: str = "", paused: bool = False) -> Advice | None:
        for lesson in lessons:
            self.state.shown.setdefault(lesson.id, []).append(self.state.actions)
            self.workspace.runs.add_showing(self.state, lesson, paused)
        budget = self.settings.max_tokens - wording.tokens(remark)
        text = wording.wrap(wording.describe(lessons, budget), remark)
        return Advice(text, paused, lessons=tuple(lessons)) if text else None
