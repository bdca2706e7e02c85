"""mini-swe-agent's wording. Its harness speaks in the user's role, so only the words tell it from a person."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from hardwon.core.step import Step
from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.json_stream import parse_object

_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n")
_RETURNCODE = re.compile(r"(?:<exception>(.*?)</exception>\s*)?<returncode>(-?\d{1,10})</returncode>\s*", re.DOTALL)
_TIMED_OUT = "</command> timed out and has been killed."
_NOT_EXECUTED = "action was not executed"
_COMPLAINTS = ("Please always provide EXACTLY ONE action", "Tool call error:\n\n<error>", "Format error:\n\n<error>")
_SUBMIT_MARKERS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")
_AROUND_THE_TASK = (
    ("<pr_description>\nConsider the following PR description:\n", "</pr_description>"),
    ("Please solve this issue: ", "\n\nYou can execute bash commands"),
)
REJECTIONS = ("Command not executed. ", "Commands not executed. ")
NEW_TASK = "The user added a new task: "
_INTERRUPTION = "Interrupted by user: "


class Observation(NamedTuple):
    text: str
    ok: bool | None = None
    exit_code: int | None = None
    ran: bool = True

    def of(self, action: Step) -> Step:
        return action._replace(kind="result", text=self.text, ok=self.ok, exit_code=self.exit_code, ran=self.ran)


def is_trajectory(run: Mapping[str, Any]) -> bool:
    return string(run, "trajectory_format").startswith("mini-swe-agent") or "mini_version" in mapping(run.get("info"))


def split_command(reply: str) -> tuple[str, str] | None:
    """The command in a reply and the text around it. None unless there is exactly one, as the harness demands."""
    found = None
    position = 0
    while (fence := _FENCE.search(reply, position)) and (end := reply.find("\n```", fence.end())) >= 0:
        if found:
            return None
        position = end + len("\n```")
        found = reply[fence.end() : end].strip(), (reply[: fence.start()] + reply[position:]).strip()
    return found


def submits(command: str) -> bool:
    """Whether this command ends the run. Its output is then recorded bare."""
    return any(marker in command for marker in _SUBMIT_MARKERS)


def is_complaint(text: str, extra: Mapping[str, Any]) -> bool:
    return extra.get("interrupt_type") == "FormatError" or text.startswith(_COMPLAINTS)


def task_in(prompt: str) -> str:
    """The first prompt without the harness's standing instructions."""
    for before, after in _AROUND_THE_TASK:
        if prompt.startswith(before) and after in prompt:
            return prompt[len(before) : prompt.rindex(after)]
    return prompt


def relayed_words(text: str) -> str | None:
    """What a person typed in interactive mode, which may be nothing. None if the message is of another kind."""
    if text.startswith(REJECTIONS):
        return text.partition(" with the following message: ")[2].strip()
    for lead in (NEW_TASK, _INTERRUPTION):
        if text.startswith(lead):
            words = text.removeprefix(lead).strip()
            return "" if words == "Temporary interruption caught." else words
    return None


def observation(text: str, extra: Mapping[str, Any]) -> Observation | None:
    """A command's outcome, if the message is in one of the harness's layouts."""
    if match := _RETURNCODE.match(text):
        return _outcome(_tagged_output(text[match.end() :]), int(match[2]), match[1] or "")
    if text.startswith("The last command <command>") and _TIMED_OUT in text:
        return Observation(_between(text.partition(_TIMED_OUT)[2], "output").removesuffix("\n"), ok=False)
    fields = parse_object(text) if text.startswith("{") and '"returncode"' in text[:40] else None
    if fields and type(fields.get("returncode")) is int and ("output" in fields or "output_head" in fields):
        output = _joined(*(string(fields, key) for key in ("output", "output_head", "output_tail")))
        return _outcome(output, fields["returncode"], string(fields, "exception_info"))
    # The layout is a setting, but version 2 also keeps the plain facts.
    if type(extra.get("returncode")) is int:
        return _outcome(string(extra, "raw_output"), extra["returncode"], string(extra, "exception_info"))
    return None


def _outcome(output: str, code: int, exception: str) -> Observation:
    if exception == _NOT_EXECUTED:
        return Observation(exception, ran=False)
    if exception:
        # The harness gave up on the command, most often at its timeout, and made the code up.
        return Observation(_joined(output, exception), ok=False)
    return Observation(output, ok=code == 0, exit_code=code)


def _tagged_output(body: str) -> str:
    if body.startswith("<output>"):
        return _between(body, "output")
    if "<output_head>" not in body:
        return body
    head = body.partition("<output_head>\n")[2].partition("\n</output_head>")[0]
    return _joined(head, _between(body, "output_tail").removesuffix("\n"))


def _between(text: str, tag: str) -> str:
    inside = text.partition(f"<{tag}>")[2].removeprefix("\n")
    return inside.rpartition(f"</{tag}>")[0] if f"</{tag}>" in inside else inside


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))
