"""What the model has said and the person has decided, so that nothing is asked twice and a stopped run can go on.

It is a file beside the store, shared by a clone's worktrees. It quotes no recording: a hit is known by a checksum.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from hardwon.adoption.answers import Terms
from hardwon.core.errors import InvalidInputError
from hardwon.core.project import make_private_folder
from hardwon.store.files import locked, write_text
from hardwon.store.workspace import Workspace


class Proposal(BaseModel):
    """One rule, and what the model has made of it so far."""

    id: str
    places: list[str]
    """The keys of the passages that state it. It lapses when one of them is gone."""
    rule: str
    topic: str = ""
    terms: Terms
    replaces: str = ""
    """The adopted lesson that it brings up to date."""
    refusal: str = ""
    """Why `refused`, or else `terms`, cannot work."""
    refused: Terms | None = None
    """A revision that could not work, while `terms` are the last that did."""
    rounds: int = 0
    judged: list[bool] = []
    """The verdicts on a sample of the hits of these very terms, once it has been read."""
    judged_among: int = 0
    """How many hits there were then."""
    verdicts: dict[str, bool] = {}
    """Whether each hit that it has read, under any terms, broke the rule."""
    was_a_check: bool = False
    has_seen_failures: bool = False
    """Whether the model has been told where these very terms could not be evaluated."""
    seen: list[str] = []
    """For one that was made from attempts, the checksums of the tasks that the model was shown."""
    decision: Literal["", "accepted", "skipped"] = ""
    lesson: str = ""
    """The one that it was filed as."""

    @property
    def has_never_worked(self) -> bool:
        return bool(self.refusal) and not self.refused

    @property
    def is_open(self) -> bool:
        return self.terms.sort != "left" and not self.decision


class Remark(BaseModel):
    """Two places that contradict each other, or one that prescribes a command."""

    places: list[str]
    text: str


class Ledger(BaseModel):
    read: set[str] = set()
    proposals: list[Proposal] = []
    contradictions: list[Remark] = []
    commands: list[Remark] = []


def load(workspace: Workspace, may_be_damaged: bool = False) -> Ledger:
    try:
        return Ledger.model_validate_json(Path(workspace.adoption_file).read_bytes())
    except FileNotFoundError:
        return Ledger()
    except ValidationError as error:
        if may_be_damaged:
            return Ledger()
        raise InvalidInputError(
            f"{workspace.adoption_file} is damaged. It only saves model calls: `hardwon adopt --again` replaces it."
        ) from error


def save(workspace: Workspace, before: Ledger, after: Ledger) -> None:
    """Write what has changed between the two, and keep what another run has written meanwhile."""
    with _changing(workspace) as ledger:
        ledger.read = (ledger.read | after.read - before.read) - (before.read - after.read)
        for name in ("contradictions", "commands"):
            old, new = getattr(before, name), getattr(after, name)
            kept = [each for each in getattr(ledger, name) if each in new or each not in old]
            setattr(ledger, name, kept + [each for each in new if each not in old and each not in kept])
        was, now = ({each.id: each for each in side.proposals} for side in (before, after))
        stored = {each.id: each for each in ledger.proposals if each.id in now or each.id not in was}
        ledger.proposals = [*(stored | {id: each for id, each in now.items() if each != was.get(id)}).values()]


def forget(workspace: Workspace, lessons: list[str]) -> None:
    """Erase the proposals that became these lessons, or were made from them. Their passages stay read."""
    with _changing(workspace) as ledger:
        ledger.proposals = [
            each
            for each in ledger.proposals
            if {each.lesson, each.replaces, *each.places[0].split()}.isdisjoint(lessons)
        ]


@contextmanager
def _changing(workspace: Workspace) -> Iterator[Ledger]:
    make_private_folder(os.path.dirname(workspace.adoption_file))
    with locked(workspace.adoption_file):
        yield (ledger := load(workspace, may_be_damaged=True))
        write_text(workspace.adoption_file, ledger.model_dump_json(exclude_defaults=True))
