"""Text from a run, made fit to store."""

from hardwon.sanitize.secrets import redact
from hardwon.text.words import clip


def redact_and_clip(text: str, length: int) -> str:
    """Fit to store. Redacted before the last cut, so that the cut cannot leave half a secret unrecognized."""
    return clip(redact(text[: length * 4].encode(errors="replace").decode()), length) if text else ""
