"""Makes the record of a finished call: short, and redacted."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from hardwon.core.step import Step
from hardwon.matching import actions
from hardwon.matching.output import head_and_tail
from hardwon.matching.results.reader import read_result
from hardwon.matching.shell.syntax import MAX_LINE_LENGTH, without_heredocs
from hardwon.sanitize.storable import redact_and_clip, without_named_secret
from hardwon.state.call import CallRecord

if TYPE_CHECKING:
    from hardwon.matching.situation import Situation

_COMMAND_LENGTH = 1500
_ARGUMENT_LENGTH = 400
_MAX_ARGUMENTS = 20
_MAX_DEEDS = 60
_TEXT_OF_AN_EDIT = ("text", "input", "old", "new")
_TYPED = ("value", "text", "input", "keys")
# Arguments that hold a file's text, or only describe the call.
_NOT_KEPT = frozenset(
    "content contents file_text new_source old_string new_string old_str new_str edits patch description "
    "insert_text oldString newString oldText newText old_text new_text patchText diff".split()
)


def record_of(step: Step, number: int) -> CallRecord:
    result = read_result(step)
    command = step.command
    args = {} if command else kept_arguments(step)
    return CallRecord(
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


def for_guard(record: CallRecord, step: Step, detailed: bool) -> CallRecord:
    """Add the fields that only the guard reads. Mining a backlog has no time to spare for them."""
    from hardwon.matching.polling import is_patient
    from hardwon.matching.sameness import action_id, output_id

    return record._replace(
        effect=actions.effect(step),
        action_id=action_id(step),
        output_id=output_id(step.text),
        patient=is_patient(step, record.failed),
        thought=redact_and_clip(step.reasoning, 300) if detailed else "",
        excerpt=_excerpt(step.text) if detailed else "",
    )


def with_trail(record: CallRecord, step: Step, situation: "Situation") -> CallRecord:
    """Add what the call did, for the checks that ask what has passed, or has been read or changed."""
    from hardwon.matching.trail import deeds_of

    # The whole line is redacted, and not each command: only the line shows that `echo x | docker login` has a secret.
    is_whole = len(record.command) < _COMMAND_LENGTH // 2
    line = record.command if is_whole else redact_and_clip(without_heredocs(step.command), MAX_LINE_LENGTH)
    known = (record.command, record.path, record.tool, ".", "")  # these are safe already

    def safe(text: str) -> str:
        return text if text in known else redact_and_clip(text, _ARGUMENT_LENGTH)

    deeds = deeds_of(step, situation, storable=line)[-_MAX_DEEDS:]
    return record._replace(trail=[[what, safe(subject), safe(folder)] for what, subject, folder in deeds])


def with_particulars(record: CallRecord, step: Step) -> CallRecord:
    """Add what shows how a tool's argument was put right. Only a failure and the calls after one need that."""
    from hardwon.text.word_set import WordSet

    return record._replace(
        not_text=[name for name in record.args if not isinstance(step.args.get(name, ""), str)],
        gave="" if record.failed else WordSet().add(head_and_tail(step.text)).stored(),
    )


def kept_arguments(step: Step) -> dict[str, str]:
    """The arguments that may be stored: short, redacted, and without the text of any file."""
    if step.command:
        return {"command": redact_and_clip(without_heredocs(step.command), _COMMAND_LENGTH)}
    dropped = _NOT_KEPT.union(_TEXT_OF_AN_EDIT) if actions.effect(step) == "edit" else _NOT_KEPT
    names = [name for name in step.args if name not in dropped][:_MAX_ARGUMENTS]
    # A form is filled in with the field's name in one argument and what is typed in another.
    fills_in_secret = any("passw" in str(step.args[name])[:200].lower() for name in names if name not in _TYPED)
    args = {name: "[REDACTED]" if fills_in_secret and name in _TYPED else step.args[name] for name in names}
    return {
        _safe_name(str(name)[:320]): _safe_argument(name, value) for name, value in without_named_secret(args).items()
    }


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
