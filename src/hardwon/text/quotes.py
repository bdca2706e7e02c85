"""Tells whether the agent really quoted the person, from checksums of what was said."""

from hardwon.text.words import fingerprint, words

RUNNING_WORDS = 5
_ASSENT = frozenset("y yes yeah yep no ok okay sure thanks thank you please go ahead on do it continue good".split())
_MAX_WORDS = 4_000


def phrases(text: str) -> list[int]:
    """Checksums of the whole text and of every five words running."""
    found = words(text.replace("'", "").replace("’", ""))
    if _ASSENT.issuperset(found):
        return []  # a bare "yes" could be quoted in support of anything
    if len(found) > _MAX_WORDS:
        found = found[: _MAX_WORDS // 2] + found[-_MAX_WORDS // 2 :]
    runs = [found[start : start + RUNNING_WORDS] for start in range(len(found) - RUNNING_WORDS + 1)]
    return [fingerprint(" ".join(run)) for run in runs or [found] if run]
