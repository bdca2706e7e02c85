"""Fingerprints that tell whether two calls, or two outputs, are the same."""

import json
import re

from hardwon.core.step import Step
from hardwon.matching.output import head_and_tail
from hardwon.text.words import fingerprint, holds_any

_DESCRIPTIONS = ("description", "thought", "reasoning", "explanation", "justification", "timeout")
_LABELS = tuple("ttempt equest trace took elapsed duration latency timestamp _ms".split())
# Each with what a text must hold for it to match, when every digit is read as 0. Most outputs need none, and both
# compiling and running them cost more than all the rest of a step.
_VARYING = (
    (("0000-00-00",), r"\d{4}-\d\d-\d\d[T ][\d:.,]+"),
    (("0:00",), r"\d\d?:\d\d(?::[\d.,]+| ?[AP]M)"),
    (("0s", "0 s", "0ms", "0 ms", ".s", ". s", ".ms", ". ms"), r"\b[\d.]+ ?(?:ms|s|secs?|seconds?)\b"),
    (("0" * 10,), r"\b\d{10,}(?:\.\d+)?"),
    (("0x",), r"0x[\da-f]+"),
    (
        ("0" * 7, *(f"0{letter}" for letter in "abcdef-"), *(f"{letter}0" for letter in "abcdef-")),
        r"\b(?=[a-f-]*\d)[\da-f][\da-f-]{6,}\b",
    ),
    (
        tuple(f"{name}{mark}" for name in ("req", "msg", "run", "job", "txn") for mark in "_-"),
        r"\b(?:req|msg|run|job|txn)[_-]\w*\d\w*",
    ),
    (("/tmp/",), r"/tmp/\S+"),
    (_LABELS, rf"(?:{'|'.join(_LABELS)})\w*[\"'=:# ]+[\w.-]*\d[\w.-]*"),
)
_DIGITS_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_AN_ID = r"(?:id|ID|Id)[\"'=:# ]+[\w-]*\d[\w-]*"


def action_id(step: Step) -> int:
    """Fingerprint a call, less the arguments that only describe it."""
    if not (text := " ".join(step.command.split())):
        args = {str(name): value for name, value in step.args.items() if name not in _DESCRIPTIONS}
        text = json.dumps(args, default=str, sort_keys=True, skipkeys=True)
    return fingerprint(f"{step.tool} {text}")


def output_id(output: str) -> int:
    """Fingerprint an output, less its times and ids. Zero for no output at all."""
    ends = head_and_tail(output).strip()
    if "0" in (shape := ends.translate(_DIGITS_AS_ZEROS)):
        if patterns := [pattern for hints, pattern in _VARYING if holds_any(shape, hints)]:
            ends = re.sub("|".join(patterns), "", ends)
        # One or two ids tag a response. A list of them is what the response says.
        unlabelled, ids = re.subn(_AN_ID, "", ends) if holds_any(ends, ("id", "ID", "Id")) else (ends, 0)
        ends = unlabelled if ids <= 2 and not ends.startswith("[") else ends
    return fingerprint(ends + output[4_000:-4_000]) if ends not in ("", "[]", "{}", "None", "null") else 0
