"""Tells whether the agent really quoted the person, from checksums of what was said."""

from hardwon.matching.words import fingerprint, words

RUNNING_WORDS = 5
_MAX_WORDS = 4_000


def phrases(text: str) -> list[int]:
    """Checksums of the whole text and of every five words running."""
    found = words(text.replace("'", "").replace("’", ""))
    if len(found) > _MAX_WORDS:
        found = found[: _MAX_WORDS // 2] + found[-_MAX_WORDS // 2 :]
    runs = [found[start : start + RUNNING_WORDS] for start in range(len(found) - RUNNING_WORDS + 1)]
    return [fingerprint(" ".join(run)) for run in runs or [found] if run]
