"""Keys that let a run be recognized when it is read again, for logs whose own ids cannot be trusted to."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from hardwon.core.step import Step
from hardwon.transcripts.conversation import as_json, string

# Attempts at one task often open with the same words.
_ATTEMPT_FIELDS = ("task_id", "trial", "attempt", "epoch", "seed", "model")
_GREETING_CHARS = 12
_MAX_OPENING_STEPS = 32
_RANDOM_ID_CHARS = 20
_REMEMBERED_OPENINGS = 50_000


def own_id(fields: Mapping[str, Any]) -> str:
    return string(fields, "id", "instance_id") or conversation_id(fields)


def attempt_of(fields: Mapping[str, Any]) -> str:
    """What tells an attempt from the others at its task. An agent may change its model on the way."""
    return " ".join(string(fields, name) for name in _ATTEMPT_FIELDS if name != "model").strip()


def conversation_id(message: Mapping[str, Any]) -> str:
    return string(message, "run_id", "session_id", "conversation_id", "thread_id", "trajectory_id")


class Keys:
    """Makes the keys for one file.

    A key is a digest of the run's own id and of its opening, which stays the same while the run grows. It is made
    of steps rather than bytes, so a run keeps its key in another layout or format.
    """

    def __init__(self) -> None:
        self._seen: OrderedDict[str, int] = OrderedDict()

    def assign(self, run_id: str, fields: Mapping[str, Any], steps: Iterator[Step]) -> tuple[str, Iterator[Step]]:
        """The run's key, and its steps again from the start."""
        opening = _opening(steps)
        facts = [run_id, *(string(fields, name) for name in _ATTEMPT_FIELDS)]
        for step in opening:
            if step.kind != "stop":
                facts += (step.kind, step.text, step.tool, as_json(dict(step.args)), step.call, step.reasoning)
        key = hashlib.blake2b("\0".join(facts).encode(), digest_size=16).hexdigest()
        # Under a provider's random call id, the same opening is the same run: request logs repeat it on every line.
        if not run_id and all(len(step.call) < _RANDOM_ID_CHARS for step in opening):
            key = self._numbered(key)
        return key, chain(opening, steps)

    def _numbered(self, key: str) -> str:
        count = self._seen[key] = self._seen.pop(key, 0) + 1
        if len(self._seen) > _REMEMBERED_OPENINGS:
            self._seen.popitem(last=False)
        return key if count == 1 else f"{key}-{count}"


def _opening(steps: Iterator[Step]) -> list[Step]:
    """The steps up to the first result, or to the first reply to more than a greeting."""
    opening = []
    said = 0
    for step in steps:
        opening.append(step)
        if step.kind == "turn":
            said += len(step.text)
        if step.kind == "result" or (step.kind == "reply" and said > _GREETING_CHARS):
            break
        if len(opening) == _MAX_OPENING_STEPS:
            break
    return opening
