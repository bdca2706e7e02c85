"""Text from a run, made fit to store."""

from hardwon.matching.words import clip
from hardwon.sanitize.secrets import redact


def safe(text: str, length: int) -> str:
    """Fit to store. Redacted before the last cut, so that the cut cannot leave half a secret unrecognized."""
    return clip(redact(text[: length * 4].encode(errors="replace").decode()), length) if text else ""
