"""Text from a run, made fit to store."""

from hardwon.sanitize.secrets import redact
from hardwon.text.words import clip


def redact_and_clip(text: str, length: int) -> str:
    """Redact `text`, replace what UTF-8 cannot encode, and cut it to `length` characters.

    It is redacted before the last cut, so that the cut cannot leave half a secret unrecognized.
    """
    if not text:
        return ""
    start = text[: length * 4].encode(errors="replace").decode()
    return clip(redact(start), length)
