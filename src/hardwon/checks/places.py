"""Says where a check fired. This line is all that is ever shown or stored of an edit's text."""

import re
from typing import Any

from hardwon.core.step import Step
from hardwon.matching.kind import Hit
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import clip, code_span

_LENGTH = 160
_CALL_LENGTH = 300
_MAX_PLACES = 3


def where(hit: Hit) -> str:
    """Give the file, the line's number if it is known, and the line, clipped and redacted."""
    path = redact_and_clip(" ".join(hit.path.split()), _LENGTH)
    if not hit.line:
        return path
    is_numbered = hit.edit and hit.edit.is_whole and not path.endswith(".ipynb")  # a notebook is read as its cells
    place = f"{path}:{hit.line}" if is_numbered else path
    return f"{place} {'removes' if hit.is_removed else 'adds'} {_quoted(hit.text)}"


def _quoted(line: str) -> str:
    return code_span(redact_and_clip(line.strip(), _LENGTH)) if line.strip() else "a blank line"


def offence(step: Step, hit: Hit | None) -> str:
    """Give the offending line or else the call, redacted, and with no other text of an edit."""
    if hit and (hit.line or (hit.path and not step.command)):
        return where(hit) if hit.line or not step.tool else f"{step.tool} {where(hit)}"
    if step.kind == "stop":
        return "the end of a turn"
    from hardwon.state.recording import kept_arguments

    args = kept_arguments(step)
    given = ", ".join(f"{name}={value}" for name, value in args.items())
    return clip(args["command"] if step.command else f"{step.tool}({given})", _CALL_LENGTH)


def as_example(text: str) -> dict[str, str]:
    """Read back what `offence` gave, as the fields of an example. Whatever is not a line is taken for a command."""
    if line := re.fullmatch(r"([^`]+?)(?::\d+)? (adds|removes) (`+) ?(.*?) ?\3", text):
        return {"path": line[1], line[2]: line[4]}
    return {"command": text}


def is_offence_of(example: dict[str, Any], text: str) -> bool:
    """Whether `text`, as `offence` gave it, is this example's command or one of the lines that it adds."""
    if "command" in example:
        return text == clip(example["command"], _CALL_LENGTH)
    lines = example.get("adds", "").splitlines()
    return text.startswith(example.get("path", "")) and text.endswith(tuple(f" adds {_quoted(each)}" for each in lines))


def listed(hits: list[Hit]) -> str:
    """List the first few offending lines or files, and then how the conditions stood, each on a line of its own."""
    placed = list({(hit.path, hit.line): hit for hit in hits if hit.path}.values())
    lines = [where(hit) for hit in placed[:_MAX_PLACES]]
    if len(placed) > len(lines):
        lines.append(f"and {len(placed) - len(lines)} more")
    if hits and hits[0].reasons:
        lines.append(f"Here, {redact_and_clip('; '.join(hits[0].reasons), 2 * _LENGTH)}.")
    return "".join(f"\n  {line}" for line in lines)
