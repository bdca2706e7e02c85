"""Text from a run, made fit to store."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from hardwon.sanitize.secrets import REDACTED, redact
from hardwon.text.words import clip


def redact_and_clip(text: str, length: int) -> str:
    """Redact `text`, replace what UTF-8 cannot encode, and cut it to `length` characters.

    It is redacted before the last cut, so that the cut cannot leave half a secret unrecognized.
    """
    if not text:
        return ""
    start = text[: length * 4].encode(errors="replace").decode()
    return clip(redact(start), length)


def without_secrets(value: Any, mask: Callable[[object], str] | None = None, name: str = "") -> Any:
    """Redact each part of a JSON value together with its name, which may be all that marks it as a password.

    Given a `mask`, what that makes of a part stands in for the whole of it.
    """
    if isinstance(value, dict):
        return {redact(key): without_secrets(inner, mask, key) for key, inner in without_named_secret(value).items()}
    if isinstance(value, list):
        return [without_secrets(inner, mask, name) for inner in value]
    cleaned = redact(value) if isinstance(value, str) else value
    labelled = json.dumps({redact(name): cleaned}, ensure_ascii=False)
    cleaned = cleaned if redact(labelled) == labelled else REDACTED
    return mask(value) if mask and cleaned != value else cleaned


def without_named_secret(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Redact the `value` of fields whose `name` or `key` calls it a secret, which neither of them shows alone."""
    name = fields.get("name") or fields.get("key")
    if not isinstance(name, str) or not isinstance(value := fields.get("value"), str | int):
        return fields
    record = f"name: {name[:200]}\nvalue: {str(value)[:200]}"
    return {**fields, "value": REDACTED} if redact(record).endswith(f"\nvalue: {REDACTED}") else fields
