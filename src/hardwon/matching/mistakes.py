"""Which errors could teach something, and when two of them are the same mistake."""

import re
from typing import NamedTuple

from hardwon.matching.signatures import GAP, anchors, contains, is_outage, masked, signature
from hardwon.text.words import clip, stem

_MISSING = "missing "
_ERROR_LENGTH = 160
# A failing test, or a slip in code just written: fixing that is the agent's task, and says nothing about next time.
_OF_THIS_TASK = (
    *("assertionerror", "assert ", "syntaxerror", "indentationerror", "taberror", "nameerror", "indexerror"),
    *("keyerror", "zerodivisionerror", "unboundlocalerror", "referenceerror", "notimplementederror", "recursionerror"),
    *("fail:", "failed ", "fail ", "--- fail", "expect(", "keyboardinterrupt"),
)


class Mistake(NamedTuple):
    key: str
    error: str
    """The error less what varies, fit to be a trigger."""


def identify(line: str) -> Mistake | None:
    """None for an error that no lesson could prevent."""
    lowered = line.lower()
    if (
        lowered.startswith(_OF_THIS_TASK)
        or "assertionerror" in lowered
        or re.search(r"(^|[,=:;] +)\d+ (failed|passed)\b", lowered)
    ):
        return None
    words = signature(line)
    if is_outage(words):
        return None
    if missing := re.search(r"([\w.+-]+): command not found|No module named '?([\w.]+)", masked(line)):
        # Whether the shell or Python noticed, the mistake is the same.
        return Mistake(_MISSING + (missing[1] or missing[2]), missing[0] + "'" * ("named '" in missing[0]))
    error = _essence(line)
    if len(signature(error)) <= 2:
        # "Permission denied" could be about anything, so the trigger must say what it was about this time.
        subject = anchors(line.partition("[REDACTED]")[0].rpartition("sh: ")[2])[-1:]
        error = f"./{subject[0]}: {error}" if subject and signature(error) else ""
        return Mistake(error.lower(), error) if error else None
    return Mistake(" ".join(map(stem, signature(error))), error) if contains(words, signature(error)) else None


def title(key: str, error: str) -> str:
    return f"{key.removeprefix(_MISSING)} is missing" if key.startswith(_MISSING) and " " not in key[8:] else error


def _essence(line: str) -> str:
    """The message, without who printed it or what it goes on to advise."""
    text = " ".join(masked(line.partition("[REDACTED]")[0]).split())
    text = re.sub(rf"^(?:\W*(?:{GAP}|\(eval\)|\w*sh|line|python[\d.]*)(?!\w)[\s:\])]*)+", "", text)
    text = re.sub(rf"{GAP}[ ,]{GAP}", GAP, text)
    sentences = re.split(r"(?<=[a-z')]\.) (?=[A-Z])", text)
    text = sentences[0] if len(sentences[0].split()) >= 4 else " ".join(sentences[:2])
    return clip(text, _ERROR_LENGTH).rstrip(f" :.{GAP}")
