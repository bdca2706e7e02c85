"""The option that reads each run's result from a log, and how a count is split by those results."""

from collections.abc import Collection, Iterable
from typing import Annotated

from typer import Option

from hardwon.evidence.scores import PASS_MARK
from hardwon.text.words import counted

Labels = Annotated[str, Option("--labels", metavar="FIELD", help="The field that holds each run's result.")]


def by_result(some: Iterable[float | None], everyone: Collection[float | None]) -> str:
    """Word how many of the failed runs, and of the successful ones, are among `some`."""
    passed, all_passed = ([each >= PASS_MARK for each in group if each is not None] for group in (some, everyone))
    return " and ".join(
        f"{passed.count(outcome):,} of {counted(all_passed.count(outcome), noun)}"
        for outcome, noun in ((False, "failed run"), (True, "successful run"))
    )
