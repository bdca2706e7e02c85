"""Tells whether the agent really quoted the person, from checksums of what was said."""

from hardwon.text.words import fingerprint, words

_PHRASE_LENGTH = 5
_ASSENT = frozenset("y yes yeah yep no ok okay sure thanks thank you please go ahead on do it continue good".split())
_MAX_WORDS = 4_000


def phrases(text: str) -> list[int]:
    """Checksums of every five consecutive words, or of the whole text if it is shorter."""
    found = words(text.replace("'", "").replace("’", ""))
    if _ASSENT.issuperset(found):
        return []  # a bare "yes" could be quoted in support of anything
    if len(found) > _MAX_WORDS:
        found = found[: _MAX_WORDS // 2] + found[-_MAX_WORDS // 2 :]
    starts = range(max(len(found) - _PHRASE_LENGTH + 1, 1))
    return [fingerprint(" ".join(found[start : start + _PHRASE_LENGTH])) for start in starts]
