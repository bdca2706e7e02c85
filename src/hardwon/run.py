"""What the loop remembers of one agent in one run. A hook is a new process each time, so all of it can be stored."""

import json
from typing import Any, NamedTuple

from hardwon.matching import outputs
from hardwon.matching.shell import without_heredocs
from hardwon.matching.words import clip
from hardwon.sanitize.secrets import redact
from hardwon.step import Step

WINDOW = 30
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

    @classmethod
    def of(cls, step: Step, number: int) -> "Record":
        failed = outputs.has_failed(step)
        command = step.command
        names = [] if command else [name for name in step.args if name not in _NOT_KEPT][:_MAX_ARGUMENTS]
        return cls(
            number,
            step.tool,
            step.call,
            safe(without_heredocs(command), _COMMAND_LENGTH),
            safe(step.path, _ARGUMENT_LENGTH),
            {safe(str(name), 80): _safe_argument(name, step.args[name]) for name in names},
            failed,
            safe(outputs.error_line(step.text), _ARGUMENT_LENGTH) if failed else "",
            bool(command) and outputs.ran_no_tests(step.text),
        )

    @property
    def action(self) -> str:
        """The call on one line, for people."""
        return self.command or f"{self.tool}({', '.join(f'{name}={value}' for name, value in self.args.items())})"


class RunState:
    def __init__(self, run: str, agent: str = "") -> None:
        self.run, self.agent = run, agent
        self.records: list[Record] = []
        """The last WINDOW calls."""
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

    def add(self, step: Step) -> Record:
        self.actions += 1
        self.records = [*self.records[1 - WINDOW :], Record.of(step, self.actions)]
        return self.records[-1]

    def to_json(self) -> str:
        return json.dumps({name: value for name, value in vars(self).items() if name != "records"})


def safe(text: str, length: int) -> str:
    """Fit to store. Redacted before the last cut, so that the cut cannot leave half a secret unrecognized."""
    return clip(redact(text[: length * 4].encode(errors="replace").decode()), length) if text else ""


def _safe_argument(name: str, value: Any) -> str:
    """Redacted together with its name, which may be all that marks it as a password."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    label = f"{name}="
    labelled = safe(label + text, _ARGUMENT_LENGTH)
    return labelled.removeprefix(label)
