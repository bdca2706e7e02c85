"""A reported result: true, false, or a score from 0 to 1."""

from contextlib import suppress
from typing import SupportsFloat

from hardwon.core.errors import InvalidInputError

PASS_MARK = 0.5
_WORDS = {"helped": 1.0, "success": 1.0, "passed": 1.0, "misled": 0.0, "failure": 0.0, "failed": 0.0}


def of_value(value: object) -> float:
    """Read a `success` argument. Raises InvalidInputError for anything else, since "failure" is true to Python."""
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(value, SupportsFloat) and not isinstance(value, str) and 0 <= float(value) <= 1:
            return float(value)
    raise InvalidInputError("`success` takes True, False or a score from 0 to 1.")


def of_verdict(verdict: object) -> float:
    """Read a verdict as it is typed: a word, or a score. Raises InvalidInputError for anything else."""
    text = str(verdict).strip().lower()
    try:
        return _WORDS[text] if text in _WORDS else of_value(float(text))
    except (ValueError, InvalidInputError):
        raise InvalidInputError(
            f"{text[:40]!r} is no verdict. Give helped|misled, success|failure, or a score from 0 to 1."
        ) from None


def as_success(score: float, run: str) -> bool:
    """Count a score as a success with that chance, so that a holdout's arms differ by as much as their mean scores."""
    from hashlib import sha256

    return int.from_bytes(sha256(f"score {run}".encode(errors="replace")).digest()[:4]) / 2**32 < score
