"""What is kept of a finished call."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from hardwon.core.step import Step
from hardwon.matching import actions
from hardwon.matching.output import head_and_tail
from hardwon.matching.results.reader import read_result
from hardwon.matching.shell.syntax import without_heredocs
from hardwon.sanitize.storable import redact_and_clip

_COMMAND_LENGTH = 1500
_ARGUMENT_LENGTH = 400
_MAX_ARGUMENTS = 20
_TYPED = ("value", "text", "input", "keys")
# Arguments that hold a file's text, or only describe the call.
_NOT_KEPT = frozenset(
    "content contents file_text new_source old_string new_string old_str new_str edits patch description".split()
)


class CallRecord(NamedTuple):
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
    """It ended well without doing its job, as a search or a test run that found nothing does."""
    effect: str = "run"
    action_id: int = 0
    output_id: int = 0
    patient: bool = False
    """It polls, pages or waits out an outage, so repeating it is right."""
    tests: str = ""
    """`passed`, `failed` or `unknown`, if it ran tests."""
    faults: int = 0
    novelty: str = ""
    """What it added, in the guard's judgement."""
    thought: str = ""
    excerpt: str = ""
    """The start and end of its output. This and `thought` are kept only when there is a judge to show them to."""
    unknown: bool = False
    """Nothing shows how it ended, so it has neither failed nor passed."""

    @classmethod
    def of(cls, step: Step, number: int) -> "CallRecord":
        result = read_result(step)
        command = step.command
        args = {} if command else kept_arguments(step)
        return cls(
            number,
            step.tool,
            step.call,
            command=redact_and_clip(without_heredocs(command), _COMMAND_LENGTH),
            path=path if (path := step.path) in args.values() else redact_and_clip(path, _ARGUMENT_LENGTH),
            args=args,
            failed=result.status == "failed",
            error=redact_and_clip(result.error, _ARGUMENT_LENGTH) if result.error else "",
            hollow=result.hollow,
            tests=result.tests,
            faults=result.faults,
            unknown=result.status == "unknown",
        )

    def for_guard(self, step: Step, detailed: bool) -> "CallRecord":
        """Add the fields that only the guard reads. Mining a backlog has no time to spare for them."""
        from hardwon.matching.polling import is_patient
        from hardwon.matching.sameness import action_id, output_id

        return self._replace(
            effect=actions.effect(step),
            action_id=action_id(step),
            output_id=output_id(step.text),
            patient=is_patient(step, self.failed),
            thought=redact_and_clip(step.reasoning, 300) if detailed else "",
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
    def passed(self) -> bool:
        """Whether it is known to have ended well. A call that has not failed may only be unknown."""
        return not self.failed and not self.unknown

    @property
    def worked(self) -> bool:
        """Whether it passed and did its job."""
        return self.passed and not self.hollow

    @property
    def has_error(self) -> bool:
        """Whether it failed, and not merely by finding nothing, as `grep` does."""
        return self.failed and bool(self.output_id or self.effect != "look")


def kept_arguments(step: Step) -> dict[str, str]:
    """The arguments that may be stored: short, redacted, and without the text of any file."""
    if step.command:
        return {"command": redact_and_clip(without_heredocs(step.command), _COMMAND_LENGTH)}
    names = [name for name in step.args if name not in _NOT_KEPT][:_MAX_ARGUMENTS]
    # A form is filled in with the field's name in one argument and what is typed in another.
    fills_in_secret = any("passw" in str(step.args[name])[:200].lower() for name in names if name not in _TYPED)
    args = {name: "[REDACTED]" if fills_in_secret and name in _TYPED else step.args[name] for name in names}
    return {_safe_name(str(name)[:320]): _safe_argument(name, value) for name, value in args.items()}


def _excerpt(output: str) -> str:
    text = redact_and_clip(head_and_tail(output).strip(), 8_100)
    return text if len(text) <= 400 else f"{text[:200]} … {text[-200:]}"


@lru_cache(maxsize=256)
def _safe_name(name: str) -> str:
    return redact_and_clip(name, 80)


def _safe_argument(name: str, value: Any) -> str:
    """The value, redacted together with its name, which may be all that marks it as a password."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    label = f"{name}="
    labelled = redact_and_clip(label + text, _ARGUMENT_LENGTH)
    return labelled.removeprefix(label)
