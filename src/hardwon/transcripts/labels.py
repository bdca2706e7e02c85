"""Reads each run's result from the field that `--labels` names, and counts the runs that have none."""

from collections.abc import Iterable, Iterator

from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Step
from hardwon.evidence import scores
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import counted
from hardwon.transcripts.facts import Facts, look_up, plain_fields

# Besides the verdicts that `feedback` takes.
_PASSED = ("true", "yes", "pass", "ok", "correct", "resolved", "succeeded")
_FAILED = ("false", "no", "fail", "error", "incorrect", "unresolved")
_RUNS_SEARCHED = 200
_NAMES_SHOWN = 12


class Labels:
    def __init__(self, field: str) -> None:
        self.field = field
        self.found = 0
        self._missing = 0
        self._unreadable = 0
        self._above_one = 0
        """Of the first runs. Where most are, the field is a rating, and its 1 is no success."""
        self._is_a_rating = False
        self._example = ""
        self._others: dict[str, bool] = {}
        """The fields of runs that lack this one, and whether every value of theirs could be a result."""

    def read(self, facts: Facts) -> float | None:
        value = look_up(facts, self.field)
        if self.wants_more:
            self._above_one += _is_above_one(value)
            self._is_a_rating = self._above_one > self.found + (_score(value) is not None)
        if (score := _score(value)) is not None:
            self.found += 1
            return score
        if value is None:
            self._missing += 1
        else:
            self._unreadable += 1
            self._example = self._example or redact_and_clip(repr(value), 40)
        if not self.found and self._missing + self._unreadable <= _RUNS_SEARCHED:
            for name, other in plain_fields(facts):
                self._others[name] = self._others.get(name, True) and _score(other) is not None
        return None

    @property
    def wants_more(self) -> bool:
        """Whether too few runs have been read to say that the field holds results."""
        return not self.found or self.found + self._missing + self._unreadable < _RUNS_SEARCHED

    def require_some(self) -> None:
        """Raise InvalidInputError if runs were read, and none had a result."""
        if self.found and self._is_a_rating:
            raise InvalidInputError(
                f"{self.field!r} looks like a rating, whose 1 would count as a success. It holds {self._what_is_wrong}."
            )
        if self.found or not (self._missing or self._unreadable):
            return
        lead = f"No run has a field {self.field!r}."
        if self._unreadable:
            lead = f"No run has a result in {self.field!r}, which holds {self._what_is_wrong}."
        if likely := [name for name, could_be in self._others.items() if could_be]:
            raise InvalidInputError(f"{lead} These fields could be results: {_listed(likely)}.")
        others = f" The runs have: {_listed([*self._others])}." if self._others else ""
        raise InvalidInputError(f"{lead} No other field looks like a result.{others}")

    @property
    def problems(self) -> list[str]:
        total = counted(self.found + self._missing + self._unreadable, "run")
        causes = (
            (self._missing, f"there is no {self.field!r}"),
            (self._unreadable, f"{self.field!r} holds {self._what_is_wrong}"),
        )
        return [f"the result of {count:,} of {total}, where {cause}" for count, cause in causes if count]

    @property
    def _what_is_wrong(self) -> str:
        return f"values such as {self._example}, and not true, false, pass, fail or a score from 0 to 1"


def with_result(steps: Iterable[Step], score: float) -> Iterator[Step]:
    """End the run with a stop that carries its result, as a live run's `finish` does."""
    last = None
    for step in steps:
        if last:
            yield last
        last = step
    if last and (last.kind != "stop" or last.agent):
        yield last
        last = None
    yield (last or Step("stop"))._replace(ok=score >= scores.PASS_MARK, score=score if 0 < score < 1 else None)


def _score(value: object) -> float | None:
    word = str(value).strip().lower()
    if word in _PASSED or word in _FAILED:
        return float(word in _PASSED)
    try:
        return scores.of_verdict(word)
    except InvalidInputError:
        return None


def _is_above_one(value: object) -> bool:
    try:
        return float(str(value)) > 1
    except ValueError:
        return False


def _listed(names: list[str]) -> str:
    names = sorted(names, key=lambda name: name.count("."))
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(redact_and_clip(name, 80) for name in names[:_NAMES_SHOWN]) + more
