"""What the loop remembers of one agent in one run. A hook is a new process each time, so all of it can be stored."""

import json
from typing import Any, NamedTuple

from hardwon.matching import actions, outputs
from hardwon.matching.shell import without_heredocs
from hardwon.matching.words import clip
from hardwon.sanitize.secrets import redact
from hardwon.settings import Settings
from hardwon.step import Step

_COMMAND_LENGTH = 1500
_ARGUMENT_LENGTH = 400
_MAX_ARGUMENTS = 20
# Arguments that hold a file's text, or only describe the call.
_NOT_KEPT = frozenset(
    "content contents file_text new_source old_string new_string old_str new_str edits patch description".split()
)


class Record(NamedTuple):
    """A finished call, short and redacted. Of its output only the line that names an error is kept."""

    number: int
    tool: str
    call: str = ""
    command: str = ""
    path: str = ""
    args: dict[str, str] = {}  # noqa: RUF012
    failed: bool = False
    error: str = ""
    hollow: bool = False
    """It ended well without doing its job, as a test run that found no tests does."""
    effect: str = "run"
    action_id: int = 0
    output_id: int = 0
    patient: bool = False
    """It polls, pages or waits out an outage, so repeating it is right."""
    tests: str = ""
    """`passed` or `failed`, if it ran tests."""
    novelty: str = ""
    """What it added, in the guard's judgement."""
    thought: str = ""
    excerpt: str = ""
    """The start and end of its output. This and `thought` are kept only when there is a judge to show them to."""

    @classmethod
    def of(cls, step: Step, number: int, detailed: bool = False) -> "Record":
        failed = outputs.has_failed(step)
        command = step.command
        names = [] if command else [name for name in step.args if name not in _NOT_KEPT][:_MAX_ARGUMENTS]
        return cls(
            number,
            step.tool,
            step.call,
            command=safe(without_heredocs(command), _COMMAND_LENGTH),
            path=safe(step.path, _ARGUMENT_LENGTH),
            args={safe(str(name), 80): _safe_argument(name, step.args[name]) for name in names},
            failed=failed,
            error=safe(outputs.error_line(step.text), _ARGUMENT_LENGTH) if failed else "",
            hollow=bool(command) and outputs.ran_no_tests(step.text),
            effect=actions.effect(step),
            action_id=actions.action_id(step),
            output_id=actions.output_id(step.text),
            patient=actions.is_patient(step, failed),
            tests=actions.test_result(step, failed),
            thought=safe(step.reasoning, 300) if detailed else "",
            excerpt=_excerpt(step.text) if detailed else "",
        )

    @property
    def action(self) -> str:
        """The call on one line, for people."""
        return self.command or f"{self.tool}({', '.join(f'{name}={value}' for name, value in self.args.items())})"

    @property
    def arguments(self) -> str:
        return self.command or " ".join(self.args.values())

    @property
    def has_error(self) -> bool:
        """It failed, and not merely by finding nothing, as `grep` does."""
        return self.failed and bool(self.output_id or self.effect != "look")


class RunState:
    def __init__(self, run: str, agent: str = "") -> None:
        self.run, self.agent = run, agent
        self.records: list[Record] = []
        """The last few calls."""
        self.actions = 0
        self.answered = False
        """Whether the agent has done anything yet that a person could be correcting."""
        self.skill = ""
        self.filing = 0
        """Fingerprint of the rule that the agent is about to file, which ties the MCP call to this run."""
        self.shown: dict[str, list[int]] = {}
        """For each lesson that is in the agent's context, the values of `actions` at which it was shown."""
        self.paused: list[str] = []
        self.unread: dict[str, int] = {}
        """Pauses that the agent has yet to see: lesson id to a fingerprint of the action that was turned back."""
        self.exempt: list[str] = []
        """Lessons that an `unless prompt:` switches off for this turn."""
        self.unresolved: dict[str, list[int]] = {}
        """For each mistake that awaits a recovery, the numbers of the calls that failed with it."""

        # The guard's part.
        self.ticks = 0
        """Calls and replies, which is what cooldowns are counted in."""
        self.fresh_from = 0
        """Calls up to this number came before the person last spoke, or before a compaction."""
        self.thoughts = 0
        """Replies since the last call."""
        self.invalid = 0
        """Invalid calls in a row."""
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
        self.watch: dict[str, Any] = {}

        # The judge's part.
        self.task: list[str] = []
        self.last_reply = ""
        self.judged_at = 0
        self.stop_judged_at = 0

    def advance(self, step: Step, settings: Settings, detailed: bool = False) -> Record | None:
        """Take a step in. Returns its record if it is the result of a call, and has not been reported before."""
        if step.kind == "action":
            return None
        self.unread, self.filing = {}, 0
        self.answered |= step.kind in ("result", "reply", "stop")
        if step.kind in ("skill", "stop"):
            self.skill = step.text if step.kind == "skill" else ""
        if step.kind in ("start", "compaction"):
            self.shown, self.paused = {}, []  # a fresh context has none of what was shown
        if step.kind != "result" or not step.ran or (step.call and any(r.call == step.call for r in self.records)):
            return None
        self.actions += 1
        self.records = [*self.records[1 - settings.calls_kept :], Record.of(step, self.actions, detailed)]
        return self.records[-1]

    def note(self, record: Record) -> None:
        """Bring the guard's running facts up to date with a call."""
        self.ticks += 1
        self.thoughts, self.promised, self.gave_up = 0, "", False
        self.has_run |= record.effect == "run" or bool(record.command and record.effect != "look")
        if record.tests:
            self.failed_tests = clip(record.action, 120) if record.tests == "failed" else ""

    def to_json(self) -> str:
        return json.dumps({name: value for name, value in vars(self).items() if name != "records"})


def safe(text: str, length: int) -> str:
    """Fit to store. Redacted before the last cut, so that the cut cannot leave half a secret unrecognized."""
    return clip(redact(text[: length * 4].encode(errors="replace").decode()), length) if text else ""


def _excerpt(output: str) -> str:
    text = safe(outputs.edges(output).strip(), 8_100)
    return text if len(text) <= 400 else f"{text[:200]} … {text[-200:]}"


def _safe_argument(name: str, value: Any) -> str:
    """Redacted together with its name, which may be all that marks it as a password."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    label = f"{name}="
    labelled = safe(label + text, _ARGUMENT_LENGTH)
    return labelled.removeprefix(label)
