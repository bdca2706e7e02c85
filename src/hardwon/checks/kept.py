"""What a live run keeps for `cel:` conditions, made fit to store."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from hardwon.core.plain_values import leaves
from hardwon.core.step import Step
from hardwon.matching.cel.fields import EarlierCall, Fields, fields_of
from hardwon.matching.cel.reads import reads_of
from hardwon.sanitize.secrets import REDACTED, redact
from hardwon.sanitize.storable import redact_and_clip, without_secrets
from hardwon.state.call import CallRecord
from hardwon.text.words import fingerprint

MAX_PROMPT = 20_000


def kept_prompt(prompt: str, expressions: Sequence[str]) -> list[str]:
    """Give the prompt, if it is read. One that is too long is left out, since a part of it could mislead."""
    is_read = any(reads_of(expression).under("prompt") for expression in expressions)
    return [redact_and_clip(prompt, 2 * MAX_PROMPT)] if is_read and len(prompt) <= MAX_PROMPT else []


def kept_fields(result: Step, expressions: tuple[str, ...]) -> Fields:
    fields = fields_of(result, expressions)
    values = {name: fields[name] for name in ("args", "result") if fields.get(name)}
    text = json.dumps(values, ensure_ascii=False)
    if not values or redact(text) == text:
        return fields
    return {**fields, **without_secrets(values, _mask), "is_masked": True}


def earlier_calls(records: Sequence[CallRecord], args: Mapping[str, Any]) -> list[EarlierCall]:
    """Read the records back. A secret that this call has too, such as a token to confirm with, compares equal to it."""
    calls = [EarlierCall(record.tool, not record.failed, record.fields) for record in records]
    if not any("is_masked" in call.fields for call in calls):
        return calls
    known = {_mask(value): value for value in leaves(args) if isinstance(value, str | int)}
    return [call._replace(fields=_unmasked(call.fields, known)) for call in calls]


def _mask(secret: object) -> str:
    """Sixteen bits tell two secrets apart, and give neither away."""
    return f"{REDACTED} {fingerprint(str(secret)) % 2**16:04x}"


def _unmasked(value: Any, known: Mapping[str, object]) -> Any:
    if isinstance(value, Mapping):
        return {key: _unmasked(each, known) for key, each in value.items()}
    if isinstance(value, list):
        return [_unmasked(each, known) for each in value]
    return known.get(value, value)
